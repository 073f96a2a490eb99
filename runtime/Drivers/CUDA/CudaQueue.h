// A CUDA stream, and the objects that its commands name.

#ifndef TORNADO_RUNTIME_DRIVERS_CUDA_CUDAQUEUE_H
#define TORNADO_RUNTIME_DRIVERS_CUDA_CUDAQUEUE_H

#include "Drivers/CUDA/Context.h"
#include "Drivers/DeviceDriver.h"

namespace tornado::cuda {

struct CudaBuffer : Buffer {
  CudaBuffer(Context &context, std::uint64_t size)
      : Buffer(size), memory(context, "allocating device memory",
                             api().cuMemFree_v2, api().cuMemAlloc_v2, size) {}

  Owned<Address> memory;
};

struct CudaKernel : Kernel {
  std::shared_ptr<const LoadedModule> module;
  Function function = nullptr;
  unsigned sharedBytes = 0;
  mutable std::atomic<bool> wasLaunched = false;
};

std::unique_ptr<Queue> makeQueue(Context &context);
std::unique_ptr<Staging> makeStaging(Context &context, std::uint64_t size);

[[noreturn]] void refuseSharing();

} // namespace tornado::cuda

#endif // TORNADO_RUNTIME_DRIVERS_CUDA_CUDAQUEUE_H
