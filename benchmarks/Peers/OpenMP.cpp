// The loops of loops.h, with a pragma in place of the attribute.

#include "Contender.h"

namespace tornado::bench {
namespace {

class OpenMP final : public Contender {
public:
  void triad(float *a, const float *b, const float *c, float s,
             int n) override {
#pragma omp parallel for
    for (int i = 0; i < n; ++i)
      a[i] = b[i] + s * c[i];
  }

  void dot(float *result, const float *a, const float *b, int n) override {
    float sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int i = 0; i < n; ++i)
      sum += a[i] * b[i];
    *result = sum;
  }
};

} // namespace
} // namespace tornado::bench

using namespace tornado::bench;

Contender *tornado_bench_make_peer(const Target & /*target*/) {
  return new OpenMP;
}
