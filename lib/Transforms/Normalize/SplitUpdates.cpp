// Brings updates of computed elements into a form that can be done atomically.
// Above all, it separates a scatter-min from other uses of the old element.
//
//   if (d < a[k]) { a[k] = d; changed = true; }
//     ==>   if (d < a[k]) changed = true;  if (d < a[k]) a[k] = d;
//
// The first test may see another iteration's update, and then that one has set
// the flag. What depends on which iteration comes first is left to the launch
// check.

#include "tornado/Analysis/Offsets.h"
#include "tornado/Transforms/Passes.h"

#include "mlir/IR/Dominance.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/CSE.h"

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
    if (!isHarmless(op) || !llvm::all_of(op->getOperands(), [&](Value operand) {
          return copyValue(operand);
        }))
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

/// Decides whether all else that depends on a test of an element only notes
/// that the test passed, for that element or for any.
class Notes {
public:
  Notes(StoreOp store, const ForwardSlice &slice, NestOp nest)
      : store(store), slice(slice), nest(nest), guards(literalsAround(store)),
        fingerprints(nest) {}

  bool areOnlyFlags() {
    return llvm::all_of(slice.operations, [&](Operation *op) {
      if (auto other = dyn_cast<StoreOp>(op))
        return other == store || isFlag(other);
      if (auto share = dyn_cast<ContributeOp>(op))
        return isFlag(share);
      return !hasOwnEffect(op);
    });
  }

private:
  SmallVector<Literal> literalsAround(Operation *op) const {
    SmallVector<Literal> literals;
    for (const Literal guard : guardsOf(op, nest))
      addImplied(guard, literals);
    return literals;
  }

  /// What is left of an offset without its scale and its start.
  Value keyOf(Value offset) const {
    Operation *op = offset.getDefiningOp();
    if (isa_and_nonnull<arith::ExtSIOp, arith::ExtUIOp>(op) ||
        (isa_and_nonnull<arith::AddIOp, arith::MulIOp, arith::ShLIOp>(op) &&
         isInvariant(op->getOperand(1), nest)))
      return keyOf(op->getOperand(0));
    return offset;
  }

  bool isFlag(StoreOp other) {
    // Only the compiler stores an i1: whether a result has been assigned.
    if (other.getValue().getType().isInteger(1))
      return constantOf(other.getValue()) == -1
                 ? literalsAround(other) == guards
                 : isRaisedByStore(other.getValue(), false);
    return isInvariant(other.getValue(), nest) &&
           other.getBuffer().getDefiningOp<RootOp>() &&
           (isInvariant(other.getOffset(), nest) ||
            fingerprints.of(keyOf(other.getOffset())) ==
                fingerprints.of(keyOf(store.getOffset()))) &&
           literalsAround(other) == guards;
  }

  bool isFlag(ContributeOp share) {
    auto accumulator = share.getAccumulator().getDefiningOp<AccumulatorOp>();
    const auto neutral = dyn_cast<IntegerAttr>(accumulator.getIdentity()[0]);
    return neutral && !accumulator.getOrdered() &&
           llvm::is_contained({"and", "or", "last value"},
                              accumulator.getKind()) &&
           isRaisedByStore(share.getValues()[0], !neutral.getValue().isZero());
  }

  /// Whether a flag leaves its `neutral` state by the test only when that
  /// passes.
  bool isRaisedByStore(Value flag, bool neutral) {
    if (!slice.values.contains(flag) || !assumed.insert(flag).second)
      return true;
    if (llvm::is_contained(guards, Literal{flag, !neutral}))
      return true;
    Operation *op = flag.getDefiningOp();
    if (const std::optional<Choice> choice = asChoice(flag);
        choice && slice.values.contains(choice->condition)) {
      for (const bool side : {true, false}) {
        SmallVector<Literal> implied;
        addImplied({choice->condition, side}, implied);
        const auto raised = constantOf(side ? choice->onTrue : choice->onFalse);
        if (raised && (*raised != 0) != neutral &&
            llvm::all_of(implied, [&](Literal literal) {
              return llvm::is_contained(guards, literal);
            }))
          return isRaisedByStore(side ? choice->onFalse : choice->onTrue,
                                 neutral);
      }
      return false;
    }
    if (isa_and_nonnull<arith::XOrIOp>(op))
      return constantOf(op->getOperand(1)) == -1 &&
             isRaisedByStore(op->getOperand(0), !neutral);
    SmallVector<Value, 2> sources = mergedFrom(flag);
    if (isa_and_nonnull<arith::ExtUIOp, arith::TruncIOp>(op) ||
        (neutral ? isa_and_nonnull<arith::AndIOp>(op)
                 : isa_and_nonnull<arith::OrIOp>(op)))
      sources = op->getOperands();
    return !sources.empty() && llvm::all_of(sources, [&](Value source) {
      return isRaisedByStore(source, neutral);
    });
  }

  StoreOp store;
  const ForwardSlice &slice;
  NestOp nest;
  SmallVector<Literal> guards;
  Fingerprints fingerprints;
  DenseSet<Value> assumed;
};

/// Whether an operation from `first` to `last` stores through another pointer.
bool storesElsewhere(Operation *first, Operation *last, Value buffer) {
  bool stores = false;
  for (Operation &op :
       llvm::make_range(first->getIterator(), std::next(last->getIterator())))
    op.walk([&](StoreOp store) {
      stores |= store.getBuffer() != buffer &&
                !store.getBuffer().getDefiningOp<AllocaOp>();
    });
  return stores;
}

