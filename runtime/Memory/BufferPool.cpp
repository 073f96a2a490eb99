#include "Memory/BufferPool.h"

#include "Support/Failure.h"
#include "Support/Range.h"

#include <algorithm>
#include <bit>

namespace tornado {

/// Sixteen sizes per power of two: similar requests share buffers, and at most
/// one byte in sixteen is wasted.
static std::uint64_t sizeClass(std::uint64_t size) {
  const std::uint64_t step =
      std::max<std::uint64_t>(std::bit_floor(size) / 16, 256);
  return std::max(roundUp(size, step), step);
}

BufferPool &BufferPool::of(DeviceDriver &device) {
  return device.pool.get<BufferPool>([&] {
    return std::make_shared<BufferPool>(
        [&device](std::uint64_t size) { return device.allocate(size); },
        device.info.maxAllocation, device.info.globalMemory / 2);
  });
}

std::unique_ptr<Buffer> BufferPool::reuse(std::uint64_t size) {
  const std::scoped_lock lock(mutex);
  const auto found =
      std::find_if(idle.rbegin(), idle.rend(),
                   [&](const auto &buffer) { return buffer->size == size; });
  if (found == idle.rend())
    return nullptr;
  std::unique_ptr<Buffer> buffer = std::move(*found);
  idle.erase(std::next(found).base());
  idleBytes -= size;
  return buffer;
}

std::unique_ptr<Buffer> BufferPool::acquire(std::uint64_t size) {
  if (size > maxAllocation)
    throw NoRoom(concat("the loop needs a buffer of ", size,
                        " bytes, and the device allows ", maxAllocation));
  size = std::min(sizeClass(size), maxAllocation);
  if (std::unique_ptr<Buffer> buffer = reuse(size))
    return buffer;
  while (true) {
    try {
      return allocate(size);
    } catch (const Failure &failure) {
      if (!trim())
        throw NoRoom(failure.what());
    }
  }
}

void BufferPool::release(std::unique_ptr<Buffer> buffer) {
  const std::scoped_lock lock(mutex);
  idleBytes += buffer->size;
  idle.push_back(std::move(buffer));
  while (idleBytes > maxIdleBytes || idle.size() > maxIdleBuffers) {
    if (beforeFree)
      beforeFree();
    idleBytes -= idle.front()->size;
    idle.erase(idle.begin());
  }
}

bool BufferPool::trim() {
  const std::scoped_lock lock(mutex);
  const bool any = !idle.empty();
  if (any && beforeFree)
    beforeFree();
  idle.clear();
  idleBytes = 0;
  return any;
}

} // namespace tornado
