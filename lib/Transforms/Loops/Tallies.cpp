#include "Restructure.h"

#include "tornado/Analysis/Accesses.h"

#include "llvm/ADT/MapVector.h"

using namespace mlir;

namespace tornado {

/// Whether these accesses are all parts of updates with one operator.
static bool areTallies(ArrayRef<Operation *> accesses, scf::ForOp loop) {
  auto function = loop->getParentOfType<func::FuncOp>();
  // An inspector must get the very sums that the device gets.
  const bool keepsOrder = function->hasAttr(unfusedAttrName) ||
                          function->hasAttr(inspectedAttrName);
  Linearizer linearizer(loop);
  std::optional<Operator> kind;
  std::size_t parts = 0;
  for (Operation *load :
       llvm::make_filter_range(accesses, llvm::IsaPred<LoadOp>)) {
    const std::optional<Update> update =
        matchUpdate(cast<LoadOp>(load), linearizer, loop);
    if (!update || !hasNativeAtomic(*update) ||
        (kind && kind != update->kind) ||
        elementOf(load) != elementOf(accesses[0]) ||
        (keepsOrder && !elementOf(load).isInteger()))
      return false;
    kind = update->kind;
    parts += 2;
  }
  return parts == accesses.size();
}

void markTallies(scf::ForOp loop, DependenceAnalysis &analysis) {
  llvm::MapVector<Value, SmallVector<Operation *>> arrays;
  for (Operation *access : accessesIn(loop))
    arrays[bufferOf(access)].push_back(access);
  SmallVector<Operation *> tallies, others;
  for (const auto &[array, accesses] : arrays)
    (array.getDefiningOp<AllocaOp>() && isInvariant(array, loop) &&
             areTallies(accesses, loop)
         ? tallies
         : others)
        .append(accesses);
  if (tallies.empty() ||
      analysis.findConflict(
          llvm::filter_to_vector(others, llvm::IsaPred<StoreOp>), others,
          {loop, loop}))
    return analysis.discard();
  analysis.commit();
  mark(loop, talliesAttrName);
  for (Operation *load :
       llvm::make_filter_range(tallies, llvm::IsaPred<LoadOp>))
    mark(load, talliesAttrName);
}

} // namespace tornado
