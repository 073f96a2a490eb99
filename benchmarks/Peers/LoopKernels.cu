// The loops of loops.h for which no library has a routine. They keep the loops'
// arithmetic: no approximate intrinsic stands in for a division or a root.

#include "CudaKernels.h"

namespace tornado::bench {

/// Four elements to a thread. The last thread may have fewer.
static __global__ void triad(float *__restrict__ a, const float *__restrict__ b,
                             const float *__restrict__ c, float s, int n) {
  const int quad = blockIdx.x * blockDim.x + threadIdx.x;
  if (quad < n / 4) {
    const float4 x = reinterpret_cast<const float4 *>(b)[quad];
    const float4 y = reinterpret_cast<const float4 *>(c)[quad];
    reinterpret_cast<float4 *>(a)[quad] =
        make_float4(x.x + s * y.x, x.y + s * y.y, x.z + s * y.z, x.w + s * y.w);
  } else if (quad == n / 4) {
    for (int i = 4 * quad; i < n; ++i)
      a[i] = b[i] + s * c[i];
  }
}

void launchTriad(float *a, const float *b, const float *c, float s, int n) {
  triad<<<piecesOf(n, 4 * blockSize), blockSize>>>(a, b, c, s, n);
}

constexpr int tileCols = 32, threadRows = 8, pixelsPerThread = 8;
constexpr int tileRows = threadRows * pixelsPerThread;

/// A block keeps the filter, and its pixels with their border, in shared
/// memory. A thread slides a window of registers down a column, so that two
/// loads feed `pixelsPerThread` multiplications.
static __global__ void blur(std::uint8_t *__restrict__ out,
                            const std::uint8_t *__restrict__ in,
                            const float *__restrict__ filter, int rows,
                            int cols, int width) {
  extern __shared__ float weights[];
  float *tile = weights + width * width;
  const int pitch = tileCols + width - 1, height = tileRows + width - 1;
  const int left = blockIdx.x * tileCols, top = blockIdx.y * tileRows;
  for (int at = threadIdx.y * tileCols + threadIdx.x; at < width * width;
       at += threadRows * tileCols)
    weights[at] = filter[at];
  for (int y = threadIdx.y; y < height; y += threadRows) {
    const int row = min(max(top + y - width / 2, 0), rows - 1);
    for (int x = threadIdx.x; x < pitch; x += tileCols)
      tile[y * pitch + x] =
          in[row * cols + min(max(left + x - width / 2, 0), cols - 1)];
  }
  __syncthreads();

  const int x = threadIdx.x, y = threadIdx.y * pixelsPerThread;
  float sums[pixelsPerThread] = {};
  for (int v = 0; v < width; ++v) {
    const float *column = tile + y * pitch + x + v;
    float window[pixelsPerThread];
#pragma unroll
    for (int k = 1; k < pixelsPerThread; ++k)
      window[k] = column[(k - 1) * pitch];
#pragma unroll pixelsPerThread
    for (int u = 0; u < width; ++u) {
#pragma unroll
      for (int k = 1; k < pixelsPerThread; ++k)
        window[k - 1] = window[k];
      window[pixelsPerThread - 1] = column[(u + pixelsPerThread - 1) * pitch];
      const float weight = weights[u * width + v];
#pragma unroll
      for (int k = 0; k < pixelsPerThread; ++k)
        sums[k] += weight * window[k];
    }
  }
#pragma unroll
  for (int k = 0; k < pixelsPerThread; ++k)
    if (top + y + k < rows && left + x < cols)
      out[(top + y + k) * cols + left + x] =
          static_cast<std::uint8_t>(fminf(sums[k], 255));
}

void launchBlur(std::uint8_t *out, const std::uint8_t *in, const float *filter,
                int rows, int cols, int width) {
  const dim3 blocks(piecesOf(cols, tileCols), piecesOf(rows, tileRows));
  const dim3 threads(tileCols, threadRows);
  const int floats =
      width * width + (tileRows + width - 1) * (tileCols + width - 1);
  blur<<<blocks, threads, floats * sizeof(float)>>>(out, in, filter, rows, cols,
                                                    width);
}

/// The last tile is filled up with bodies that have no mass.
static __global__ void nbody(float4 *__restrict__ pull,
                             const float4 *__restrict__ body, int n) {
  __shared__ float4 tile[blockSize];
  const int thread = threadIdx.x, i = blockIdx.x * blockSize + thread;
  const float4 own = body[min(i, n - 1)], none = make_float4(0, 0, 0, 0);
  float4 sum = none;
  for (int first = 0; first < n; first += blockSize) {
    tile[thread] = first + thread < n ? body[first + thread] : none;
    __syncthreads();
#pragma unroll 8
    for (int j = 0; j < blockSize; ++j) {
      const float4 other = tile[j];
      const float dx = other.x - own.x, dy = other.y - own.y,
                  dz = other.z - own.z;
      const float inverse = 1 / sqrtf(dx * dx + dy * dy + dz * dz + 1e-3f);
      const float force = other.w * inverse * inverse * inverse;
      sum.x += force * dx;
      sum.y += force * dy;
      sum.z += force * dz;
    }
    __syncthreads();
  }
  if (i < n)
    pull[i] = sum;
}

void launchNbody(float *pull, const float *body, int n) {
  nbody<<<piecesOf(n, blockSize), blockSize>>>(
      reinterpret_cast<float4 *>(pull), reinterpret_cast<const float4 *>(body),
      n);
}

static __device__ float normal(float d) {
  return 0.5f * erfcf(-d * 0.70710678f);
}

static __device__ float price(float spot, float strike, float years, float rate,
                              float sigma) {
  const float spread = sigma * sqrtf(years);
  const float d =
      (logf(spot / strike) + (rate + 0.5f * sigma * sigma) * years) / spread;
  return spot * normal(d) - strike * expf(-rate * years) * normal(d - spread);
}

/// Four elements to a thread, as in triad.
static __global__ void blackScholes(float *__restrict__ call,
                                    const float *__restrict__ spot,
                                    const float *__restrict__ strike,
                                    const float *__restrict__ years, float rate,
                                    float sigma, int n) {
  const int quad = blockIdx.x * blockDim.x + threadIdx.x;
  if (quad < n / 4) {
    const float4 s = reinterpret_cast<const float4 *>(spot)[quad];
    const float4 k = reinterpret_cast<const float4 *>(strike)[quad];
    const float4 t = reinterpret_cast<const float4 *>(years)[quad];
    reinterpret_cast<float4 *>(call)[quad] = make_float4(
        price(s.x, k.x, t.x, rate, sigma), price(s.y, k.y, t.y, rate, sigma),
        price(s.z, k.z, t.z, rate, sigma), price(s.w, k.w, t.w, rate, sigma));
  } else if (quad == n / 4) {
    for (int i = 4 * quad; i < n; ++i)
      call[i] = price(spot[i], strike[i], years[i], rate, sigma);
  }
}

void launchBlackScholes(float *call, const float *spot, const float *strike,
                        const float *years, float rate, float sigma, int n) {
  blackScholes<<<piecesOf(n, 4 * blockSize), blockSize>>>(
      call, spot, strike, years, rate, sigma, n);
}

} // namespace tornado::bench
