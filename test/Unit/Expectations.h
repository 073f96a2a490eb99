#ifndef TORNADO_TEST_UNIT_EXPECTATIONS_H
#define TORNADO_TEST_UNIT_EXPECTATIONS_H

#include "Support/Failure.h"
#include "Support/Range.h"

#include <gtest/gtest.h>

#include <random>

namespace tornado {

inline std::ostream &operator<<(std::ostream &stream, Range range) {
  return stream << '[' << range.begin << ", " << range.end << ')';
}

/// Whether `action` throws an `Exception` whose message holds `words`.
template <typename Exception, typename Action>
testing::AssertionResult throws(std::string_view words, Action action) {
  try {
    action();
  } catch (const Exception &error) {
    if (std::string_view(error.what()).find(words) != std::string_view::npos)
      return testing::AssertionSuccess();
    return testing::AssertionFailure() << "it threw: " << error.what();
  }
  return testing::AssertionFailure() << "it threw nothing";
}

/// The same numbers on every run, so that a failure can be repeated.
class Random {
public:
  /// Both ends are included.
  std::int64_t between(std::int64_t low, std::int64_t high) {
    return std::uniform_int_distribution<std::int64_t>(low, high)(engine);
  }

private:
  // NOLINTNEXTLINE(bugprone-random-generator-seed)
  std::mt19937_64 engine{1};
};

} // namespace tornado

#endif // TORNADO_TEST_UNIT_EXPECTATIONS_H
