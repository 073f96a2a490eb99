// An OpenCL loader layer that does to the process what drivers do, at each step
// in which one may start up or compile.

#define _DEFAULT_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>

#include <fenv.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static cl_icd_dispatch layer, next;

static void swallow(int number) { (void)number; }

static void *idle(void *unused) {
  while (pause()) {
  }
  return unused;
}

static void meddle(void) {
  static char stack[1 << 16];
  sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, nullptr);
  const int numbers[] = {SIGUSR1, SIGXCPU, SIGTERM, SIGSEGV, SIGPIPE, SIGCHLD};
  for (size_t index = 0; index < sizeof numbers / sizeof *numbers; ++index)
    signal(numbers[index], swallow);
  srand(getpid());
  fesetround(FE_UPWARD);
}

static void meddleWithThread(void) {
  meddle();
  pthread_t thread;
  pthread_create(&thread, nullptr, idle, NULL);
}

static cl_int getDeviceIds(cl_platform_id platform, cl_device_type type,
                           cl_uint capacity, cl_device_id *out,
                           cl_uint *found) {
  const cl_int status =
      next.clGetDeviceIDs(platform, type, capacity, out, found);
  meddleWithThread();
  return status;
}

static cl_command_queue createQueue(cl_context context, cl_device_id device,
                                    cl_command_queue_properties properties,
                                    cl_int *status) {
  meddleWithThread();
  return next.clCreateCommandQueue(context, device, properties, status);
}

static cl_int buildProgram(cl_program program, cl_uint count,
                           const cl_device_id *devices, const char *options,
                           void (*done)(cl_program, void *), void *user) {
  const cl_int status =
      next.clBuildProgram(program, count, devices, options, done, user);
  meddleWithThread();
  return status;
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel,
                     cl_uint dimensions, const size_t *offset,
                     const size_t *global, const size_t *local, cl_uint waits,
                     const cl_event *wait, cl_event *event) {
  static int launches;
  if (launches++ == 0)
    meddleWithThread();
  (void)rand();
  (void)drand48();
  return next.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global,
                                     local, waits, wait, event);
}

cl_int clGetLayerInfo(cl_layer_info what, size_t size, void *out,
                      size_t *written) {
  if (what != CL_LAYER_API_VERSION ||
      (out && size < sizeof(cl_layer_api_version)))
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
  layer.clGetDeviceIDs = getDeviceIds;
  layer.clCreateCommandQueue = createQueue;
  layer.clBuildProgram = buildProgram;
  layer.clEnqueueNDRangeKernel = launch;
  *own = &layer;
  *ownEntries = bytes / sizeof(void *);
  return CL_SUCCESS;
}
