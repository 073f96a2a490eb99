// The single loops that a contender can time.
//
// To add one: give it an entry here, fill that in Ours.cpp and Peers/, and give
// it a function in Rows/ and a row in Benchmarks.cpp.

#ifndef TORNADO_BENCHMARKS_LOOPTABLE_H
#define TORNADO_BENCHMARKS_LOOPTABLE_H

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

// Only for the type Body: no file calls these loops unless tornado-cc builds
// it.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wattributes"
#include "loops.h"
#pragma GCC diagnostic pop

namespace tornado::bench {

using Milliseconds = std::chrono::duration<double, std::milli>;
using Times = std::vector<Milliseconds>;
using Bytes = std::vector<std::uint8_t>;
using Words = std::vector<std::uint32_t>;
using Floats = std::vector<float>;

/// Runs a loop `runs` times on resident data, and returns the time of each run.
/// The repetition is inside because our data leaves the device on a return to
/// code that tornado-cc did not build.
template <typename... Arguments>
using TimedLoop = std::function<Times(int runs, Arguments...)>;

/// The arguments are those in loops.h. Arrays come from Contender::input and
/// Contender::output. So does the place for a returned value, which comes
/// first, so that the value can stay on a device.
struct LoopTable {
  using In = const float *;
  using Out = float *;
  using Size = std::size_t;

  TimedLoop<Out, In, In, float, int> triad;
  TimedLoop<Out, In, In, int> dot;
  TimedLoop<unsigned *, const std::uint8_t *, int> histogram;
  TimedLoop<Out, In, int, int> transpose;
  TimedLoop<Out, In, int> jacobi;
  TimedLoop<std::uint8_t *, const std::uint8_t *, In, int, int, int> blur;
  TimedLoop<Out, In, In, int, int> gemv;
  TimedLoop<Out, In, In, int, int, int> sgemm;
  /// Empty for a GPU's peer; see Torch.h.
  TimedLoop<Out, In, int, int> softmax;
  TimedLoop<Out, const int *, const int *, In, In, int> spmv;
  TimedLoop<loops::Body *, const loops::Body *, int> nbody;
  TimedLoop<Out, In, In, In, float, float, int> blackScholes;
  TimedLoop<Out, Out, Out, In, In, float, int> cgUpdate;
  /// The inclusive prefix sums of the second array.
  TimedLoop<std::uint32_t *, const std::uint32_t *, int> scan;

  /// Those of respellings.h, which no peer has.
  struct {
    TimedLoop<Out, In, In, int, int, int> sgemm;
    TimedLoop<Out, In, In, Size, Size, Size> sgemmTransposed;
    TimedLoop<Floats &, const Floats &, const Floats &> gemv;
    TimedLoop<Out, In, int, int> transpose;
    TimedLoop<Floats &, const Floats &, Size> jacobi;
    TimedLoop<Floats &, const Floats &, Size, Size> softmax;
    TimedLoop<Words &, const Bytes &> histogram;
  } respelled;
};

} // namespace tornado::bench

#endif // TORNADO_BENCHMARKS_LOOPTABLE_H
