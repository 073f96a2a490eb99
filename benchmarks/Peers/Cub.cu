#include "CudaKernels.h"

#include <cub/device/device_histogram.cuh>
#include <cub/device/device_scan.cuh>

namespace tornado::bench {

cudaError_t cubHistogram(void *workspace, std::size_t &bytes, unsigned *bins,
                         const std::uint8_t *pixels, int n) {
  constexpr int binCount = 256;
  return cub::DeviceHistogram::HistogramEven(
      workspace, bytes, pixels, bins, /*num_levels=*/binCount + 1,
      /*lower_level=*/0, /*upper_level=*/binCount, n);
}

cudaError_t cubScan(void *workspace, std::size_t &bytes, std::uint32_t *out,
                    const std::uint32_t *a, int n) {
  return cub::DeviceScan::InclusiveSum(workspace, bytes, a, out, n);
}

} // namespace tornado::bench
