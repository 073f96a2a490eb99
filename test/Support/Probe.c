// An OpenCL loader layer (OPENCL_LAYERS) that watches a program from outside.
//
//   PROBE_FILE      A 16-byte file that receives two counters: kernel launches,
//                   and bytes moved between the host and the device.
//   PROBE_DISCRETE  Presents every device as a GPU with its own memory, poisons
//                   new buffers, and refuses CL_MEM_USE_HOST_PTR, which would
//                   hide a missing copy.
//   PROBE_MEMORY    Device memory in bytes; allocations beyond it fail.
//   PROBE_FREE      Bytes that are free, whatever the device reports. A buffer
//                   beyond them is made, and the commands that use it fail.
//   PROBE_FAIL      build:N, alloc:N, upload:N, download:N or launch:N. The Nth
//                   such call and all later ones fail; with N-M, up to the Mth.
//                   With kernel:N the launch is accepted and does not run, and
//                   only its event says so. link:N is the same, as PoCL 7 reports
//                   a kernel that it cannot link.
//   PROBE_FIRED     A file that gains a line for each call that was made to
//                   fail: its kind, or "memory" for either limit.
//   PROBE_HIDE      fp64, atomics64 or denormals: the device denies having it.
//   PROBE_REVERSE   Numbers work-groups and work-items from the other end, so
//                   that a device that runs them in order runs them backwards.
//   PROBE_SLOW_BUILD  Each build takes four seconds more.
//   PROBE_CPU       Presents every device as a CPU, and nothing else.

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define EVENT_PARAMETERS cl_uint waits, const cl_event *wait, cl_event *event
#define EVENTS waits, wait, event

struct Counters {
  atomic_ulong launches;
  atomic_ulong bytes;
};

static struct Counters unshared, *counters = &unshared;
static cl_icd_dispatch layer, next;
static bool isDiscrete;
static size_t memoryLimit;
static atomic_size_t memoryUsed;

/// Returns true, for use in a condition.
static bool noteFired(const char *kind) {
  const char *path = getenv("PROBE_FIRED");
  if (!path)
    return true;
  const int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  if (file < 0 || dprintf(file, "%s\n", kind) < 0) {
    perror(path);
    abort();
  }
  close(file);
  return true;
}

static bool mustFail(const char *kind) {
  static atomic_long calls;
  const char *fault = getenv("PROBE_FAIL");
  const size_t length = strlen(kind);
  if (!fault || strncmp(fault, kind, length) != 0 || fault[length] != ':')
    return false;
  char *rest = NULL;
  const long call = ++calls, first = strtol(fault + length + 1, &rest, 10);
  return call >= first &&
         (*rest != '-' || call <= strtol(rest + 1, NULL, 10)) &&
         noteFired(kind);
}

/// A buffer under PROBE_FREE. It takes its room at its first use.
struct LateBuffer {
  cl_mem buffer;
  size_t size;
  bool isPlaced;
  struct LateBuffer *next;
};

static pthread_mutex_t lateMutex = PTHREAD_MUTEX_INITIALIZER;
static struct LateBuffer *lateBuffers;
static size_t freeMemory;
static bool placesLate;
/// An argument that this thread has set for its next launch has no room.
static _Thread_local bool argumentLacksRoom;

static void forgetLate(cl_mem buffer, void *entry) {
  (void)buffer;
  struct LateBuffer *late = entry, **link = &lateBuffers;
  pthread_mutex_lock(&lateMutex);
  while (*link != late)
    link = &(*link)->next;
  *link = late->next;
  freeMemory += late->isPlaced ? late->size : 0;
  pthread_mutex_unlock(&lateMutex);
  free(late);
}

static void rememberLate(cl_mem buffer, size_t size) {
  struct LateBuffer *late = malloc(sizeof *late);
  pthread_mutex_lock(&lateMutex);
  *late = (struct LateBuffer){buffer, size, false, lateBuffers};
  lateBuffers = late;
  pthread_mutex_unlock(&lateMutex);
  next.clSetMemObjectDestructorCallback(buffer, forgetLate, late);
}

