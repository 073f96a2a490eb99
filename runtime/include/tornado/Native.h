// Ways in and out for the back ends' own libraries, kernels and streams. No
// header of CUDA's or OpenCL's is needed, and the types here are theirs.

#ifndef TORNADO_NATIVE_H
#define TORNADO_NATIVE_H

#include "tornado/Capture.h"
#include "tornado/Device.h"

#include <array>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
struct CUctx_st;
struct CUstream_st;
struct _cl_command_queue;
struct _cl_context;
struct _cl_device_id;
struct _cl_mem;
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace tornado {
inline namespace TORNADO_ABI_NAMESPACE {
namespace detail {

enum class Intent : std::uint8_t { Reads, Writes, Updates };

/// The runtime says where the bytes are: in a buffer of OpenCL's, or at an
/// address.
struct NativeRange {
  Bytes bytes;
  Intent intent;
  void *buffer = nullptr;
  std::uint64_t offset = 0;
};

struct NativeHandles {
  Backend backend = Backend::OpenCL;
  void *context = nullptr, *queue = nullptr, *device = nullptr;
};

struct StreamChoice {
  bool isSet = false;
  CUstream_st *stream = nullptr;
};

} // namespace detail
} // namespace TORNADO_ABI_NAMESPACE
} // namespace tornado

#pragma GCC visibility push(default)
extern "C" {
/// Null, or the text of an error. Both take the thread's token.
const char *
tornado_begin_native(std::size_t count, tornado::detail::NativeRange *ranges,
                     tornado::detail::NativeHandles *handles) noexcept
    __asm__(TORNADO_SYMBOL(tornado_begin_native));
void tornado_end_native(std::size_t count) noexcept
    __asm__(TORNADO_SYMBOL(tornado_end_native));

/// Exchanges it with the thread's.
void tornado_swap_stream(tornado::detail::StreamChoice *choice) noexcept
    __asm__(TORNADO_SYMBOL(tornado_swap_stream));
}
#pragma GCC visibility pop

