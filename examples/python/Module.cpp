// Binds the loops to Python.

#include "Loops.h"

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <tornado/Native.h>

namespace nb = nanobind;
using namespace nb::literals;
using examples::Resident;

template <typename T, typename... More>
using Array = nb::ndarray<T, nb::c_contig, More...>;
using Input = Array<const float>;
using HostInput = Array<const float, nb::device::cpu>;
using Stream = std::optional<std::uintptr_t>;

template <typename T, typename... More>
static std::span<T> elementsOf(const Array<T, More...> &array,
                               std::size_t count) {
  const int where = array.device_type();
  if (where != nb::device::cpu::value && where != nb::device::cuda::value &&
      where != nb::device::cuda_host::value &&
      where != nb::device::cuda_managed::value)
    throw nb::type_error("an array must be in the host's memory or CUDA's");
  if (array.size() != count)
    throw nb::value_error("x and y differ in size");
  return {array.data(), count};
}

static std::optional<tornado::StreamScope> enter(Stream stream) {
  if (!stream)
    return std::nullopt;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): that is how Python holds one.
  auto *handle = reinterpret_cast<CUstream_st *>(*stream);
  return std::optional<tornado::StreamScope>(std::in_place, handle);
}

static void saxpy(float a, const Input &x, const Array<float> &y,
                  Stream stream) {
  const auto scope = enter(stream);
  examples::saxpy(a, elementsOf(x, y.size()), elementsOf(y, y.size()));
}

static double dot(const Input &x, const Input &y, Stream stream) {
  const auto scope = enter(stream);
  return examples::dot(elementsOf(x, y.size()), elementsOf(y, y.size()));
}

static void construct(Resident *self, const HostInput &x, const HostInput &y) {
  new (self) Resident(elementsOf(x, y.size()), elementsOf(y, y.size()));
}

static Array<const float, nb::numpy> resultOf(Resident &self) {
  const std::span<const float> y = self.result();
  return {y.data(), {y.size()}};
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): the macro's.
NB_MODULE(tornado_example, module) {
  // A converted array would be a temporary, and take the results with it.
  module.def("saxpy", saxpy, "a"_a, "x"_a.noconvert(), "y"_a.noconvert(),
             "stream"_a = nb::none(),
             "y += a * x. On a CUDA stream, it does not wait.");
  module.def("dot", dot, "x"_a.noconvert(), "y"_a.noconvert(),
             "stream"_a = nb::none(), "The sum of x * y.");
  nb::class_<Resident>(module, "Resident",
                       "Flat copies of x and y, which stay on the device.")
      .def("__init__", construct, "x"_a, "y"_a)
      .def("saxpy", &Resident::saxpy, "a"_a, "y += a * x.")
      .def("y", resultOf, nb::rv_policy::copy, "Copies y into a new array.");
}
