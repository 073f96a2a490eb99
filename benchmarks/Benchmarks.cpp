#include "Benchmarks.h"
#include "Rows/Rows.h"

#include <array>

namespace tornado::bench {

template <HostLoop loop>
static constexpr Benchmark hostRow(std::string_view name) {
  constexpr std::string_view peer = "clang++ -O2";
  return {name, peer, peer, [](Trial &trial) { return host(trial, loop); }};
}

std::span<const Benchmark> allBenchmarks() {
  constexpr std::string_view firstTenth = "its first tenth";
  constexpr std::string_view without = "the plan without the option";
  static constexpr std::array benchmarks{
      Benchmark{"triad", "CUDA float4", "OpenMP", triad},
      Benchmark{"dot", "cuBLAS Sdot", "OpenMP", dot},
      Benchmark{"heat", "CUDA with cudaMemcpy", "OpenMP", heat},
      Benchmark{"launch", "cuLaunchKernel", {}, launch},
      Benchmark{"upload", "pageable cudaMemcpy", {}, upload},
      Benchmark{"download", "pageable cudaMemcpy", {}, download},
      Benchmark{"flatness", firstTenth, firstTenth, flatness},
      Benchmark{"plan-graph", without, {}, planGraph},
      Benchmark{"plan-streams",
                without,
                {},
                [](Trial &trial) { return planStreams(trial, 1000); }},
      Benchmark{"plan-copies",
                without,
                {},
                [](Trial &trial) { return planStreams(trial, 1); }},
      Benchmark{"plan-staged", without, {}, planStaged},
      Benchmark{"plan-batch", "pinned cudaMemcpy", {}, planBatch},
      hostRow<HostLoop::Map>("host-map"),
      hostRow<HostLoop::Sum>("host-sum"),
      hostRow<HostLoop::Stencil>("host-stencil"),
      hostRow<HostLoop::Gather>("host-gather"),
      hostRow<HostLoop::Histogram>("host-histogram"),
      hostRow<HostLoop::Chase>("host-chase"),
      hostRow<HostLoop::Libm>("host-libm"),
      hostRow<HostLoop::Call>("host-call"),
  };
  return benchmarks;
}

} // namespace tornado::bench
