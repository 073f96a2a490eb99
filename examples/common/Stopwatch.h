#ifndef TORNADO_EXAMPLES_COMMON_STOPWATCH_H
#define TORNADO_EXAMPLES_COMMON_STOPWATCH_H

#include <chrono>

namespace examples {

template <typename Work>
double millisecondsOf(const Work &work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  const auto stop = std::chrono::steady_clock::now();
  return std::chrono::duration<double, std::milli>(stop - start).count();
}

} // namespace examples

#endif // TORNADO_EXAMPLES_COMMON_STOPWATCH_H
