// The data, the check and the timing of an everyday loop. peers.py makes the
// same data and the same samples.

#ifndef TORNADO_BENCHMARKS_EVERYDAY_TRIAL_H
#define TORNADO_BENCHMARKS_EVERYDAY_TRIAL_H

#include <algorithm>
#include <chrono>
#include <span>
#include <string>
#include <vector>

namespace everyday {

/// Sixteen bits that look random.
constexpr unsigned mix(std::size_t index, unsigned salt) {
  const unsigned bits =
      static_cast<unsigned>(index) * 0x2C1B3C6DU + salt * 0x297A2D39U;
  return (bits ^ bits >> 15) * 0x2C1B3C6DU >> 8 & 0xFFFF;
}

/// Values from `shift * scale` up to `(shift + 1) * scale`.
template <typename T>
std::vector<T> noise(std::size_t count, unsigned salt, float scale = 1,
                     float shift = -0.5F);

/// Compressed rows, of which a few hold most of the entries.
struct SkewedGraph {
  /// Row r has `least + rows / (fall * (r + 1))` entries.
  SkewedGraph(int rows, int least, int fall);

  std::vector<int> start, column;
};

/// One loop at one size.
class Trial {
public:
  enum class Purpose {
    /// Write samples of the results into the folder.
    Save,
    /// Compare the results with those samples, and then time the loop.
    Measure,
  };

  /// `stem` is the path of the samples, but for a number at its end.
  Trial(int side, Purpose purpose, std::string stem)
      : side(side), square(std::size_t{1} * side * side), big(8 * square),
        purpose(purpose), stem(std::move(stem)) {}

  /// The `results` are those of the first call. Throws if they are wrong.
  template <typename Loop, typename... Results>
  void run(const Loop &loop, const Results &...results) {
    loop();
    (record(results.data(), results.size()), ...);
    if (purpose == Purpose::Measure)
      milliseconds = bestTime(loop);
  }

  const int side;
  const std::size_t square, big;
  double milliseconds = 0;

private:
  /// The first call makes the data resident. Reading the clock waits for the
  /// device, and moves no data.
  template <typename Loop>
  static double bestTime(const Loop &loop) {
    const auto timeOf = [&](int calls) {
      const auto start = std::chrono::steady_clock::now();
      for (int call = 0; call < calls; ++call)
        loop();
      const std::chrono::duration<double, std::milli> elapsed =
          std::chrono::steady_clock::now() - start;
      return elapsed.count() / calls;
    };
    loop();
    double best = timeOf(1);
    const int calls = best < 5 ? 10 : 1, rounds = best < 200 ? 3 : 0;
    for (int round = 0; round < rounds; ++round)
      best = std::min(best, timeOf(calls));
    return best;
  }

  template <typename T>
  void record(const T *result, std::size_t count);
  void recordSample(const std::vector<double> &sample, bool isExact);

  Purpose purpose;
  std::string stem;
  int recorded = 0;
};

struct Case {
  std::string_view name;
  void (*run)(Trial &trial);
};

/// Those of loops.h, and those of fields.h.
std::span<const Case> usualCases();
std::span<const Case> fieldCases();

} // namespace everyday

#endif // TORNADO_BENCHMARKS_EVERYDAY_TRIAL_H
