// The part of the CUDA driver API that the runtime uses, declared here so that
// building needs no CUDA Toolkit.

#ifndef TORNADO_RUNTIME_DRIVERS_CUDA_API_H
#define TORNADO_RUNTIME_DRIVERS_CUDA_API_H

#include <cstddef>
#include <cstdint>

namespace tornado::cuda {

using Result = int;
using Address = std::uint64_t;
using Context = struct OpaqueContext *;
using Event = struct OpaqueEvent *;
using Function = struct OpaqueFunction *;
using ModuleHandle = struct OpaqueModule *;
using Stream = struct OpaqueStream *;

namespace attribute {
inline constexpr int maxThreadsPerBlock = 1;
/// The limits for y and z follow.
inline constexpr int maxBlockDimX = 2;
inline constexpr int maxSharedMemoryPerBlock = 8;
inline constexpr int multiprocessorCount = 16;
inline constexpr int computeCapabilityMajor = 75;
inline constexpr int computeCapabilityMinor = 76;
inline constexpr int functionMaxThreadsPerBlock = 0;
} // namespace attribute

#define TORNADO_CUDA_SYMBOLS(X)                                                \
  X(cuCtxGetCurrent, Context *)                                                \
  X(cuCtxSetCurrent, Context)                                                  \
  X(cuCtxPopCurrent_v2, Context *)                                             \
  X(cuCtxPushCurrent_v2, Context)                                              \
  X(cuDeviceGet, int *, int)                                                   \
  X(cuDeviceGetAttribute, int *, int, int)                                     \
  X(cuDeviceGetCount, int *)                                                   \
  X(cuDeviceGetName, char *, int, int)                                         \
  X(cuDevicePrimaryCtxRetain, Context *, int)                                  \
  X(cuDeviceTotalMem_v2, std::size_t *, int)                                   \
  X(cuDriverGetVersion, int *)                                                 \
  X(cuEventCreate, Event *, unsigned)                                          \
  X(cuEventElapsedTime, float *, Event, Event)                                 \
  X(cuEventRecord, Event, Stream)                                              \
  X(cuEventSynchronize, Event)                                                 \
  X(cuFuncGetAttribute, int *, int, Function)                                  \
  X(cuGetErrorName, Result, const char **)                                     \
  X(cuInit, unsigned)                                                          \
  X(cuLaunchKernel, Function, unsigned, unsigned, unsigned, unsigned,          \
    unsigned, unsigned, unsigned, Stream, void **, void **)                    \
  X(cuMemAlloc_v2, Address *, std::size_t)                                     \
  X(cuMemFree_v2, Address)                                                     \
  X(cuMemHostAlloc, void **, std::size_t, unsigned)                            \
  X(cuMemcpyDtoDAsync_v2, Address, Address, std::size_t, Stream)               \
  X(cuMemcpyDtoHAsync_v2, void *, Address, std::size_t, Stream)                \
  X(cuMemcpyHtoDAsync_v2, Address, const void *, std::size_t, Stream)          \
  X(cuModuleGetFunction, Function *, ModuleHandle, const char *)               \
  X(cuModuleLoadData, ModuleHandle *, const void *)                            \
  X(cuModuleUnload, ModuleHandle)                                              \
  X(cuStreamCreate, Stream *, unsigned)                                        \
  X(cuStreamSynchronize, Stream)

struct Api {
#define TORNADO_DECLARE(symbol, ...) Result (*symbol)(__VA_ARGS__) = nullptr;
  TORNADO_CUDA_SYMBOLS(TORNADO_DECLARE)
#undef TORNADO_DECLARE
};

/// Loads the library on first use; throws Failure if it is missing.
const Api &api();

/// Throws Failure, with the code's name, unless `result` is success.
void check(Result result, const char *action);

} // namespace tornado::cuda

#endif // TORNADO_RUNTIME_DRIVERS_CUDA_API_H
