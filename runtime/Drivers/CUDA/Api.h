// The part of the CUDA driver API that the runtime uses, declared here so that
// building needs no CUDA Toolkit.

#ifndef TORNADO_RUNTIME_DRIVERS_CUDA_API_H
#define TORNADO_RUNTIME_DRIVERS_CUDA_API_H

#include "tornado/Native.h"

#include <cstddef>
#include <cstdint>

namespace tornado::cuda {

using Result = int;
using Address = std::uint64_t;
using ContextHandle = CUctx_st *;
using EventHandle = struct OpaqueEvent *;
using Function = struct OpaqueFunction *;
using Graph = struct OpaqueGraph *;
using GraphExec = struct OpaqueGraphExec *;
using GraphNode = struct OpaqueGraphNode *;
using Linker = struct OpaqueLinker *;
using ModuleHandle = struct OpaqueModule *;
using Stream = CUstream_st *;

struct KernelNodeParameters {
  Function function;
  unsigned grid[3];
  unsigned block[3];
  unsigned sharedBytes;
  void **arguments;
  void **extra;
};

/// Asks that a kernel may start before the one before it has ended.
struct EarlyLaunch {
  int attribute = 6;
  alignas(8) int value[16] = {1};
};

struct LaunchSettings {
  unsigned grid[3];
  unsigned block[3];
  unsigned sharedBytes;
  Stream stream;
  const EarlyLaunch *attributes;
  unsigned attributeCount;
};

/// The same between two nodes of a graph.
struct EarlyEdge {
  unsigned char fromPort = 1, toPort = 0, type = 1, reserved[5] = {};
};

struct Copy2D {
  enum Memory : unsigned { Host = 1, Device = 2 };
  struct Side {
    std::size_t x = 0, y = 0;
    Memory memory;
    const void *host = nullptr;
    Address device = 0;
    void *array = nullptr;
    std::size_t pitch;
  };

