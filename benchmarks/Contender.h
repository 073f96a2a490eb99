// One way to run the benchmark loops: ours, or a peer's.

#ifndef TORNADO_BENCHMARKS_CONTENDER_H
#define TORNADO_BENCHMARKS_CONTENDER_H

#include <chrono>
#include <cstddef>
#include <functional>
#include <string>
#include <vector>

namespace tornado::bench {

using Milliseconds = std::chrono::duration<double, std::milli>;

/// Serves one benchmark, and holds its arrays until destroyed. The defaults
/// suit code that works on host memory. Every member may throw.
class Contender {
public:
  virtual ~Contender() = default;

  /// The loops of loops.h. Arrays come from `input` and `output`, and so does
  /// the place for a returned value, so that it can stay on a device.
  virtual void triad(float *a, const float *b, const float *c, float s,
                     int n) = 0;
  virtual void dot(float *sum, const float *a, const float *b, int n) = 0;

  /// The contender's copy of an array, which is made at the first call.
  template <typename T>
  const T *input(const std::vector<T> &array) {
    return static_cast<const T *>(place(const_cast<T *>(array.data()),
                                        array.size() * sizeof(T),
                                        /*isOutput=*/false));
  }
  template <typename T>
  T *output(std::vector<T> &array) {
    return static_cast<T *>(
        place(array.data(), array.size() * sizeof(T), /*isOutput=*/true));
  }

  /// Brings the outputs back to the host's arrays.
  virtual void fetchOutputs() {}

  /// How long the loops that `run` starts take.
  virtual Milliseconds time(const std::function<void()> &run) {
    const auto start = std::chrono::steady_clock::now();
    run();
    return std::chrono::steady_clock::now() - start;
  }

private:
  virtual void *place(void *host, std::size_t /*size*/, bool /*isOutput*/) {
    return host;
  }
};

/// The device that our loops run on, for a peer to find the same one.
struct Target {
  std::string name;
  /// Its position among the devices of its back end that have this name.
  int namesake = 0;
  bool isCpu = false;
};

} // namespace tornado::bench

/// What each peer module exports. The caller owns the result. Throws when the
/// peer cannot run on the target.
extern "C" tornado::bench::Contender *
tornado_bench_make_peer(const tornado::bench::Target &target);

#endif // TORNADO_BENCHMARKS_CONTENDER_H
