// An OpenCL loader layer (OPENCL_LAYERS) that watches a program from outside.
//
//   PROBE_FILE      A 16-byte file that receives two counters: kernel launches,
//                   and bytes moved between the host and the device.
//   PROBE_DISCRETE  Presents every device as a GPU with its own memory, poisons
//                   new buffers, and refuses CL_MEM_USE_HOST_PTR, which would
//                   hide a missing copy.
//   PROBE_MEMORY    Device memory in bytes; allocations beyond it fail.
//   PROBE_FAIL      build:N, alloc:N, upload:N, download:N or launch:N. The Nth
//                   such call and all later ones fail.
//   PROBE_HIDE      fp64, atomics64 or denormals: the device denies having it.

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>

#include <fcntl.h>
#include <stdatomic.h>
#include <stdbool.h>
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

static bool mustFail(const char *kind) {
  static atomic_long calls;
  const char *fault = getenv("PROBE_FAIL");
  const size_t length = strlen(kind);
  return fault && strncmp(fault, kind, length) == 0 && fault[length] == ':' &&
         ++calls >= strtol(fault + length + 1, NULL, 10);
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
  if (mustFail("alloc") || (memoryLimit && memoryUsed + size > memoryLimit))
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
  return buffer;
}

static cl_int buildProgram(cl_program program, cl_uint count,
                           const cl_device_id *devices, const char *options,
                           void (*done)(cl_program, void *), void *user) {
  if (mustFail("build"))
    return CL_BUILD_PROGRAM_FAILURE;
  return next.clBuildProgram(program, count, devices, options, done, user);
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel,
                     cl_uint dimensions, const size_t *offset,
                     const size_t *global, const size_t *local,
                     EVENT_PARAMETERS) {
  if (mustFail("launch"))
    return CL_OUT_OF_RESOURCES;
  const cl_int status = next.clEnqueueNDRangeKernel(
      queue, kernel, dimensions, offset, global, local, EVENTS);
  counters->launches += status == CL_SUCCESS;
  return status;
}

/// Counts a transfer, or returns false if it is to fail.
static bool admit(const char *kind, size_t size) {
  if (mustFail(kind))
    return false;
  counters->bytes += size;
  return true;
}

static cl_int readBuffer(cl_command_queue queue, cl_mem buffer, cl_bool block,
                         size_t at, size_t size, void *host, EVENT_PARAMETERS) {
  if (!admit("download", size))
    return CL_OUT_OF_RESOURCES;
  return next.clEnqueueReadBuffer(queue, buffer, block, at, size, host, EVENTS);
}

static cl_int writeBuffer(cl_command_queue queue, cl_mem buffer, cl_bool block,
                          size_t at, size_t size, const void *host,
                          EVENT_PARAMETERS) {
  if (!admit("upload", size))
    return CL_OUT_OF_RESOURCES;
  return next.clEnqueueWriteBuffer(queue, buffer, block, at, size, host,
                                   EVENTS);
}

static cl_int readBox(cl_command_queue queue, cl_mem buffer, cl_bool block,
                      const size_t *at, const size_t *hostAt, const size_t *box,
                      size_t row, size_t slice, size_t hostRow,
                      size_t hostSlice, void *host, EVENT_PARAMETERS) {
  if (!admit("download", box[0] * box[1] * box[2]))
    return CL_OUT_OF_RESOURCES;
  return next.clEnqueueReadBufferRect(queue, buffer, block, at, hostAt, box,
                                      row, slice, hostRow, hostSlice, host,
                                      EVENTS);
}

static cl_int writeBox(cl_command_queue queue, cl_mem buffer, cl_bool block,
                       const size_t *at, const size_t *hostAt,
                       const size_t *box, size_t row, size_t slice,
                       size_t hostRow, size_t hostSlice, const void *host,
                       EVENT_PARAMETERS) {
  if (!admit("upload", box[0] * box[1] * box[2]))
    return CL_OUT_OF_RESOURCES;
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

  layer = next;
  layer.clGetDeviceIDs = getDeviceIds;
  layer.clGetDeviceInfo = getDeviceInfo;
  layer.clCreateBuffer = createBuffer;
  layer.clBuildProgram = buildProgram;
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
