#include "CudaKernels.h"

namespace tornado::bench {

constexpr int blockSize = 256;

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
  const int blocks = (n - 1) / (4 * blockSize) + 1;
  triad<<<blocks, blockSize>>>(a, b, c, s, n);
}

} // namespace tornado::bench
