#ifndef TORNADO_RUNTIME_MEMORY_BUFFERPOOL_H
#define TORNADO_RUNTIME_MEMORY_BUFFERPOOL_H

#include "Drivers/DeviceDriver.h"

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

namespace tornado {

/// Keeps released buffers for reuse, since allocation is slow on a GPU. Any
/// thread may use it, but work on a released buffer must be done, unless all
/// users share one queue.
class BufferPool {
public:
  using Allocate = std::function<std::unique_ptr<Buffer>(std::uint64_t)>;

  BufferPool(Allocate allocate, std::uint64_t maxAllocation,
             std::uint64_t maxIdleBytes)
      : allocate(std::move(allocate)), maxAllocation(maxAllocation),
        maxIdleBytes(maxIdleBytes) {}

  /// The one for loops outside plans.
  static BufferPool &of(DeviceDriver &device);

  /// At least `size` bytes with any contents. Throws NoRoom when the device
  /// has no room even after the idle buffers are freed.
  std::unique_ptr<Buffer> acquire(std::uint64_t size);
  void release(std::unique_ptr<Buffer> buffer);

  /// Frees the idle buffers, and says whether there were any.
  bool trim();

  /// If set, it is called before idle buffers are freed, but not on
  /// destruction.
  std::function<void()> beforeFree;

private:
  /// A time step may allocate and free hundreds of arrays of different sizes.
  static constexpr std::size_t maxIdleBuffers = 1024;

  std::unique_ptr<Buffer> reuse(std::uint64_t size);

  Allocate allocate;
  std::uint64_t maxAllocation;
  std::uint64_t maxIdleBytes;
  std::mutex mutex;
  std::uint64_t idleBytes = 0;
  /// The least recently released comes first.
  std::vector<std::unique_ptr<Buffer>> idle;
};

} // namespace tornado

#endif // TORNADO_RUNTIME_MEMORY_BUFFERPOOL_H
