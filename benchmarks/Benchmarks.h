#ifndef TORNADO_BENCHMARKS_BENCHMARKS_H
#define TORNADO_BENCHMARKS_BENCHMARKS_H

#include "Trial.h"

#include <span>
#include <string_view>

namespace tornado::bench {

struct Benchmark {
  std::string_view name;
  /// What our time is compared with. Empty where the row makes no sense.
  std::string_view gpuPeer, cpuPeer;
  Timing (*run)(Trial &trial);
  /// Whether it is one of loops.h, by which speed is judged.
  bool isJudged = false;

  /// "host" for host-map, host-sum and so on.
  std::string_view family() const { return name.substr(0, name.find('-')); }

  std::string_view peerOn(const Target &target) const {
    return target.isCpu ? cpuPeer : gpuPeer;
  }

  bool matches(std::string_view filter) const {
    return filter == name || filter == family() ||
           (filter == "loops" && isJudged);
  }
};

std::span<const Benchmark> allBenchmarks();

} // namespace tornado::bench

#endif // TORNADO_BENCHMARKS_BENCHMARKS_H
