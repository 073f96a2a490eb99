#include "Benchmarks.h"
#include "Rows/Rows.h"

#include <array>

namespace tornado::bench {

template <HostLoop loop>
static constexpr Benchmark hostRow(std::string_view name) {
  constexpr std::string_view peer = "clang++ -O2";
  return {name, peer, peer, [](Trial &trial) { return host(trial, loop); }};
}

/// `row`, with all its arguments but the first.
template <auto row, auto... arguments>
static Timing with(Trial &trial) {
  return row(trial, arguments...);
}

static constexpr Benchmark judged(std::string_view name,
                                  std::string_view gpuPeer,
                                  Timing (*run)(Trial &)) {
  return {name, gpuPeer, "OpenMP", run, /*isJudged=*/true};
}

static constexpr Benchmark respelled(std::string_view name,
                                     Timing (*run)(Trial &)) {
  constexpr std::string_view peer = "the original spelling";
  return {name, peer, peer, run};
}

std::span<const Benchmark> allBenchmarks() {
  using enum Spelling;
  constexpr std::string_view tiled = "CUDA with a shared-memory tile";
  constexpr std::string_view firstTenth = "its first tenth";
  constexpr std::string_view without = "the plan without the option";
  static constexpr std::array benchmarks{
      judged("triad", "CUDA float4", triad),
      judged("dot", "cuBLAS Sdot", dot),
      judged("histogram", "CUB DeviceHistogram", with<histogram, Original>),
      judged("transpose", "cuBLAS Sgeam", with<transpose, Original>),
      judged("jacobi", "a device-to-device copy", with<jacobi, Original>),
      judged("blur", tiled, blur),
      judged("gemv", "cuBLAS Sgemv", with<gemv, Original>),
      judged("sgemm", "cuBLAS Sgemm", with<sgemm, 4096, 1024, Original>),
      judged("sgemm-4001", "cuBLAS Sgemm", with<sgemm, 4001, 1001, Original>),
      judged("softmax", "torch.compile", with<softmax, Original>),
      judged("spmv", "cuSPARSE SpMV", spmv),
      judged("nbody", tiled, nbody),
      judged("blackScholes", "CUDA float4", blackScholes),
      judged("cgUpdate", "cuBLAS Saxpy, Saxpy, Sdot", cgUpdate),
      Benchmark{"scan", "CUB DeviceScan", "the sequential loop", scan},
      respelled("respelled-sgemm", with<sgemm, 4096, 1024, Respelled>),
      respelled("respelled-sgemm-bt", with<sgemm, 4096, 1024, Transposed>),
      respelled("respelled-gemv", with<gemv, Respelled>),
      respelled("respelled-transpose", with<transpose, Respelled>),
      respelled("respelled-jacobi", with<jacobi, Respelled>),
      respelled("respelled-softmax", with<softmax, Respelled>),
      respelled("respelled-histogram", with<histogram, Respelled>),
      Benchmark{"heat", "CUDA with cudaMemcpy", "OpenMP", heat},
      Benchmark{"launch", "cuLaunchKernel", {}, launch},
      Benchmark{"upload", "pageable cudaMemcpy", {}, upload},
      Benchmark{"download", "pageable cudaMemcpy", {}, download},
      Benchmark{"flatness", firstTenth, firstTenth, flatness},
      Benchmark{"plan-graph", without, {}, planGraph},
      Benchmark{"plan-streams", without, {}, with<planStreams, 1000>},
      Benchmark{"plan-copies", without, {}, with<planStreams, 1>},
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