/// `s = a[k]; for (...) s += x; a[k] = s` becomes a sum from zero and one
/// update.
bool restartChain(LoadOp load, StoreOp store, const ForwardSlice &slice) {
  const Type type = load.getType();
  const std::optional<Operator> kind = chainOperator(
      load, slice.values, type.getIntOrFloatBitWidth(), [&](OpOperand &use) {
        return use.getOwner() == store && use.getOperandNumber() == 0;
      });
  if (!kind || type.isF16() || store->getBlock() != load->getBlock() ||
      !slice.values.contains(store.getValue()))
    return false;
  if (storesElsewhere(load, store, load.getBuffer()))
    mark(load, isolatedAttrName);
  Builder builder(load);
  load.replaceAllUsesWith(builder.constant(identityOf(*kind, type)));
  load->moveBefore(store);
  builder.setInsertionPoint(store);
  store.getValueMutable().assign(builder.apply(*kind, load, store.getValue()));
  return true;
}

void split(const Access &read, StoreOp store, NestOp nest) {
  auto load = cast<LoadOp>(read.op);
  Operation *last = load->getBlock()->findAncestorOpInBlock(*store);
  const ForwardSlice slice(load, nest);
  if (!last || !slice.operations.contains(store) ||
      (last != store &&
       (store->getParentOp() != last || !isa<scf::IfOp>(last))))
    return;
  // Another access to the array may be to the same element.
  if (llvm::range_size(load.getBuffer().getUsers()) == 2 &&
      restartChain(load, store, slice))
    return;
  if (!Notes(store, slice, nest).areOnlyFlags())
    return;
  UpdateCopier copier(load, last, slice);
  const LoadOp fresh = copier.copy(store);
  Linearizer linearizer(nest);
  const std::optional<Update> update =
      fresh ? matchUpdate(fresh, linearizer, nest) : std::nullopt;
  const std::optional<Operator> kind = update ? update->kind : std::nullopt;
  if (kind < Operator::MinSigned || kind == Operator::AddFloat ||
      kind == Operator::MulFloat)
    return copier.undo();
  if (storesElsewhere(load, last, load.getBuffer()))
    mark(fresh, isolatedAttrName);
  mark(load, tolerantAttrName);
  store.erase();
}

/// `if (!seen[k]) { seen[k] = true; changed = true; }` needs no atomic, and has
/// one outcome whoever comes first. Returns whether this is such a test.
bool tolerate(const Access &read, StoreOp store, NestOp nest) {
  if (!isInvariant(store.getValue(), nest) ||
      !Notes(store, ForwardSlice(read.op->getResult(0), nest), nest)
           .areOnlyFlags())
    return false;
  mark(read.op, tolerantAttrName);
  return true;
}

/// Computes an offset as early in its block as possible, so that CSE finds the
/// copies of it in the branches before.
void raise(Value value, Block *block) {
  Operation *op = value.getDefiningOp();
  if (!op || op->getBlock() != block || !isHarmless(op))
    return;
  Operation *latest = nullptr;
  for (const Value operand : op->getOperands()) {
    raise(operand, block);
    Operation *source = operand.getDefiningOp();
    if (source && source->getBlock() == block &&
        (!latest || latest->isBeforeInBlock(source)))
      latest = source;
  }
  if (latest)
    op->moveAfter(latest);
}

/// In `a[k] = c && a[k]` the load is conditional, but the store shows that the
/// element exists. With one load in the store's own block, it is an update.
void liftLoads(StoreOp store) {
  SmallVector<LoadOp> loads;
  Operation *first = nullptr;
  for (Operation *op = store->getPrevNode();
       op && op != store.getOffset().getDefiningOp() &&
       op != store.getBuffer().getDefiningOp();
       op = op->getPrevNode()) {
    if (op->walk([](Operation *part) {
            return hasOwnEffect(part) ? WalkResult::interrupt()
                                      : WalkResult::advance();
          }).wasInterrupted())
      break;
    op->walk([&](LoadOp load) {
      if (load.getBuffer() == store.getBuffer() &&
          load.getOffset() == store.getOffset() &&
          load.getType() == store.getValue().getType()) {
        loads.push_back(load);
        first = op;
      }
    });
  }
  if (!first || (loads.size() == 1 && first == loads[0]))
    return;
  Operation *lifted = Builder(first).clone(*loads[0]);
  for (LoadOp load : loads) {
    load->replaceAllUsesWith(lifted);
    load.erase();
  }
}

struct SplitUpdates : impl::SplitUpdatesBase<SplitUpdates> {
  void runOnOperation() override {
    const NestOp nest = nestOf(getOperation());
    if (!nest)
      return;
    SmallVector<StoreOp> stores;
    nest->walk([&](StoreOp store) { stores.push_back(store); });
    for (StoreOp store : stores)
      raise(store.getOffset(), store->getBlock());
    IRRewriter rewriter(&getContext());
    eliminateCommonSubExpressions(rewriter, getAnalysis<DominanceInfo>(), nest);
    llvm::for_each(stores, liftLoads);
    const AccessAnalysis analysis(nest);
    const SmallVector<unsigned> elements = numberElements(analysis);
    for (auto [read, element] : llvm::zip(analysis.accesses, elements)) {
      SmallVector<const Access *> others;
      for (auto [other, its] : llvm::zip(analysis.accesses, elements))
        if (&other != &read && other.buffer == read.buffer &&
            (read.linear ? other.offset == read.offset : its == element) &&
            (other.mode != abi::Mode::Read || other.offset == read.offset))
          others.push_back(&other);
      if (read.mode != abi::Mode::Read || others.size() != 1 ||
          others[0]->mode != abi::Mode::Write || others[0]->type != read.type)
        continue;
      auto store = cast<StoreOp>(others[0]->op);
      if (!tolerate(read, store, nest) && !read.linear &&
          store.getOffset() == read.offset)
        split(read, store, nest);
    }
  }
};

} // namespace
} // namespace tornado
