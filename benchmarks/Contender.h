// One way to run the benchmark loops: ours, or a peer's.

#ifndef TORNADO_BENCHMARKS_CONTENDER_H
#define TORNADO_BENCHMARKS_CONTENDER_H

#include "LoopTable.h"

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

namespace tornado::bench {

using Clock = std::chrono::steady_clock;

template <typename Work>
Milliseconds wallClock(const Work &work) {
  const auto start = Clock::now();
  work();
  return Clock::now() - start;
}

/// Differs from place to place, so that a misplaced word shows.
constexpr std::uint32_t weightOf(std::uint32_t index) { return 2 * index + 1; }

/// Serves one benchmark, and holds its arrays until destroyed. The defaults
/// suit code that works on host memory. Every member may throw.
class Contender {
public:
  virtual ~Contender() = default;

  LoopTable loops;

  /// Does what examples::diffuse does, from host memory to host memory.
  virtual void heat(std::vector<float> &now, std::vector<float> &next, int size,
                    int steps) = 0;

  /// Only a GPU's contenders have the next three. Each takes host memory, and
  /// returns the wall-clock time of the part that it is named after.
  ///
  /// Adds 0, 1, ... `launches` - 1 to each of `totals`, with a launch for each
  /// term. The time ends when the device is done, and has no copy in it. There
  /// are no more totals than one block has threads.
  virtual Milliseconds launch(Words & /*totals*/, int /*launches*/) {
    refuse();
  }
  /// The device computes the sum of `words[i] * weightOf(i)`.
  virtual Milliseconds upload(std::uint32_t & /*sum*/,
                              const Words & /*words*/) {
    refuse();
  }
  /// The device computes `words[i] = seed * weightOf(i)`.
  virtual Milliseconds download(Words & /*words*/, std::uint32_t /*seed*/) {
    refuse();
  }

  /// Only a GPU's peer has this: how long so many bytes take to reach the
  /// device from pinned memory.
  virtual Milliseconds pinnedCopy(std::size_t /*bytes*/) { refuse(); }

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

  /// Names the arrays of one of our loops that takes whole containers.
  template <typename... Arrays>
  void use(const Arrays &...arrays) {
    (input(arrays), ...);
  }

  /// Brings the outputs back to the host's arrays.
  virtual void fetchOutputs() {}

private:
  [[noreturn]] static void refuse() {
    throw std::logic_error("this benchmark needs a GPU");
  }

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