static bool lacksRoom(cl_mem buffer) {
  if (!placesLate)
    return false;
  pthread_mutex_lock(&lateMutex);
  struct LateBuffer *late = lateBuffers;
  while (late && late->buffer != buffer)
    late = late->next;
  if (late && !late->isPlaced && late->size <= freeMemory) {
    freeMemory -= late->size;
    late->isPlaced = true;
  }
  const bool lacks = late && !late->isPlaced;
  pthread_mutex_unlock(&lateMutex);
  return lacks && noteFired("memory");
}

static bool hides(const char *feature) {
  const char *hidden = getenv("PROBE_HIDE");
  return hidden && strcmp(hidden, feature) == 0;
}

/// Spaces keep the list at the size that an earlier query reported.
static void blankOut(char *extensions, const char *name) {
  char *found = strstr(extensions, name);
  if (found)
    memset(found, ' ', strlen(name));
}

static void hideFeature(cl_device_info what, void *out) {
  if (what == CL_DEVICE_EXTENSIONS && hides("fp64"))
    blankOut(out, "cl_khr_fp64");
  if (what == CL_DEVICE_DOUBLE_FP_CONFIG && hides("fp64"))
    *(cl_device_fp_config *)out = 0;
  if (what == CL_DEVICE_EXTENSIONS && hides("atomics64")) {
    blankOut(out, "cl_khr_int64_base_atomics");
    blankOut(out, "cl_khr_int64_extended_atomics");
  }
  if (what == CL_DEVICE_SINGLE_FP_CONFIG && hides("denormals"))
    *(cl_device_fp_config *)out &= ~(cl_device_fp_config)CL_FP_DENORM;
}

static cl_int getDeviceIds(cl_platform_id platform, cl_device_type type,
                           cl_uint capacity, cl_device_id *out,
                           cl_uint *found) {
  if (isDiscrete && !(type & (CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_DEFAULT)))
    return CL_DEVICE_NOT_FOUND;
  return next.clGetDeviceIDs(platform, isDiscrete ? CL_DEVICE_TYPE_ALL : type,
                             capacity, out, found);
}

static cl_int getDeviceInfo(cl_device_id device, cl_device_info what,
                            size_t size, void *out, size_t *written) {
  const cl_int status = next.clGetDeviceInfo(device, what, size, out, written);
  if (status != CL_SUCCESS || !out)
    return status;
  if (isDiscrete && what == CL_DEVICE_TYPE)
    *(cl_device_type *)out = CL_DEVICE_TYPE_GPU;
  if (what == CL_DEVICE_TYPE && getenv("PROBE_CPU"))
    *(cl_device_type *)out = CL_DEVICE_TYPE_CPU;
  if (isDiscrete && what == CL_DEVICE_HOST_UNIFIED_MEMORY)
    *(cl_bool *)out = CL_FALSE;
  if (memoryLimit && (what == CL_DEVICE_GLOBAL_MEM_SIZE ||
                      what == CL_DEVICE_MAX_MEM_ALLOC_SIZE))
    *(cl_ulong *)out = memoryLimit;
  hideFeature(what, out);
  return status;
}

static void onRelease(cl_mem buffer, void *size) {
  (void)buffer;
  memoryUsed -= (size_t)size;
}

static cl_mem refuseBuffer(cl_int cause, cl_int *status) {
  if (status)
    *status = cause;
  return NULL;
}

static cl_mem createBuffer(cl_context context, cl_mem_flags flags, size_t size,
                           void *host, cl_int *status) {
  if (mustFail("alloc") ||
      (memoryLimit && memoryUsed + size > memoryLimit && noteFired("memory")))
    return refuseBuffer(CL_MEM_OBJECT_ALLOCATION_FAILURE, status);
  if (isDiscrete && (flags & CL_MEM_USE_HOST_PTR))
    return refuseBuffer(CL_INVALID_VALUE, status);
  if (host)
    counters->bytes += size;
  void *poison = !host && isDiscrete && size ? malloc(size) : NULL;
  if (poison) {
    host = memset(poison, 0xEF, size);
    flags |= CL_MEM_COPY_HOST_PTR;
  }
  cl_mem buffer = next.clCreateBuffer(context, flags, size, host, status);
  free(poison);
  if (buffer && memoryLimit) {
    memoryUsed += size;
    next.clSetMemObjectDestructorCallback(buffer, onRelease, (void *)size);
  }
  if (buffer && placesLate &&
      !(flags & (CL_MEM_ALLOC_HOST_PTR | CL_MEM_USE_HOST_PTR)))
    rememberLate(buffer, size);
  return buffer;
}

