// Gives an argmin that keeps only its index a key, as other argmins have.
//
//   if (a[i] < a[best]) best = i
//     ==>   if (a[i] < key) { key = a[i]; best = i; }

#include "tornado/Analysis/Flow.h"
#include "tornado/Dialect/Builder.h"
#include "tornado/Transforms/Passes.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace tornado {
#define GEN_PASS_DEF_CARRYKEYS
#include "tornado/Transforms/Passes.h.inc"

namespace {

class KeyMatcher {
public:
  KeyMatcher(scf::ForOp loop, unsigned position, Value taken)
      : loop(loop), position(position), index(loop.getRegionIterArg(position)),
        taken(taken) {}

  /// Whether `key` is computed from the index just as `candidate` is from the
  /// value that may replace the index, out of memory that the loop leaves
  /// alone.
  bool mirrors(Value key, Value candidate) const {
    if (key == index)
      return candidate == taken;
    Operation *a = key.getDefiningOp(), *b = candidate.getDefiningOp();
    if (isInvariant(key, loop))
      return key == candidate;
    if (!a || !b || a->getParentOp() != loop || a->getName() != b->getName() ||
        a->getNumRegions() ||
        a->getAttrDictionary() != b->getAttrDictionary() ||
        key.getType() != candidate.getType())
      return false;
    if (auto load = dyn_cast<LoadOp>(a)) {
      if (!load.getBuffer().getDefiningOp<RootOp>() ||
          llvm::any_of(load.getBuffer().getUsers(), llvm::IsaPred<StoreOp>))
        return false;
    } else if (!isHarmless(a)) {
      return false;
    }
    auto matches = [&](auto others) {
      return llvm::all_of_zip(a->getOperands(), others,
                              [&](Value x, Value y) { return mirrors(x, y); });
    };
    return matches(b->getOperands()) ||
           (a->hasTrait<OpTrait::IsCommutative>() &&
            matches(llvm::reverse(b->getOperands())));
  }

  /// The first iteration would compute the same, so the host may.
  Value computeFirst(Builder &host, Value key) const {
    scf::ForOp outer = loop;
    if (key == index)
      return outer.getInitArgs()[position];
    Operation *op = key.getDefiningOp();
    if (!op || !outer->isAncestor(op))
      return key;
    if (auto load = dyn_cast<LoadOp>(op)) {
      auto root = load.getBuffer().getDefiningOp<RootOp>();
      return host.make<HostLoadOp>(
          key.getType(),
          host.add(root.getAddress(), computeFirst(host, load.getOffset())),
          host.compare(arith::CmpIPredicate::ne, outer.getUpperBound(),
                       host.i64(0)),
          root.getName(), nullptr);
    }
    IRMapping mapping;
    for (const Value operand : op->getOperands())
      mapping.map(operand, computeFirst(host, operand));
    return host.clone(*op, mapping)->getResult(0);
  }

private:
  scf::ForOp loop;
  unsigned position;
  Value index;
  Value taken;
};

/// The loop that replaces `loop`, or `loop` itself.
scf::ForOp carryKey(scf::ForOp loop, unsigned position) {
  const Value index = loop.getRegionIterArg(position);
  const std::optional<Choice> choice =
      asChoice(loop.getYieldedValues()[position]);
  if (!choice || (choice->onTrue != index && choice->onFalse != index))
    return loop;
  Operation *test = choice->condition.getDefiningOp();
  const bool takesOnTrue = choice->onFalse == index;
  const KeyMatcher matcher(loop, position,
                           takesOnTrue ? choice->onTrue : choice->onFalse);
  if (!isa_and_nonnull<arith::CmpIOp, arith::CmpFOp>(test) ||
      test->getParentOp() != loop)
    return loop;
  for (const unsigned side : {0, 1}) {
    const Value key = test->getOperand(side),
                candidate = test->getOperand(1 - side);
    if (key == index || isInvariant(key, loop) ||
        !matcher.mirrors(key, candidate))
      continue;
    Builder host(loop);
    IRRewriter rewriter(loop.getContext());
    const auto wider = loop.replaceWithAdditionalYields(
        rewriter, matcher.computeFirst(host, key), false,
        [&](OpBuilder &builder, Location location,
            ArrayRef<BlockArgument> carried) {
          test->setOperand(side, carried[0]);
          return SmallVector<Value>{
              arith::SelectOp::create(builder, location, choice->condition,
                                      takesOnTrue ? candidate : carried[0],
                                      takesOnTrue ? carried[0] : candidate)};
        });
    loop = cast<scf::ForOp>(wider.value_or(loop).getOperation());
    for (Operation &op :
         llvm::make_early_inc_range(llvm::reverse(*loop.getBody())))
      if (isOpTriviallyDead(&op))
        op.erase();
    break;
  }
  return loop;
}

struct CarryKeys : impl::CarryKeysBase<CarryKeys> {
  void runOnOperation() override {
    for (auto loop : llvm::to_vector(getOperation().getOps<scf::ForOp>()))
      for (const unsigned position : llvm::seq(loop.getNumRegionIterArgs()))
        loop = carryKey(loop, position);
  }
};

} // namespace
} // namespace tornado
