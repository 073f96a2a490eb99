// A CUDA stream, and the objects that its commands name.

#ifndef TORNADO_RUNTIME_DRIVERS_CUDA_CUDAQUEUE_H
#define TORNADO_RUNTIME_DRIVERS_CUDA_CUDAQUEUE_H

#include "Drivers/CUDA/Api.h"
#include "Drivers/DeviceDriver.h"

namespace tornado::cuda {

struct CudaBuffer : Buffer {
  explicit CudaBuffer(std::uint64_t size) : Buffer(size) {
    check(api().cuMemAlloc_v2(&address, size), "allocating device memory");
  }
  ~CudaBuffer() override { free(address); }

  Address address = 0;
  decltype(Api::cuMemFree_v2) free = api().cuMemFree_v2;
};

struct CudaKernel : Kernel {
  Function function = nullptr;
};

/// Both last as long as the process, and belong to the current context.
std::unique_ptr<Queue> makeQueue();
std::unique_ptr<Staging> makeStaging(Context context, std::uint64_t size);

[[noreturn]] void refuseSharing();

} // namespace tornado::cuda

#endif // TORNADO_RUNTIME_DRIVERS_CUDA_CUDAQUEUE_H