  Side from, to;
  std::size_t width, height;
};

namespace attribute {
inline constexpr int maxThreadsPerBlock = 1;
/// The limits for y and z follow.
inline constexpr int maxBlockDimX = 2;
inline constexpr int maxSharedMemoryPerBlock = 8;
inline constexpr int multiprocessorCount = 16;
inline constexpr int kernelExecTimeout = 17;
inline constexpr int computeCapabilityMajor = 75;
inline constexpr int computeCapabilityMinor = 76;
inline constexpr int maxSharedMemoryOnRequest = 97;
inline constexpr int functionMaxThreadsPerBlock = 0;
inline constexpr int functionMaxDynamicSharedBytes = 8;
/// Of a pointer.
inline constexpr int memoryType = 2, bufferId = 7, isManaged = 8,
                     deviceOrdinal = 9, rangeStart = 11, rangeSize = 12;
} // namespace attribute

#define TORNADO_CUDA_SYMBOLS(X)                                                \
  X(cuCtxPopCurrent_v2, ContextHandle *)                                       \
  X(cuCtxPushCurrent_v2, ContextHandle)                                        \
  X(cuCtxSynchronize, void)                                                    \
  X(cuDeviceGet, int *, int)                                                   \
  X(cuDeviceGetAttribute, int *, int, int)                                     \
  X(cuDeviceGetCount, int *)                                                   \
  X(cuDeviceGetName, char *, int, int)                                         \
  X(cuDevicePrimaryCtxRelease_v2, int)                                         \
  X(cuDevicePrimaryCtxRetain, ContextHandle *, int)                            \
  X(cuDeviceTotalMem_v2, std::size_t *, int)                                   \
  X(cuDriverGetVersion, int *)                                                 \
  X(cuEventCreate, EventHandle *, unsigned)                                    \
  X(cuEventDestroy_v2, EventHandle)                                            \
  X(cuEventElapsedTime, float *, EventHandle, EventHandle)                     \
  X(cuEventRecord, EventHandle, Stream)                                        \
  X(cuEventSynchronize, EventHandle)                                           \
  X(cuFuncGetAttribute, int *, int, Function)                                  \
  X(cuFuncSetAttribute, Function, int, int)                                    \
  X(cuGetErrorName, Result, const char **)                                     \
  X(cuInit, unsigned)                                                          \
  X(cuLaunchKernel, Function, unsigned, unsigned, unsigned, unsigned,          \
    unsigned, unsigned, unsigned, Stream, void **, void **)                    \
  X(cuLinkAddData_v2, Linker, int, const void *, std::size_t, const char *,    \
    unsigned, void *, void **)                                                 \
  X(cuLinkComplete, Linker, void **, std::size_t *)                            \
  X(cuLinkCreate_v2, unsigned, const int *, void **, Linker *)                 \
  X(cuLinkDestroy, Linker)                                                     \
  X(cuMemAlloc_v2, Address *, std::size_t)                                     \
  X(cuMemFree_v2, Address)                                                     \
  X(cuMemFreeHost, void *)                                                     \
  X(cuMemHostAlloc, void **, std::size_t, unsigned)                            \
  X(cuMemcpy2DAsync_v2, const Copy2D *, Stream)                                \
  X(cuMemcpyDtoDAsync_v2, Address, Address, std::size_t, Stream)               \
  X(cuMemcpyDtoHAsync_v2, void *, Address, std::size_t, Stream)                \
  X(cuMemcpyHtoDAsync_v2, Address, const void *, std::size_t, Stream)          \
  X(cuMemsetD2D32Async, Address, std::size_t, unsigned, std::size_t,           \
    std::size_t, Stream)                                                       \
  X(cuMemsetD16Async, Address, unsigned short, std::size_t, Stream)            \
  X(cuMemsetD32Async, Address, unsigned, std::size_t, Stream)                  \
  X(cuMemsetD8Async, Address, unsigned char, std::size_t, Stream)              \
  X(cuModuleGetFunction, Function *, ModuleHandle, const char *)               \
  X(cuModuleLoadDataEx, ModuleHandle *, const void *, unsigned, const int *,   \
    void **)                                                                   \
  X(cuModuleUnload, ModuleHandle)                                              \
  X(cuPointerGetAttributes, unsigned, const int *, void **, Address)           \
  X(cuStreamCreate, Stream *, unsigned)                                        \
  X(cuStreamDestroy_v2, Stream)                                                \
  X(cuStreamSynchronize, Stream)                                               \
  X(cuStreamWaitEvent, Stream, EventHandle, unsigned)                          \
  X(cuThreadExchangeStreamCaptureMode, int *)

/// Drivers before CUDA 11.4 lack some of these.
#define TORNADO_CUDA_GRAPH_SYMBOLS(X)                                          \
  X(cuGraphAddEventRecordNode, GraphNode *, Graph, const GraphNode *,          \
    std::size_t, EventHandle)                                                  \
  X(cuGraphAddKernelNode, GraphNode *, Graph, const GraphNode *, std::size_t,  \
    const KernelNodeParameters *)                                              \
  X(cuGraphCreate, Graph *, unsigned)                                          \
  X(cuGraphDestroy, Graph)                                                     \
  X(cuGraphExecDestroy, GraphExec)                                             \
  X(cuGraphExecEventRecordNodeSetEvent, GraphExec, GraphNode, EventHandle)     \
  X(cuGraphExecKernelNodeSetParams, GraphExec, GraphNode,                      \
    const KernelNodeParameters *)                                              \
  X(cuGraphInstantiateWithFlags, GraphExec *, Graph, unsigned long long)       \
  X(cuGraphLaunch, GraphExec, Stream)

/// Drivers before CUDA 12.3 lack the first.
#define TORNADO_CUDA_EARLY_SYMBOLS(X)                                          \
  X(cuGraphAddDependencies_v2, Graph, const GraphNode *, const GraphNode *,    \
    const EarlyEdge *, std::size_t)                                            \
  X(cuLaunchKernelEx, const LaunchSettings *, Function, void **, void **)

struct Api {
#define TORNADO_DECLARE(symbol, ...) Result (*symbol)(__VA_ARGS__) = nullptr;
  TORNADO_CUDA_SYMBOLS(TORNADO_DECLARE)
  TORNADO_CUDA_GRAPH_SYMBOLS(TORNADO_DECLARE)
  TORNADO_CUDA_EARLY_SYMBOLS(TORNADO_DECLARE)
#undef TORNADO_DECLARE
  bool hasGraphs = false, hasEarlyLaunches = false;
};

/// Loads the library on first use; throws Failure if it is missing.
const Api &api();

/// Throws Failure, with the code's name, unless `result` is success. It is
/// NoRoom for a lack of memory.
void check(Result result, const char *action);

} // namespace tornado::cuda

#endif // TORNADO_RUNTIME_DRIVERS_CUDA_API_H
