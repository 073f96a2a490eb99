// Checks the sizes that users give: of memory, and of grids.

#include "Support/Failure.h"
#include "tornado/ExecutionPlan.h"

#include <charconv>
#include <cmath>

namespace tornado {

/// Zero if it is no unit.
static std::uint64_t bytesIn(std::string unit) {
  for (char &letter : unit)
    letter = letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
  if (unit.empty() || unit == "b")
    return 1;
  std::uint64_t decimal = 1, binary = 1;
  for (const std::string prefix : {"k", "m", "g", "t"}) {
    decimal *= 1000;
    binary *= 1024;
    if (unit == prefix + "b")
      return decimal;
    if (unit == prefix + "ib")
      return binary;
  }
  return 0;
}

std::uint64_t ByteSize::bytes() const {
  auto trimmed = [](std::string_view part) {
    part.remove_prefix(std::min(part.find_first_not_of(' '), part.size()));
    return part.substr(0, part.find_last_not_of(' ') + 1);
  };
  const std::string_view all = trimmed(text);
  double number = 0;
  const char *rest = std::from_chars(all.data(), all.data() + all.size(),
                                     number, std::chars_format::fixed)
                         .ptr;
  const double size = std::round(
      number * bytesIn(std::string(trimmed(all.substr(rest - all.data())))));
  if (std::isnan(size) || size < 1 || size > 0x1p64)
    throw Error(
        concat("'", text,
               "' is not a size; use a positive number of bytes, or a "
               "number with one of B, kB, MB, GB, TB, KiB, MiB, GiB, TiB"));
  return static_cast<std::uint64_t>(std::min(size, 0x1p62));
}

static WorkerGrid::Sizes checkSizes(const char *what, std::int64_t x,
                                    std::int64_t y, std::int64_t z) {
  if (x < 1 || y < 1 || z < 1)
    throw Error(concat("a grid's ", what, " work size is [", x, ", ", y, ", ",
                       z, "]; use positive numbers"));
  return {static_cast<std::uint64_t>(x), static_cast<std::uint64_t>(y),
          static_cast<std::uint64_t>(z)};
}

WorkerGrid::WorkerGrid(unsigned dimensions, std::int64_t x, std::int64_t y,
                       std::int64_t z)
    : dimensions(dimensions), global(checkSizes("global", x, y, z)) {}

void WorkerGrid::setLocalWork(std::int64_t x, std::int64_t y, std::int64_t z) {
  const Sizes sizes = checkSizes("local", x, y, z);
  for (unsigned axis = dimensions; axis < sizes.size(); ++axis)
    if (sizes[axis] != 1)
      throw Error(concat("the local work size is [", x, ", ", y, ", ", z,
                         "] for a grid of ", dimensions,
                         "D; use 1 on the axes that it lacks"));
  local = sizes;
}

} // namespace tornado
