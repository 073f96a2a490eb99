// The only file of the benchmarks that needs tornado-cc.

#include "Bytecode/Interpreter.h"
#include "Contenders.h"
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

  /// A call copies its arrays to a GPU and back. The device's clock leaves that
  /// out, as if the data were resident like the peer's.
  Milliseconds time(const std::function<void()> &run) override {
    const KernelTimer kernels;
    const Milliseconds wallClock = Contender::time(run);
    if (kernels.elapsed.count() == 0)
      throw Error("the loop ran on the host, not on the device");
    return isCpu ? wallClock : Milliseconds(kernels.elapsed);
  }

private:
  bool isCpu;
};

} // namespace

std::unique_ptr<Contender> makeOurs(const Target &target) {
  return std::make_unique<Ours>(target);
}

} // namespace tornado::bench
