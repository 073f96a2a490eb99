// How the bits of an element are shown, and when two differ only by rounding.

#ifndef TORNADO_RUNTIME_VERIFY_FORMAT_H
#define TORNADO_RUNTIME_VERIFY_FORMAT_H

#include <cstdint>
#include <string>

namespace tornado {

struct Format {
  std::uint64_t width;
  bool isFloat;

  /// For floating-point formats.
  double valueOf(std::uint64_t bits) const;

  /// `terms` is how many values may have been summed in another order. A value
  /// may be small because large ones, of size `scale`, cancelled.
  bool agree(std::uint64_t first, std::uint64_t second, std::int64_t terms,
             double scale) const;

  /// The end of a sentence that names the element.
  std::string contrast(std::uint64_t onDevice, std::uint64_t onHost) const;

private:
  std::string text(std::uint64_t bits) const;
  double tolerance(std::int64_t terms) const;
};

} // namespace tornado

#endif // TORNADO_RUNTIME_VERIFY_FORMAT_H
