#include "Verify/Format.h"

#include "Support/Failure.h"
#include "Support/Options.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <iomanip>

namespace tornado {

double Format::valueOf(std::uint64_t bits) const {
  if (width == sizeof(double))
    return std::bit_cast<double>(bits);
  if (width == sizeof(float))
    return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  const int exponent = bits >> 10 & 31, fraction = bits & 1023;
  const double size = exponent == 31 ? (fraction ? NAN : INFINITY)
                      : exponent ? std::ldexp(fraction + 1024, exponent - 25)
                                 : std::ldexp(fraction, -24);
  return bits >> 15 ? -size : size;
}

/// The compiled loop does not say whether an integer has a sign.
std::string Format::text(std::uint64_t bits) const {
  if (isFloat)
    return concat(std::setprecision(width == sizeof(double) ? 17 : 9),
                  valueOf(bits));
  const std::uint64_t spare = 64 - 8 * width;
  const auto number = static_cast<std::int64_t>(bits << spare) >> spare;
  return number < 0 ? concat(number, " (or ", bits, ", unsigned)")
                    : concat(number);
}

double Format::tolerance(std::int64_t terms) const {
  constexpr double widest = 1e-2;
  const double usual = width == 8 ? 1e-9 : width == 4 ? 1e-4 : widest;
  const double rounding = width == 8 ? 0x1p-53 : 0x1p-24;
  return Options::get().tolerance.value_or(
      std::clamp(static_cast<double>(terms) * rounding, usual, widest));
}

bool Format::agree(std::uint64_t first, std::uint64_t second,
                   std::int64_t terms, double scale) const {
  if (first == second || !isFloat)
    return first == second;
  const double a = valueOf(first), b = valueOf(second);
  if (!std::isfinite(a) || !std::isfinite(b))
    return std::isnan(a) && std::isnan(b);
  return std::abs(a - b) <=
         tolerance(terms) * std::max({std::abs(a), std::abs(b), scale});
}

std::string Format::contrast(std::uint64_t onDevice,
                             std::uint64_t onHost) const {
  return concat(" is ", text(onDevice), " on the device but ", text(onHost),
                " in the sequential loop");
}

} // namespace tornado
