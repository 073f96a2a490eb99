#include "Indifference.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace tornado::stub {

static Value withoutExtension(Value value) {
  Operation *op = value.getDefiningOp();
  return isa_and_nonnull<arith::ExtSIOp, arith::ExtUIOp>(op) ? op->getOperand(0)
                                                             : value;
}

/// Adds the invariant numbers that a value is tested for. False if it has any
/// other use.
static bool findSought(Value value, Operation *nest,
                       SmallVectorImpl<Value> &sought) {
  return llvm::all_of(value.getUses(), [&](OpOperand &use) {
    Operation *user = use.getOwner();
    if (isa<arith::ExtSIOp, arith::ExtUIOp>(user))
      return findSought(user->getResult(0), nest, sought);
    auto test = dyn_cast<arith::CmpIOp>(user);
    return test &&
           llvm::is_contained({Builder::Predicate::eq, Builder::Predicate::ne},
                              test.getPredicate()) &&
           isInvariant(sought.emplace_back(
                           test->getOperand(1 - use.getOperandNumber())),
                       nest);
  });
}

/// Whether the tests around a store let it replace an element with that value.
static Value mayReplace(StoreOp store, Value element, Operation *nest,
                        Builder &host) {
  SmallVector<Literal> literals;
  for (const Literal guard : guardsOf(store, nest))
    addImplied(guard, literals);
  Value passes = host.boolean(true);
  for (const auto [condition, holds] : literals) {
    auto test = condition.getDefiningOp<arith::CmpIOp>();
    for (const unsigned side : llvm::seq(test ? 2U : 0U)) {
      const Value own = test->getOperand(side);
      auto load = withoutExtension(own).getDefiningOp<LoadOp>();
      if (!load || load.getBuffer() != store.getBuffer() ||
          load.getOffset() != store.getOffset() ||
          load.getType() != element.getType() ||
          !isInvariant(test->getOperand(1 - side), nest))
        continue;
      IRMapping mapping;
      mapping.map(own, host.resize(element, own.getType(),
                                   own.getDefiningOp<arith::ExtSIOp>()));
      const Value outcome = host.clone(*test, mapping)->getResult(0);
      passes = host.bitAnd(holds ? outcome : host.bitNot(outcome), passes);
    }
  }
  return passes;
}

Value buildIndifference(const Access &read, const AccessAnalysis &analysis,
                        Builder &host) {
  Operation *nest = analysis.scope;
  SmallVector<StoreOp> stores;
  SmallVector<Value> sought;
  if (read.mode != abi::Mode::Read || !read.root() ||
      !findSought(read.op->getResult(0), nest, sought))
    return nullptr;
  nest->walk([&](StoreOp store) {
    if (store.getBuffer() == read.buffer)
      stores.push_back(store);
  });
  if (stores.empty() || llvm::any_of(stores, [&](StoreOp store) {
        return !isInvariant(store.getValue(), nest) ||
               store.getValue().getType() != read.type;
      }))
    return nullptr;
  Value isAffected = host.boolean(false);
  for (const Value number : sought) {
    const Value element = host.resize(number, read.type, /*isSigned=*/false);
    for (StoreOp store : stores)
      isAffected =
          host.bitOr(host.bitOr(host.equal(store.getValue(), element),
                                mayReplace(store, element, nest, host)),
                     isAffected);
  }
  return host.bitNot(isAffected);
}

} // namespace tornado::stub
