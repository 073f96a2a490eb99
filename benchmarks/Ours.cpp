// The annotated loops. Their callers are not built by tornado-cc, so all data
// starts on the host at each call, and is back there when it returns.

#include "Bytecode/Interpreter.h"
#include "Contenders.h"
#include "Opaque.h"
#include "TinyLoop.h"
#include "heat/Heat.h"
#include "loops.h"

namespace tornado::bench {
namespace {

class Ours final : public Contender {
public:
  explicit Ours(const Target &target) : isCpu(target.isCpu) {}

  void triad(float *a, const float *b, const float *c, float s,
             int n) override {
    loops::triad(a, b, c, s, n);
  }

  void dot(float *sum, const float *a, const float *b, int n) override {
    *sum = loops::dot(a, b, n);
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

  /// A call copies its arrays to a GPU and back. The device's clock leaves that
  /// out, as if the data were resident like the peer's.
  Milliseconds time(const std::function<void()> &run) override {
    const KernelTimer kernels;
    const Milliseconds elapsed = wallClock(run);
    if (kernels.elapsed.count() == 0)
      throw Error("the loop ran on the host, not on the device");
    return isCpu ? elapsed : Milliseconds(kernels.elapsed);
  }

private:
  bool isCpu;
};

} // namespace

std::unique_ptr<Contender> makeOurs(const Target &target) {
  return std::make_unique<Ours>(target);
}

} // namespace tornado::bench
