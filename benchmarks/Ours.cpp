// The annotated loops. Their callers are not built by tornado-cc, so all data
// starts on the host at each call, and is back there when it returns.

#include "Contenders.h"
#include "Opaque.h"
#include "OurTimer.h"
#include "TinyLoop.h"
#include "heat/Heat.h"
#include "loops.h"
#include "respellings.h"

namespace tornado::bench {
namespace {

void dot(float *sum, const float *a, const float *b, int n) {
  *sum = loops::dot(a, b, n);
}

void cgUpdate(float *norm, float *x, float *r, const float *p, const float *q,
              float alpha, int n) {
  *norm = loops::cgUpdate(x, r, p, q, alpha, n);
}

LoopTable timedLoops(const OurTimer &timer) {
  return {.triad = timer.timed<loops::triad>(),
          .dot = timer.timed<dot>(),
          .histogram = timer.timed<loops::histogram>(),
          .transpose = timer.timed<loops::transpose>(),
          .jacobi = timer.timed<loops::jacobi>(),
          .blur = timer.timed<loops::blur>(),
          .gemv = timer.timed<loops::gemv>(),
          .sgemm = timer.timed<loops::sgemm>(),
          .softmax = timer.timed<loops::softmax>(),
          .spmv = timer.timed<loops::spmv>(),
          .nbody = timer.timed<loops::nbody>(),
          .blackScholes = timer.timed<loops::blackScholes>(),
          .cgUpdate = timer.timed<cgUpdate>(),
          .scan = timedScan(timer),
          .respelled = {.sgemm = timer.timed<respellings::sgemm>(),
                        .sgemmTransposed =
                            timer.timed<respellings::sgemmTransposed>(),
                        .gemv = timer.timed<respellings::gemv>(),
                        .transpose = timer.timed<respellings::transpose>(),
                        .jacobi = timer.timed<respellings::jacobi>(),
                        .softmax = timer.timed<respellings::softmax>(),
                        .histogram = timer.timed<respellings::histogram>()}};
}

class Ours final : public Contender {
public:
  explicit Ours(const Target &target) : timer(target) {
    loops = timedLoops(timer);
  }

  void heat(std::vector<float> &now, std::vector<float> &next, int size,
            int steps) override {
    examples::diffuse(now, next, size, steps);
  }

  Milliseconds launch(Words &totals, int launches) override {
    return launchTinyLoops(totals, launches, /*early=*/0).last.elapsed;
  }

  /// The time includes the reduction, which is too brief to matter.
  Milliseconds upload(std::uint32_t &result, const Words &words) override {
    const int n = words.size();
    const auto start = Clock::now();
    std::uint32_t sum = 0;
    [[tornado::parallel]] for (int i = 0; i < n; ++i)
      sum += words[i] * weightOf(i);
    result = sum;
    return Clock::now() - start;
  }

  Milliseconds download(Words &words, std::uint32_t seed) override {
    const int n = words.size();
    [[tornado::parallel]] for (int i = 0; i < n; ++i)
      words[i] = seed * weightOf(i);
    // Reading the clock waits for the loop, and copies nothing.
    const auto start = Clock::now();
    handToUnknownCode(words.data());
    return Clock::now() - start;
  }

private:
  void *place(void *host, std::size_t size, bool /*isOutput*/) override {
    timer.keepResident({static_cast<const std::byte *>(host), size});
    return host;
  }

  OurTimer timer;
};

} // namespace

std::unique_ptr<Contender> makeOurs(const Target &target) {
  return std::make_unique<Ours>(target);
}

} // namespace tornado::bench