namespace tornado {
inline namespace TORNADO_ABI_NAMESPACE {
namespace detail {

inline void expectBackend(Backend own, Backend wanted) {
  if (own != wanted)
    throw Error(wanted == Backend::PTX
                    ? "a CUDA handle was asked for, but the device is "
                      "OpenCL's; test backend(), or run with 'tornado --ptx'"
                    : "an OpenCL handle was asked for, but the device is "
                      "CUDA's; test backend(), or run with 'tornado --opencl'");
}

/// A container is held by reference, and a span by value.
template <typename Array, Intent How>
struct Declared {
  using Element = std::conditional_t<How == Intent::Reads,
                                     const ElementOf<Array>, ElementOf<Array>>;
  static_assert(How == Intent::Reads || !std::is_const_v<Element>,
                "writes and updates need a buffer that is not const");

  NativeRange locate() const { return {bytesOf(array), How}; }

  Array array;
};

template <Intent How, typename Array>
auto declare(Array &&array) {
  using Plain = std::remove_cv_t<std::remove_reference_t<Array>>;
  static_assert(std::is_lvalue_reference_v<Array> ||
                    std::is_trivially_copyable_v<Plain>,
                "a temporary container would be gone too soon");
  return Declared<std::conditional_t<isSpan<Plain>, Plain, Array>, How>{
      std::forward<Array>(array)};
}

class NativeScope {
public:
  NativeScope(std::size_t count, NativeRange *ranges) : count(count) {
    if (const char *problem = tornado_begin_native(count, ranges, &handles))
      throw Error(problem);
  }
  ~NativeScope() { tornado_end_native(count); }
  NativeScope(const NativeScope &) = delete;
  NativeScope &operator=(const NativeScope &) = delete;

  NativeHandles handles;

private:
  std::size_t count;
};

} // namespace detail

/// What a native call does to a buffer. With `writes` it must write every byte,
/// and the old contents are not there.
template <typename Array>
auto reads(Array &&array) {
  return detail::declare<detail::Intent::Reads>(std::forward<Array>(array));
}
template <typename Array>
auto writes(Array &&array) {
  return detail::declare<detail::Intent::Writes>(std::forward<Array>(array));
}
template <typename Array>
auto updates(Array &&array) {
  return detail::declare<detail::Intent::Updates>(std::forward<Array>(array));
}

/// The device on which a native call runs. Each handle lasts as long as the
/// call, and one of the other back end throws Error.
class NativeContext {
public:
  explicit NativeContext(const detail::NativeHandles &handles)
      : handles(handles) {}

  Backend backend() const { return handles.backend; }

  /// The GPU's primary context, which is current during the call.
  CUctx_st *cudaContext() const {
    return as<CUctx_st>(Backend::PTX, handles.context);
  }
  CUstream_st *cudaStream() const {
    return as<CUstream_st>(Backend::PTX, handles.queue);
  }

  _cl_context *openclContext() const {
    return as<_cl_context>(Backend::OpenCL, handles.context);
  }
  _cl_device_id *openclDevice() const {
    return as<_cl_device_id>(Backend::OpenCL, handles.device);
  }
  _cl_command_queue *openclQueue() const {
    return as<_cl_command_queue>(Backend::OpenCL, handles.queue);
  }

private:
  template <typename Handle>
  Handle *as(Backend wanted, void *handle) const {
    detail::expectBackend(handles.backend, wanted);
    return static_cast<Handle *>(handle);
  }

  detail::NativeHandles handles;
};

/// Where a buffer lies on that device. An empty one has null handles.
template <typename T>
class DeviceArray {
public:
  DeviceArray(Backend backend, const detail::NativeRange &range)
      : backend(backend), range(range) {}

  std::size_t size() const { return range.bytes.size / sizeof(T); }

  /// A CUdeviceptr, and the same as a pointer.
  unsigned long long cudaAddress() const {
    detail::expectBackend(backend, Backend::PTX);
    return range.offset;
  }
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  T *cudaPointer() const { return reinterpret_cast<T *>(cudaAddress()); }

  /// Other arrays may lie in the same buffer.
  _cl_mem *openclBuffer() const {
    detail::expectBackend(backend, Backend::OpenCL);
    return static_cast<_cl_mem *>(range.buffer);
  }
  std::size_t openclByteOffset() const {
    detail::expectBackend(backend, Backend::OpenCL);
    return range.offset;
  }
  /// In elements. Throws Error if that is no whole number.
  std::size_t openclOffset() const {
    if (openclByteOffset() % sizeof(T))
      throw Error("the array does not start at a whole element of its buffer; "
                  "use openclByteOffset");
    return range.offset / sizeof(T);
  }

private:
  Backend backend;
  detail::NativeRange range;
};

namespace detail {

template <typename... Elements, typename Callable, std::size_t... Each>
decltype(auto) callNative(Callable &callable, NativeRange *ranges,
                          std::index_sequence<Each...>) {
  const NativeScope scope(sizeof...(Each), ranges);
  return callable(
      NativeContext(scope.handles),
      DeviceArray<Elements>(scope.handles.backend, ranges[Each])...);
}

} // namespace detail

/// Makes some buffers current on the device, and calls `callable` with a
/// NativeContext and a DeviceArray for each. What it queues on that stream or
/// queue runs in order with the loops, and it need not wait for that.
///
///     withDeviceData([&](NativeContext native, DeviceArray<float> x) {
///       cublasSetStream(handle, native.cudaStream());
///       cublasSscal(handle, x.size(), &factor, x.cudaPointer(), 1);
///     }, updates(numbers));
///
/// Throws Error if there is no device, or it has no room.
template <typename Callable, typename... Arrays, detail::Intent... How>
decltype(auto) withDeviceData(Callable &&callable,
                              const detail::Declared<Arrays, How> &...buffers) {
  std::array<detail::NativeRange, sizeof...(Arrays)> ranges{
      buffers.locate()...};
  return detail::callNative<typename detail::Declared<Arrays, How>::Element...>(
      callable, ranges.data(), std::index_sequence_for<Arrays...>());
}

/// While it exists, the thread's bare loops and native calls run on this CUDA
/// stream, after what is already there. A loop on the GPU's own memory then
/// returns without waiting, as a kernel's launch does.
class StreamScope {
public:
  explicit StreamScope(CUstream_st *stream) : other{true, stream} {
    tornado_swap_stream(&other);
  }
  ~StreamScope() { tornado_swap_stream(&other); }
  StreamScope(const StreamScope &) = delete;
  StreamScope &operator=(const StreamScope &) = delete;

private:
  detail::StreamChoice other;
};

} // namespace TORNADO_ABI_NAMESPACE
} // namespace tornado

#endif // TORNADO_NATIVE_H