static cl_program createReversed(cl_context context, cl_uint count,
                                 const char **sources, const size_t *lengths,
                                 cl_int *status) {
  // The runtime passes one terminated string.
  if (count != 1 || lengths)
    abort();
  const char *both[] = {
      "#define get_group_id(d) (get_num_groups(d) - 1 - get_group_id(d))\n"
      "#define get_local_id(d) (get_local_size(d) - 1 - get_local_id(d))\n"
      "#define get_global_id(d) (get_global_size(d) - 1 - get_global_id(d))\n"
      "#line 1\n",
      sources[0]};
  return next.clCreateProgramWithSource(context, 2, both, NULL, status);
}

static cl_int buildProgram(cl_program program, cl_uint count,
                           const cl_device_id *devices, const char *options,
                           void (*done)(cl_program, void *), void *user) {
  if (getenv("PROBE_SLOW_BUILD"))
    sleep(4);
  if (mustFail("build"))
    return CL_BUILD_PROGRAM_FAILURE;
  return next.clBuildProgram(program, count, devices, options, done, user);
}

static cl_int setArgument(cl_kernel kernel, cl_uint position, size_t size,
                          const void *value) {
  if (value && size == sizeof(cl_mem))
    argumentLacksRoom |= lacksRoom(*(const cl_mem *)value);
  return next.clSetKernelArg(kernel, position, size, value);
}

static cl_int abortCommand(cl_command_queue queue, cl_int cause,
                           cl_event *event) {
  if (!event)
    return CL_SUCCESS;
  cl_context context = NULL;
  next.clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context),
                             (void *)&context, NULL);
  *event = next.clCreateUserEvent(context, NULL);
  return next.clSetUserEventStatus(*event, cause);
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel,
                     cl_uint dimensions, const size_t *offset,
                     const size_t *global, const size_t *local,
                     EVENT_PARAMETERS) {
  if (argumentLacksRoom) {
    argumentLacksRoom = false;
    return CL_MEM_OBJECT_ALLOCATION_FAILURE;
  }
  if (mustFail("launch"))
    return CL_OUT_OF_RESOURCES;
  if (mustFail("kernel"))
    return abortCommand(queue, CL_OUT_OF_RESOURCES, event);
  if (mustFail("link"))
    return abortCommand(queue, -1, event);
  const cl_int status = next.clEnqueueNDRangeKernel(
      queue, kernel, dimensions, offset, global, local, EVENTS);
  counters->launches += status == CL_SUCCESS;
  return status;
}

/// Counts a transfer, or returns the error that it is to fail with.
static cl_int admit(const char *kind, cl_mem buffer, size_t size) {
  if (lacksRoom(buffer))
    return CL_MEM_OBJECT_ALLOCATION_FAILURE;
  if (mustFail(kind))
    return CL_OUT_OF_RESOURCES;
  counters->bytes += size;
  return CL_SUCCESS;
}

static cl_int readBuffer(cl_command_queue queue, cl_mem buffer, cl_bool block,
                         size_t at, size_t size, void *host, EVENT_PARAMETERS) {
  const cl_int refusal = admit("download", buffer, size);
  if (refusal)
    return refusal;
  return next.clEnqueueReadBuffer(queue, buffer, block, at, size, host, EVENTS);
}

static cl_int writeBuffer(cl_command_queue queue, cl_mem buffer, cl_bool block,
                          size_t at, size_t size, const void *host,
                          EVENT_PARAMETERS) {
  const cl_int refusal = admit("upload", buffer, size);
  if (refusal)
    return refusal;
  return next.clEnqueueWriteBuffer(queue, buffer, block, at, size, host,
                                   EVENTS);
}

static cl_int readBox(cl_command_queue queue, cl_mem buffer, cl_bool block,
                      const size_t *at, const size_t *hostAt, const size_t *box,
                      size_t row, size_t slice, size_t hostRow,
                      size_t hostSlice, void *host, EVENT_PARAMETERS) {
  const cl_int refusal = admit("download", buffer, box[0] * box[1] * box[2]);
  if (refusal)
    return refusal;
  return next.clEnqueueReadBufferRect(queue, buffer, block, at, hostAt, box,
                                      row, slice, hostRow, hostSlice, host,
                                      EVENTS);
}

