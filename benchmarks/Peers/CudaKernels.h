// Each launch is on the default stream, and takes arrays from cudaMalloc.

#ifndef TORNADO_BENCHMARKS_PEERS_CUDAKERNELS_H
#define TORNADO_BENCHMARKS_PEERS_CUDAKERNELS_H

#include <cstdint>

namespace tornado::bench {

void launchTriad(float *a, const float *b, const float *c, float s, int n);

/// One step of examples::diffuse. `size` is at least 3.
void launchHeatStep(float *next, const float *now, int size, float diffusivity);

/// The device's parts of Contender::upload, which adds to `*sum`, and of
/// Contender::download.
void launchWeightedSum(std::uint32_t *sum, const std::uint32_t *words, int n);
void launchWeightedFill(std::uint32_t *words, std::uint32_t seed, int n);

/// For cudaGetFuncBySymbol. The kernel takes `std::uint32_t *totals`,
/// `std::uint32_t term` and `int n`, and needs a thread for each total.
const void *addTermKernel();

} // namespace tornado::bench

#endif // TORNADO_BENCHMARKS_PEERS_CUDAKERNELS_H
