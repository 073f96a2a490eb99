// Moves arithmetic out of the loops in which it does not change. Upstream's
// pass would also move a whole inner loop that has no effects, and so put it on
// the host, and it does not look inside branches.

#include "tornado/Transforms/Passes.h"

using namespace mlir;

namespace tornado {
#define GEN_PASS_DEF_HOISTINVARIANTS
#include "tornado/Transforms/Passes.h.inc"

namespace {

struct HoistInvariants : impl::HoistInvariantsBase<HoistInvariants> {
  void runOnOperation() override {
    getOperation().walk([](Operation *op) {
      if (op->hasTrait<OpTrait::IsTerminator>() || !isHarmless(op) ||
          isa<RowOp>(op))
        return;
      Operation *outermost = nullptr;
      for (auto loop = op->getParentOfType<scf::ForOp>();
           loop && llvm::all_of(op->getOperands(),
                                [&](Value operand) {
                                  return loop.isDefinedOutsideOfLoop(operand);
                                });
           loop = loop->getParentOfType<scf::ForOp>())
        outermost = loop;
      if (outermost)
        op->moveBefore(outermost);
    });
  }
};

} // namespace
} // namespace tornado
