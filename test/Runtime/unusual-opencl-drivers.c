// A driver may do anything that the OpenCL specification allows. This file is
// both the program and a loader layer that makes PoCL such a driver.
// RUN: %cc -DLAYER -shared -fPIC %s -o %t.so
// RUN: tornado-cc -O2 %s -o %t
// DEFINE: %{run} = env OPENCL_LAYERS=%t.so POCL_DEVICES="pthread basic"
// RUN: %{run} QUIRK=caches %t | FileCheck %s
// RUN: %{run} QUIRK=remote %t | FileCheck %s
// RUN: %{run} QUIRK=old %t | FileCheck %s
// RUN: %{run} QUIRK=unavailable %t | FileCheck %s
// RUN: %{run} QUIRK=no-compiler %t | FileCheck %s
// RUN: %{run} QUIRK=silent %t | FileCheck %s
// CHECK: 1 2 3 4 5 0 1 2 3 4 5

#ifdef LAYER

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static cl_icd_dispatch layer, next;

static bool has(const char *quirk) { return !strcmp(getenv("QUIRK"), quirk); }

static bool worksOnCopies(void) { return has("caches") || has("remote"); }

static bool isUnfit(cl_device_id device) {
  static cl_device_id first;
  if (!first)
    first = device;
  return device == first && !worksOnCopies();
}

static cl_int getDeviceInfo(cl_device_id device, cl_device_info what,
                            size_t size, void *out, size_t *written) {
  if (isUnfit(device) && has("silent"))
    return CL_OUT_OF_RESOURCES;
  const cl_int status = next.clGetDeviceInfo(device, what, size, out, written);
  if (out && what == CL_DEVICE_EXECUTION_CAPABILITIES && has("remote"))
    *(cl_device_exec_capabilities *)out = CL_EXEC_KERNEL;
  if (!out || !isUnfit(device))
    return status;
  if (what == CL_DEVICE_VERSION && has("old"))
    strcpy(out, "OpenCL 1.1 ");
  if ((what == CL_DEVICE_AVAILABLE && has("unavailable")) ||
      (what == CL_DEVICE_COMPILER_AVAILABLE && has("no-compiler")))
    *(cl_bool *)out = CL_FALSE;
  return status;
}

static cl_int buildProgram(cl_program program, cl_uint count,
                           const cl_device_id *devices, const char *options,
                           void (*done)(cl_program, void *), void *user) {
  if (isUnfit(*devices))
    return CL_BUILD_PROGRAM_FAILURE;
  return next.clBuildProgram(program, count, devices, options, done, user);
}

static cl_int getPlatformInfo(cl_platform_id platform, cl_platform_info what,
                              size_t size, void *out, size_t *written) {
  const cl_int status =
      next.clGetPlatformInfo(platform, what, size, out, written);
  if (out && what == CL_PLATFORM_NAME)
    strcpy(out, "Other");
  return status;
}

/// Buffers that work on a copy of host memory, which a map writes back.
static struct {
  cl_mem buffer;
  char *host;
} cached[16];
static int cachedCount;

static cl_mem createBuffer(cl_context context, cl_mem_flags flags, size_t size,
                           void *host, cl_int *status) {
  if (!(flags & CL_MEM_USE_HOST_PTR))
    return next.clCreateBuffer(context, flags, size, host, status);
  flags ^= CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR;
  cached[cachedCount].host = host;
  return cached[cachedCount++].buffer =
             next.clCreateBuffer(context, flags, size, host, status);
}

static void *mapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool block,
                       cl_map_flags flags, size_t at, size_t size,
                       cl_uint waits, const cl_event *wait, cl_event *event,
                       cl_int *status) {
  for (int index = 0; index < cachedCount; ++index)
    if (cached[index].buffer == buffer)
      next.clEnqueueReadBuffer(queue, buffer, CL_TRUE, at, size,
                               cached[index].host + at, 0, NULL, NULL);
  return next.clEnqueueMapBuffer(queue, buffer, block, flags, at, size, waits,
                                 wait, event, status);
}

cl_int clGetLayerInfo(cl_layer_info what, size_t size, void *out,
                      size_t *written) {
  if (what != CL_LAYER_API_VERSION)
    return CL_INVALID_VALUE;
  if (out)
    *(cl_layer_api_version *)out = CL_LAYER_API_VERSION_100;
  if (written)
    *written = sizeof(cl_layer_api_version);
  return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch *target,
                   cl_uint *ownEntries, const cl_icd_dispatch **own) {
  const size_t offered = entries * sizeof(void *);
  const size_t bytes = offered < sizeof next ? offered : sizeof next;
  memcpy(&next, target, bytes);
  layer = next;
  layer.clGetDeviceInfo = getDeviceInfo;
  layer.clBuildProgram = buildProgram;
  if (has("caches"))
    layer.clGetPlatformInfo = getPlatformInfo;
  if (worksOnCopies()) {
    layer.clCreateBuffer = createBuffer;
    layer.clEnqueueMapBuffer = mapBuffer;
  }
  *own = &layer;
  *ownEntries = bytes / sizeof(void *);
  return CL_SUCCESS;
}

#else

int printf(const char *, ...);

__attribute__((noinline)) static void fill(int *a, int *b, int count) {
  [[tornado::parallel]]
  for (int i = 0; i < count; ++i)
    a[i] = b[i] = i + 1;
}

int main(void) {
  // The end of one array and the start of the other share 16 aligned bytes.
  _Alignas(16) static int both[12];
  fill(both, both + 6, 5);
  for (int i = 0; i < 11; ++i)
    printf("%d ", both[i]);
}

#endif
