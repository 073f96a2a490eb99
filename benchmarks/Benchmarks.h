#ifndef TORNADO_BENCHMARKS_BENCHMARKS_H
#define TORNADO_BENCHMARKS_BENCHMARKS_H

#include "Trial.h"

#include <span>
#include <string_view>

namespace tornado::bench {

struct Benchmark {
  std::string_view name;
  /// What the CUDA module runs. On a CPU the peer is always OpenMP.
  std::string_view gpuPeer;
  Timing (*run)(Trial &trial);
};

std::span<const Benchmark> allBenchmarks();

} // namespace tornado::bench

#endif // TORNADO_BENCHMARKS_BENCHMARKS_H
