// A prefix sum, written as a user first writes it.

#include "OurTimer.h"

namespace tornado::bench {

static void scan(std::uint32_t *out, const std::uint32_t *a, int n) {
  std::uint32_t sum = 0;
  [[tornado::parallel]] for (int i = 0; i < n; ++i) {
    sum += a[i];
    out[i] = sum;
  }
}

decltype(LoopTable::scan) timedScan(const OurTimer &timer) {
  return timer.timed<scan>();
}

} // namespace tornado::bench
