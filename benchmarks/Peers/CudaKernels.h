// Each launch is on the default stream, and takes arrays from cudaMalloc.

#ifndef TORNADO_BENCHMARKS_PEERS_CUDAKERNELS_H
#define TORNADO_BENCHMARKS_PEERS_CUDAKERNELS_H

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>

namespace tornado::bench {

constexpr int blockSize = 256;

inline int piecesOf(int count, int piece) { return (count - 1) / piece + 1; }

/// The arguments are those in loops.h. A body is four floats.
void launchTriad(float *a, const float *b, const float *c, float s, int n);
void launchBlur(std::uint8_t *out, const std::uint8_t *in, const float *filter,
                int rows, int cols, int width);
void launchNbody(float *pull, const float *body, int n);
void launchBlackScholes(float *call, const float *spot, const float *strike,
                        const float *years, float rate, float sigma, int n);

/// With no `workspace`, these two only set `bytes` to the size that it needs.
cudaError_t cubHistogram(void *workspace, std::size_t &bytes, unsigned *bins,
                         const std::uint8_t *pixels, int n);
cudaError_t cubScan(void *workspace, std::size_t &bytes, std::uint32_t *out,
                    const std::uint32_t *a, int n);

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
