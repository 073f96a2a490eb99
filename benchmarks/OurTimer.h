// Times annotated loops. Only for files that tornado-cc builds.

#ifndef TORNADO_BENCHMARKS_OURTIMER_H
#define TORNADO_BENCHMARKS_OURTIMER_H

#include "Contender.h"
#include "tornado/DataRegion.h"
#include "tornado/Error.h"
#include "tornado/Profiler.h"

#include <array>
#include <span>

namespace tornado::bench {

class OurTimer {
public:
  using Array = std::span<const std::byte>;

  explicit OurTimer(const Target &target) : isCpu(target.isCpu) {}

  /// The array will stay on the device from one run to the next.
  void keepResident(Array array) {
    for (Array &slot : arrays)
      if (slot.empty() || slot.data() == array.data()) {
        slot = array;
        return;
      }
    throw Error("the loop has too many arrays");
  }

  /// An entry for a LoopTable. A GPU's clock leaves out the first run's copies,
  /// and what the host does before a launch.
  template <auto loop>
  auto timed() const {
    return [this](int runs, auto &&...arguments) {
      Times times(runs);
      // KernelTimer's members are unknown code.
      const auto &[a, b, c, d, e] = arrays;
      const DataRegion stay(a, b, c, d, e);
      for (Milliseconds &time : times) {
        const KernelTimer kernels;
        const auto start = Clock::now();
        loop(arguments...);
        const Milliseconds elapsed = Clock::now() - start;
        if (kernels.elapsed.count() == 0)
          throw Error("the loop ran on the host, not on the device");
        time = isCpu ? elapsed : Milliseconds(kernels.elapsed);
      }
      return times;
    };
  }

private:
  bool isCpu;
  std::array<Array, 5> arrays;
};

decltype(LoopTable::scan) timedScan(const OurTimer &timer);

} // namespace tornado::bench

#endif // TORNADO_BENCHMARKS_OURTIMER_H
