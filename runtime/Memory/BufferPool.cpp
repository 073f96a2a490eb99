#include "Memory/BufferPool.h"

#include "Support/Failure.h"

#include <algorithm>
#include <bit>

namespace tornado {

/// Sixteen sizes per power of two: similar requests share buffers, and at most
/// one byte in sixteen is wasted.
static std::uint64_t sizeClass(std::uint64_t size) {
  const std::uint64_t step =
      std::max<std::uint64_t>(std::bit_floor(size) / 16, 256);
  return std::max((size + step - 1) / step * step, step);
}

std::unique_ptr<Buffer> BufferPool::acquire(std::uint64_t size) {
  if (size > maxAllocation)
    throw Failure(concat("the loop needs a buffer of ", size,
                         " bytes, and the device allows ", maxAllocation));
  size = std::min(sizeClass(size), maxAllocation);
  const auto found =
      std::find_if(idle.rbegin(), idle.rend(),
                   [&](const auto &buffer) { return buffer->size == size; });
  if (found != idle.rend()) {
    std::unique_ptr<Buffer> buffer = std::move(*found);
    idle.erase(std::next(found).base());
    idleBytes -= size;
    return buffer;
  }
  try {
    return allocate(size);
  } catch (const Failure &) {
    if (!trim())
      throw;
    return allocate(size);
  }
}

void BufferPool::release(std::unique_ptr<Buffer> buffer) {
  idleBytes += buffer->size;
  idle.push_back(std::move(buffer));
  while (idleBytes > maxIdleBytes || idle.size() > maxIdleBuffers) {
    idleBytes -= idle.front()->size;
    idle.erase(idle.begin());
  }
}

bool BufferPool::trim() {
  const bool any = !idle.empty();
  idle.clear();
  idleBytes = 0;
  return any;
}

} // namespace tornado
