// Separates a scatter-min or scatter-max from other uses of the old element, so
// that it can be done atomically.
//
//   if (d < a[k]) { a[k] = d; changed = true; }
//     ==>   if (d < a[k]) changed = true;  if (d < a[k]) a[k] = d;
//
// The first test may see another iteration's update, and then that one has set
// the flag. What depends on which iteration comes first gets a warning.

#include "tornado/Analysis/Accesses.h"
#include "tornado/Transforms/Passes.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace tornado {
#define GEN_PASS_DEF_SPLITUPDATES
#include "tornado/Transforms/Passes.h.inc"

namespace {

/// Builds a second copy of what computes a store from a load.
class UpdateCopier {
public:
  UpdateCopier(LoadOp load, Operation *last, const ForwardSlice &slice)
      : load(load), last(last), builder(last), slice(slice) {}

  /// The new load, or null if the store needs more than arithmetic.
  LoadOp copy(StoreOp store) {
    auto fresh = cast<LoadOp>(record(builder.clone(*load, mapping)));
    auto branch = dyn_cast<scf::IfOp>(last);
    if (!copyValue(store.getValue()) ||
        (branch && !copyValue(branch.getCondition())))
      return nullptr;
    if (branch) {
      auto guard = builder.make<scf::IfOp>(
          mapping.lookupOrDefault(branch.getCondition()),
          /*withElseRegion=*/true);
      record(guard);
      builder.setInsertionPointToStart(store->getBlock() == branch.thenBlock()
                                           ? guard.thenBlock()
                                           : guard.elseBlock());
    }
    record(builder.clone(*store, mapping));
    return fresh;
  }

  void undo() {
    for (Operation *op : llvm::reverse(made))
      op->erase();
  }

private:
  Operation *record(Operation *op) { return made.emplace_back(op); }

  bool copyValue(Value value) {
    Operation *op = value.getDefiningOp();
    if (mapping.contains(value) || !op ||
        (!slice.values.contains(value) && !last->isAncestor(op)))
      return true;
    if (!isPure(op) || op->getNumRegions() ||
        !llvm::all_of(op->getOperands(),
                      [&](Value operand) { return copyValue(operand); }))
      return false;
    return record(builder.clone(*op, mapping));
  }

  LoadOp load;
  Operation *last;
  Builder builder;
  const ForwardSlice &slice;
  IRMapping mapping;
  SmallVector<Operation *> made;
};

bool dependsOnOrder(Operation *op, NestOp nest) {
  if (auto share = dyn_cast<ContributeOp>(op)) {
    auto accumulator = share.getAccumulator().getDefiningOp<AccumulatorOp>();
    return accumulator.getOrdered() || accumulator.getKind() == "sum";
  }
  auto store = dyn_cast<StoreOp>(op);
  return store && !isInvariant(store.getValue(), nest);
}

void warnOfOrder(const Access &read) {
  emitWarning(read.op->getLoc(),
              "the result depends on the order of iterations if two of them "
              "reach the same element of '" +
                  read.name() + "'")
          .attachNote(read.op->getLoc())
      << "update it in one loop and use it in a second, or make sure that the "
         "indices differ";
}

void split(const Access &read, StoreOp store, NestOp nest) {
  auto load = cast<LoadOp>(read.op);
  Operation *last = load->getBlock()->findAncestorOpInBlock(*store);
  const ForwardSlice slice(load, nest);
  if (!last || !slice.operations.contains(store) ||
      (last != store &&
       (store->getParentOp() != last || !isa<scf::IfOp>(last))))
    return;
  UpdateCopier copier(load, last, slice);
  const LoadOp fresh = copier.copy(store);
  Linearizer linearizer(nest);
  const std::optional<Update> update =
      fresh ? matchUpdate(fresh, linearizer) : std::nullopt;
  const std::optional<Operator> kind = update ? update->kind : std::nullopt;
  const bool isExtremum = kind >= Operator::MinSigned &&
                          kind != Operator::AddFloat &&
                          kind != Operator::MulFloat;
  // `out[next[k]++] = x` hands out places in the order of arrival.
  const bool takesPlace =
      kind == Operator::Add && update->operand && constantOf(update->operand) &&
      llvm::any_of(slice.operations, [&](Operation *op) {
        return isa<StoreOp>(op) && slice.values.contains(op->getOperand(2));
      });
  if (takesPlace ||
      (isExtremum && llvm::any_of(slice.operations, [&](Operation *op) {
         return op != store && dependsOnOrder(op, nest);
       })))
    warnOfOrder(read);
  if (isExtremum)
    store.erase();
  else
    copier.undo();
}

struct SplitUpdates : impl::SplitUpdatesBase<SplitUpdates> {
  void runOnOperation() override {
    const NestOp nest = nestOf(getOperation());
    if (!nest)
      return;
    const AccessAnalysis analysis(nest);
    for (const Access &read : analysis.accesses) {
      auto writesBuffer = [&](const Access &other) {
        return other.buffer == read.buffer && other.mode != abi::Mode::Read;
      };
      SmallVector<const Access *> writes;
      for (const Access &other : analysis.accesses)
        if (writesBuffer(other) && other.offset == read.offset &&
            other.type == read.type)
          writes.push_back(&other);
      const bool isOnlyRead =
          llvm::count_if(analysis.accesses, [&](const Access &other) {
            return other.buffer == read.buffer && other.offset == read.offset;
          }) == 2;
      if (read.mode == abi::Mode::Read && !read.linear && isOnlyRead &&
          writes.size() == 1 && writes[0]->mode == abi::Mode::Write)
        split(read, cast<StoreOp>(writes[0]->op), nest);
    }
  }
};

} // namespace
} // namespace tornado
