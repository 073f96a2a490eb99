#ifndef TORNADO_DATAREGION_H
#define TORNADO_DATAREGION_H

#include "tornado/Capture.h"

#include <array>
#include <cstddef>

#pragma GCC visibility push(default)
extern "C" {
void tornado_pin(const tornado::detail::NamedBuffer *array) noexcept
    __asm__(TORNADO_SYMBOL(tornado_pin));
void tornado_unpin(const tornado::detail::NamedBuffer *array) noexcept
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
/// It names the memory that the arrays have when it is made, until that is
/// freed. An array is any contiguous range; std::span wraps a raw pointer.
template <std::size_t Count>
class DataRegion {
public:
  template <typename... Arrays>
  explicit DataRegion(const Arrays &...arrays) : blocks{name(arrays)...} {
    for (const detail::NamedBuffer &block : blocks)
      tornado_pin(&block);
  }

  ~DataRegion() {
    for (const detail::NamedBuffer &block : blocks)
      tornado_unpin(&block);
  }

  DataRegion(const DataRegion &) = delete;
  DataRegion &operator=(const DataRegion &) = delete;

private:
  template <typename Array>
  static detail::NamedBuffer name(const Array &array) {
    detail::NamedBuffer block{};
    if constexpr (detail::ownsHeapBlock<Array>)
      block = detail::nameBuffer(array);
    block.fixed = detail::bytesOf(array);
    return block;
  }

  std::array<detail::NamedBuffer, Count> blocks;
};

template <typename... Arrays>
DataRegion(const Arrays &...) -> DataRegion<sizeof...(Arrays)>;

} // namespace TORNADO_ABI_NAMESPACE
} // namespace tornado

#endif // TORNADO_DATAREGION_H