static cl_int writeBox(cl_command_queue queue, cl_mem buffer, cl_bool block,
                       const size_t *at, const size_t *hostAt,
                       const size_t *box, size_t row, size_t slice,
                       size_t hostRow, size_t hostSlice, const void *host,
                       EVENT_PARAMETERS) {
  const cl_int refusal = admit("upload", buffer, box[0] * box[1] * box[2]);
  if (refusal)
    return refusal;
  return next.clEnqueueWriteBufferRect(queue, buffer, block, at, hostAt, box,
                                       row, slice, hostRow, hostSlice, host,
                                       EVENTS);
}

static bool isStaging(cl_mem buffer) {
  cl_mem_flags flags = 0;
  next.clGetMemObjectInfo(buffer, CL_MEM_FLAGS, sizeof flags, &flags, NULL);
  return (flags & CL_MEM_ALLOC_HOST_PTR) != 0;
}

static cl_int copyBuffer(cl_command_queue queue, cl_mem from, cl_mem to,
                         size_t fromAt, size_t toAt, size_t size,
                         EVENT_PARAMETERS) {
  if (lacksRoom(from) || lacksRoom(to))
    return CL_MEM_OBJECT_ALLOCATION_FAILURE;
  if (isStaging(from) != isStaging(to))
    counters->bytes += size;
  return next.clEnqueueCopyBuffer(queue, from, to, fromAt, toAt, size, EVENTS);
}

/// Mapping a pinned staging buffer moves nothing; mapping any other does.
static void *mapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool block,
                       cl_map_flags flags, size_t at, size_t size,
                       EVENT_PARAMETERS, cl_int *status) {
  if (!isStaging(buffer))
    counters->bytes += size;
  return next.clEnqueueMapBuffer(queue, buffer, block, flags, at, size, EVENTS,
                                 status);
}

static void shareCounters(void) {
  const char *path = getenv("PROBE_FILE");
  const int file = path ? open(path, O_RDWR) : -1;
  if (file < 0)
    return;
  void *shared =
      mmap(NULL, sizeof *counters, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (shared != MAP_FAILED)
    counters = shared;
  close(file);
}

cl_int clGetLayerInfo(cl_layer_info what, size_t size, void *out,
                      size_t *written) {
  const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
  if (what != CL_LAYER_API_VERSION || (out && size < sizeof version))
    return CL_INVALID_VALUE;
  if (out)
    memcpy(out, &version, sizeof version);
  if (written)
    *written = sizeof version;
  return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch *target,
                   cl_uint *ownEntries, const cl_icd_dispatch **own) {
  const size_t offered = entries * sizeof(void *);
  const size_t bytes = offered < sizeof next ? offered : sizeof next;
  memcpy(&next, target, bytes);
  shareCounters();
  isDiscrete = getenv("PROBE_DISCRETE") != NULL;
  const char *limit = getenv("PROBE_MEMORY");
  memoryLimit = limit ? strtoull(limit, NULL, 10) : 0;
  const char *room = getenv("PROBE_FREE");
  placesLate = room != NULL;
  freeMemory = room ? strtoull(room, NULL, 10) : 0;

  layer = next;
  layer.clGetDeviceIDs = getDeviceIds;
  layer.clGetDeviceInfo = getDeviceInfo;
  layer.clCreateBuffer = createBuffer;
  if (getenv("PROBE_REVERSE"))
    layer.clCreateProgramWithSource = createReversed;
  layer.clBuildProgram = buildProgram;
  layer.clSetKernelArg = setArgument;
  layer.clEnqueueNDRangeKernel = launch;
  layer.clEnqueueReadBuffer = readBuffer;
  layer.clEnqueueWriteBuffer = writeBuffer;
  layer.clEnqueueReadBufferRect = readBox;
  layer.clEnqueueWriteBufferRect = writeBox;
  layer.clEnqueueCopyBuffer = copyBuffer;
  layer.clEnqueueMapBuffer = mapBuffer;
  *own = &layer;
  *ownEntries = bytes / sizeof(void *);
  return CL_SUCCESS;
}
