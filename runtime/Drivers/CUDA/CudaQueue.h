// A CUDA stream, and the objects that its commands name.

#ifndef TORNADO_RUNTIME_DRIVERS_CUDA_CUDAQUEUE_H
#define TORNADO_RUNTIME_DRIVERS_CUDA_CUDAQUEUE_H

#include "Drivers/CUDA/Context.h"
#include "Drivers/DeviceDriver.h"

namespace tornado::cuda {

struct CudaBuffer : Buffer {
  CudaBuffer(Context &context, std::uint64_t size)
      : Buffer(size), memory(std::in_place, context, "allocating device memory",
                             api().cuMemFree_v2, api().cuMemAlloc_v2, size),
        address(memory->get()) {}
  /// For the program's own memory.
  explicit CudaBuffer(Range range)
      : Buffer(range.size()), address(range.begin) {}

  void locate(std::uint64_t offset, detail::NativeRange &range) const override {
    range.offset = address + offset;
  }

  std::optional<Owned<Address>> memory;
  const Address address;
};

struct CudaKernel : Kernel {
  std::shared_ptr<const LoadedModule> module;
  Function function = nullptr;
  unsigned sharedBytes = 0;
  mutable std::atomic<bool> wasLaunched = false;

  /// Lets launches ask for so much dynamic shared memory.
  void allow(unsigned bytes) const;

private:
  mutable std::mutex mutex;
  mutable unsigned allowed = 0;
};

std::unique_ptr<Queue> makeQueue(Context &context);
std::unique_ptr<Staging> makeStaging(Context &context, std::uint64_t size);

} // namespace tornado::cuda

#endif // TORNADO_RUNTIME_DRIVERS_CUDA_CUDAQUEUE_H
