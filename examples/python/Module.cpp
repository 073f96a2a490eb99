// Binds the loops to Python.

#include "Loops.h"

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/variant.h>
#include <tornado/Native.h>

#include <memory>
#include <thread>

namespace nb = nanobind;
using namespace nb::literals;

namespace {

template <typename T, typename... More>
using Array = nb::ndarray<T, nb::c_contig, More...>;

/// Data on a device belongs to one thread, and Python hands objects to any.
class Resident {
public:
  explicit Resident(const Array<const float, nb::device::cpu> &first)
      : held(std::make_unique<examples::ResidentNumbers>(
            std::span(first.data(), first.size()))) {}
  ~Resident() {
    // The owner may still write the device's copy back.
    if (std::this_thread::get_id() != owner)
      std::ignore = held.release();
  }
  Resident(const Resident &) = delete;
  Resident &operator=(const Resident &) = delete;

  examples::ResidentNumbers &numbers() const {
    if (std::this_thread::get_id() != owner)
      throw std::runtime_error("a Resident belongs to the thread that made it");
    return *held;
  }

  nb::object toNumpy() const {
    nb::object result = nb::module_::import_("numpy").attr("empty")(
        numbers().elements().size(), "float32");
    numbers().copyTo(nb::cast<Array<float>>(result).data());
    return result;
  }

private:
  std::unique_ptr<examples::ResidentNumbers> held;
  std::thread::id owner = std::this_thread::get_id();
};

template <typename T>
using Operand = std::variant<Array<T>, Resident *>;
using Stream = std::optional<std::uintptr_t>;

template <typename T>
std::span<T> elementsOf(const Operand<T> &operand) {
  if (const auto *resident = std::get_if<Resident *>(&operand))
    return (*resident)->numbers().elements();
  const auto &array = std::get<Array<T>>(operand);
  const int where = array.device_type();
  if (where != nb::device::cpu::value && where != nb::device::cuda::value &&
      where != nb::device::cuda_host::value &&
      where != nb::device::cuda_managed::value)
    throw nb::type_error("an array must be in the host's memory or CUDA's");
  return {array.data(), array.size()};
}

template <typename T, typename Loop>
auto run(const Operand<const float> &x, const Operand<T> &y, Stream stream,
         const Loop &loop) {
  const auto first = elementsOf(x);
  const auto second = elementsOf(y);
  if (first.size() != second.size())
    throw nb::value_error("x and y differ in size");
  std::optional<tornado::StreamScope> scope;
  if (stream)
    // NOLINTNEXTLINE(performance-no-int-to-ptr): that is how Python holds one.
    scope.emplace(reinterpret_cast<CUstream_st *>(*stream));
  return loop(first, second);
}

} // namespace

// NOLINTNEXTLINE(performance-unnecessary-value-param): the macro's.
NB_MODULE(tornado_example, module) {
  nb::class_<Resident>(module, "Resident",
                       "A flat copy of an array, which stays on the device.")
      .def(nb::init<const Array<const float, nb::device::cpu> &>())
      .def("numpy", &Resident::toNumpy, "Copies it into a new array.");

  // A converted array would be a temporary, and take the results with it.
  module.def(
      "saxpy",
      [](float a, const Operand<const float> &x, const Operand<float> &y,
         Stream stream) {
        run(x, y, stream, [a](auto first, auto second) {
          examples::saxpy(a, first, second);
        });
      },
      "a"_a, "x"_a.noconvert(), "y"_a.noconvert(), "stream"_a = nb::none(),
      "y += a * x. On a CUDA stream, it does not wait.");
  module.def(
      "dot",
      [](const Operand<const float> &x, const Operand<const float> &y,
         Stream stream) { return run(x, y, stream, examples::dot); },
      "x"_a.noconvert(), "y"_a.noconvert(), "stream"_a = nb::none(),
      "The sum of x * y.");
}
