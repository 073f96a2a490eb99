// The part of the CUDA driver API that the double has. It is declared apart
// from the runtime's table, so that the two check each other.

#ifndef TORNADO_TEST_CUDA_SUPPORT_CUDA_H
#define TORNADO_TEST_CUDA_SUPPORT_CUDA_H

#include <cstddef>
#include <cstdint>

namespace cu {

enum Result {
  Success = 0,
  InvalidValue = 1,
  OutOfMemory = 2,
  NotInitialized = 3,
  DeviceUnavailable = 46,
  NoDevice = 100,
  NoBinaryForGpu = 209,
  JitCompilerNotFound = 221,
  IllegalAddress = 700,
  LaunchTimeout = 702,
  ContextIsDestroyed = 709,
  LaunchFailed = 719,
  StreamCaptureUnsupported = 900,
  StreamCaptureInvalidated = 901,
};

enum CaptureMode { Global, ThreadLocal, Relaxed };

using Handle = void *;
using Address = std::uint64_t;

struct KernelParameters {
  Handle function;
  unsigned grid[3], block[3], sharedBytes;
  void **arguments, **extra;
};

struct LaunchAttribute {
  int name;
  alignas(8) int value[16];
};

struct LaunchSettings {
  unsigned grid[3], block[3], sharedBytes;
  Handle stream;
  const LaunchAttribute *attributes;
  unsigned attributeCount;
};

struct EdgeData {
  unsigned char fromPort, toPort, type, reserved[5];
};

struct Copy2D {
  struct Side {
    std::size_t x, y;
    enum { Host = 1, Device = 2 } memory;
    void *host;
    Address device;
    Handle array;
    std::size_t pitch;
  } from, to;
  std::size_t width, height;
};

// NOLINTBEGIN(readability-identifier-naming)
#pragma GCC visibility push(default)
extern "C" {
Result cuInit(unsigned flags);
Result cuDriverGetVersion(int *version);
Result cuGetErrorName(Result result, const char **name);

Result cuDeviceGetCount(int *count);
Result cuDeviceGet(int *device, int ordinal);
Result cuDeviceGetName(char *name, int size, int device);
Result cuDeviceGetAttribute(int *value, int attribute, int device);
Result cuDeviceTotalMem_v2(std::size_t *bytes, int device);

Result cuDevicePrimaryCtxRetain(Handle *context, int device);
Result cuDevicePrimaryCtxRelease_v2(int device);
Result cuDevicePrimaryCtxReset_v2(int device);
Result cuCtxSynchronize();
Result cuCtxPushCurrent_v2(Handle context);
Result cuCtxPopCurrent_v2(Handle *context);
Result cuCtxGetCurrent(Handle *context);

Result cuMemAlloc_v2(Address *address, std::size_t size);
Result cuMemFree_v2(Address address);
Result cuMemGetInfo_v2(std::size_t *free, std::size_t *total);
Result cuMemHostAlloc(void **host, std::size_t size, unsigned flags);
Result cuMemFreeHost(void *host);
Result cuPointerGetAttributes(unsigned count, const int *attributes,
                              void **values, Address address);
Result cuMemcpyHtoDAsync_v2(Address to, const void *from, std::size_t size,
                            Handle stream);
Result cuMemcpyDtoHAsync_v2(void *to, Address from, std::size_t size,
                            Handle stream);
Result cuMemcpyDtoDAsync_v2(Address to, Address from, std::size_t size,
                            Handle stream);

Result cuMemcpy2DAsync_v2(const Copy2D *copy, Handle stream);

Result cuMemsetD8Async(Address to, unsigned char value, std::size_t count,
                       Handle stream);
Result cuMemsetD16Async(Address to, unsigned short value, std::size_t count,
                        Handle stream);
Result cuMemsetD32Async(Address to, unsigned value, std::size_t count,
                        Handle stream);
Result cuMemsetD2D32Async(Address to, std::size_t pitch, unsigned value,
                          std::size_t width, std::size_t height, Handle stream);

Result cuStreamCreate(Handle *stream, unsigned flags);
Result cuStreamDestroy_v2(Handle stream);
Result cuStreamSynchronize(Handle stream);
Result cuStreamWaitEvent(Handle stream, Handle event, unsigned flags);
Result cuStreamBeginCapture_v2(Handle stream, CaptureMode mode);
Result cuStreamEndCapture(Handle stream, Handle *graph);
Result cuThreadExchangeStreamCaptureMode(CaptureMode *mode);
Result cuEventCreate(Handle *event, unsigned flags);
Result cuEventDestroy_v2(Handle event);
Result cuEventRecord(Handle event, Handle stream);
Result cuEventSynchronize(Handle event);
Result cuEventElapsedTime(float *milliseconds, Handle start, Handle end);

Result cuLinkCreate_v2(unsigned options, const int *names, void **values,
                       Handle *linker);
Result cuLinkAddData_v2(Handle linker, int kind, const void *data,
                        std::size_t size, const char *name, unsigned options,
                        void *names, void **values);
Result cuLinkComplete(Handle linker, void **binary, std::size_t *size);
Result cuLinkDestroy(Handle linker);
Result cuModuleLoadDataEx(Handle *module, const void *image, unsigned options,
                          const int *names, void **values);
Result cuModuleUnload(Handle module);
Result cuModuleGetFunction(Handle *function, Handle module, const char *name);
Result cuFuncGetAttribute(int *value, int attribute, Handle function);
Result cuFuncSetAttribute(Handle function, int attribute, int value);
Result cuLaunchKernel(Handle function, unsigned gridX, unsigned gridY,
                      unsigned gridZ, unsigned blockX, unsigned blockY,
                      unsigned blockZ, unsigned sharedBytes, Handle stream,
                      void **arguments, void **extra);

Result cuGraphCreate(Handle *graph, unsigned flags);
Result cuGraphDestroy(Handle graph);
Result cuLaunchKernelEx(const LaunchSettings *settings, Handle function,
                        void **arguments, void **extra);
Result cuGraphAddDependencies_v2(Handle graph, const Handle *from,
                                 const Handle *to, const EdgeData *data,
                                 std::size_t count);
Result cuGraphAddKernelNode(Handle *node, Handle graph, const Handle *before,
                            std::size_t count,
                            const KernelParameters *parameters);
Result cuGraphAddEventRecordNode(Handle *node, Handle graph,
                                 const Handle *before, std::size_t count,
                                 Handle event);
Result cuGraphInstantiateWithFlags(Handle *executable, Handle graph,
                                   unsigned long long flags);
Result cuGraphExecDestroy(Handle executable);
Result cuGraphExecKernelNodeSetParams(Handle executable, Handle node,
                                      const KernelParameters *parameters);
Result cuGraphExecEventRecordNodeSetEvent(Handle executable, Handle node,
                                          Handle event);
Result cuGraphLaunch(Handle executable, Handle stream);

/// Only the double has these. How often a function has been called.
long doubleCalls(const char *function);
/// How many handles and allocations are alive.
long doubleObjects();
/// How many streams have been given a kernel.
long doubleKernelStreams();
}
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)

} // namespace cu

#endif // TORNADO_TEST_CUDA_SUPPORT_CUDA_H
