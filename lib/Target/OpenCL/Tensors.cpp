#include "Tensors.h"

#include "tornado/Dialect/Builder.h"

using namespace mlir;

namespace tornado::opencl {

/// All of a block's loads come before its first store, and so wait together.
static void expandCopies(Block *block) {
  const auto copies = llvm::to_vector(block->getOps<CopyOp>());
  SmallVector<std::array<Value, 3>> stores;
  for (CopyOp copy : copies)
    for (const auto [from, to] : copy.buildPieces()) {
      Builder builder(copy);
      stores.push_back({builder.load(VectorType::get(4, builder.getI32Type()),
                                     copy.getSource(), from),
                        copy.getTarget(), to});
    }
  for (const auto &[value, target, to] : stores)
    Builder(copies.back()).store(value, target, to);
  for (CopyOp copy : copies)
    copy.erase();
}

void expandTensorOperations(ModuleOp kernels) {
  kernels.walk(expandCopies);
  kernels.walk([](Operation *op) {
    if (auto mma = dyn_cast<MmaOp>(op))
      op->getBlock()->getOperations().splice(op->getIterator(),
                                             mma.getBody()->getOperations());
    else if (isa<AwaitCopiesOp>(op))
      Builder(op).make<BarrierOp>();
    else if (!isa<CommitCopiesOp, AwaitSumsOp>(op))
      return;
    op->erase();
  });
}

} // namespace tornado::opencl
