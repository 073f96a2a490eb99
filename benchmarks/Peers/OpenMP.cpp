// The loops of loops.h and the heat example, with a pragma in place of the
// attribute.

#include "Contender.h"
#include "heat/Heat.h"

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

  void heat(std::vector<float> &now, std::vector<float> &next, int size,
            int steps) override {
    for (int step = 0; step < steps; ++step) {
#pragma omp parallel for
      for (int y = 1; y < size - 1; ++y)
        for (int x = 1; x < size - 1; ++x) {
          const int at = y * size + x;
          const float around =
              now[at - size] + now[at + size] + now[at - 1] + now[at + 1];
          next[at] = now[at] + examples::diffusivity * (around - 4 * now[at]);
        }
      now.swap(next);
    }
  }
};

} // namespace
} // namespace tornado::bench

using namespace tornado::bench;

Contender *tornado_bench_make_peer(const Target & /*target*/) {
  return new OpenMP;
}
