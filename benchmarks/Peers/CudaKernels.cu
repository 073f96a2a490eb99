#include "CudaKernels.h"

namespace tornado::bench {

constexpr int rowsPerThread = 4;

/// A thread takes a short piece of a column, so that it reuses the cells above
/// and below from registers and has all its loads in flight together. Columns
/// count from the edge, which keeps a warp's accesses aligned.
static __global__ void heatStep(float *__restrict__ next,
                                const float *__restrict__ now, int size,
                                float diffusivity) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int top = 1 + blockIdx.y * rowsPerThread;
  if (x < 1 || x >= size - 1)
    return;
  float column[rowsPerThread + 2], sides[rowsPerThread];
#pragma unroll
  for (int row = 0; row < rowsPerThread + 2; ++row)
    column[row] = now[min(top + row - 1, size - 1) * size + x];
#pragma unroll
  for (int row = 0; row < rowsPerThread; ++row) {
    const int at = min(top + row, size - 1) * size + x;
    sides[row] = now[at - 1] + now[at + 1];
  }
#pragma unroll
  for (int row = 0; row < rowsPerThread; ++row) {
    const float centre = column[row + 1];
    const float around = column[row] + column[row + 2] + sides[row];
    if (top + row < size - 1)
      next[(top + row) * size + x] =
          centre + diffusivity * (around - 4 * centre);
  }
}

void launchHeatStep(float *next, const float *now, int size,
                    float diffusivity) {
  const dim3 blocks(piecesOf(size, blockSize),
                    piecesOf(size - 2, rowsPerThread));
  heatStep<<<blocks, blockSize>>>(next, now, size, diffusivity);
}

/// The next two kernels are outside the timed part.
static __global__ void weightedSum(std::uint32_t *sum,
                                   const std::uint32_t *words, int n) {
  std::uint32_t part = 0;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n;
       i += gridDim.x * blockDim.x)
    part += words[i] * (2U * i + 1);
  atomicAdd(sum, part);
}

void launchWeightedSum(std::uint32_t *sum, const std::uint32_t *words, int n) {
  constexpr int blocks = 1024;
  weightedSum<<<blocks, blockSize>>>(sum, words, n);
}

static __global__ void weightedFill(std::uint32_t *words, std::uint32_t seed,
                                    int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    words[i] = seed * (2U * i + 1);
}

void launchWeightedFill(std::uint32_t *words, std::uint32_t seed, int n) {
  weightedFill<<<piecesOf(n, blockSize), blockSize>>>(words, seed, n);
}

static __global__ void addTerm(std::uint32_t *totals, std::uint32_t term,
                               int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    totals[i] += term;
}

const void *addTermKernel() { return reinterpret_cast<const void *>(addTerm); }

} // namespace tornado::bench
