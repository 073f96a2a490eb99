#ifndef TORNADO_DATAREGION_H
#define TORNADO_DATAREGION_H

#include "tornado/Capture.h"

#include <array>
#include <cstddef>

#pragma GCC visibility push(default)
extern "C" {
void tornado_pin(const void *data, std::size_t size) noexcept
    __asm__(TORNADO_SYMBOL(tornado_pin));
void tornado_unpin(const void *data, std::size_t size) noexcept
    __asm__(TORNADO_SYMBOL(tornado_unpin));
}
#pragma GCC visibility pop

namespace tornado {
inline namespace TORNADO_ABI_NAMESPACE {

/// Promises that, while it is in scope, the named arrays are not read, written
/// or freed by code that tornado-cc cannot see, nor by another thread. They
/// then stay on the device across calls of such code.
///
///     tornado::DataRegion region(now, next);
///
/// It names the memory that the arrays have when it is made. An array is any
/// contiguous range; std::span wraps a raw pointer.
template <std::size_t Count>
class DataRegion {
public:
  template <typename... Arrays>
  explicit DataRegion(const Arrays &...arrays)
      : blocks{detail::bytesOf(arrays)...} {
    for (const detail::Bytes &block : blocks)
      tornado_pin(block.data, block.size);
  }

  ~DataRegion() {
    for (const detail::Bytes &block : blocks)
      tornado_unpin(block.data, block.size);
  }

  DataRegion(const DataRegion &) = delete;
  DataRegion &operator=(const DataRegion &) = delete;

private:
  std::array<detail::Bytes, Count> blocks;
};

template <typename... Arrays>
DataRegion(const Arrays &...) -> DataRegion<sizeof...(Arrays)>;

} // namespace TORNADO_ABI_NAMESPACE
} // namespace tornado

#endif // TORNADO_DATAREGION_H
