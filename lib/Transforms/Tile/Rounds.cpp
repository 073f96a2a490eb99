// Rewrites of the loop over a tile's rounds.

#include "Transformations.h"

#include "tornado/Dialect/Elements.h"
#include "tornado/Transforms/Utils/Cleanup.h"
#include "tornado/Transforms/Utils/Evaluate.h"

#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace tornado {

/// The term goes first, so that the sum's last term stays the one that changes
/// most often.
static Value addFirst(Builder &builder, Value term, Value sum) {
  auto last = sum.getDefiningOp<arith::AddIOp>();
  return last ? builder.add(addFirst(builder, term, last.getLhs()),
                            last.getRhs())
              : builder.add(term, sum);
}

static void displace(Operation *access, Value half, std::uint64_t bytes) {
  Builder builder(access);
  const Value start =
      builder.mul(builder.widen(half), static_cast<std::int64_t>(bytes));
  access->setOperand(access->getNumOperands() - 1,
                     addFirst(builder, start, offsetOf(access)));
}

//   for k: { box = load(k); use(box) }
//     ==>   box[0] = load(0)
//           for k: { r = load(k + 1); use(box[k % 2]); box[1 - k % 2] = r }
void pipeline(Kernel &kernel, scf::ForOp rounds) {
  Builder &builder = kernel.builder;
  const OpBuilder::InsertionGuard guard(builder);
  SmallVector<ForallOp> fills(rounds.getOps<ForallOp>());
  llvm::erase_if(fills, [](ForallOp loop) {
    return cast<StoreOp>(loop.getBody()->back())
               .getBuffer()
               .getType()
               .getSpace() != Space::Local;
  });
  const Value first = rounds.getInductionVar();
  builder.setInsertionPointToStart(rounds.getBody());
  const Value ahead = builder.add(first, rounds.getStep());
  const Value half =
      builder.urem(builder.udiv(builder.sub(first, rounds.getLowerBound()),
                                rounds.getStep()),
                   2);
  const Value otherHalf = builder.sub(builder.i32(1), half);

  for (ForallOp fill : fills) {
    auto store = cast<StoreOp>(fill.getBody()->back());
    auto box = store.getBuffer().getDefiningOp<AllocaOp>();
    const std::uint64_t bytes = box.getSize();
    box.setSize(2 * bytes);
    for (Operation *reader : box->getUsers())
      if (reader != store)
        displace(reader, half, bytes);

    builder.setInsertionPoint(rounds);
    IRMapping start;
    start.map(first, rounds.getLowerBound());
    ValueSet used(llvm::from_range, fill.getLimits());
    getUsedValuesDefinedAbove(fill.getRegion(), used);
    for (const Value value : used)
      evaluate(builder, value, start, rounds);
    builder.clone(*fill, start);
    const Type type = store.getValue().getType();
    const Layout layout = fromAttribute<Layout>(fill.getLayout());
    const Value fetched = kernel.allocateRegisters(type, layout, "fetched");

    builder.setInsertionPoint(rounds.getBody()->getTerminator());
    IRMapping mapping;
    Operation *commit = builder.clone(*fill, mapping);
    auto copy = cast<StoreOp>(mapping.lookup(store.getOperation()));
    builder.setInsertionPoint(copy);
    copy.getValueMutable().assign(builder.load(
        type, fetched,
        kernel.offsetOfElement(mapping.lookup(fill.getBody()->getArgument(2)),
                               type)));
    displace(copy, otherHalf, bytes);
    mark(copy, aheadAttrName);
    simplify(commit);

    Value(first).replaceUsesWithIf(ahead, [&](OpOperand &use) {
      return fill->isAncestor(use.getOwner());
    });
    builder.setInsertionPoint(store);
    builder.store(store.getValue(), fetched,
                  kernel.offsetOfElement(fill.getBody()->getArgument(2), type));
    store.erase();
  }
}

void resolveEdges(Operation *scope, bool isInterior) {
  scope->walk([&](EdgeOp edge) {
    for (Operation *user : edge->getUsers())
      if (!isInterior && isa<scf::ForOp>(user) && user->hasAttr(unrollAttrName))
        user->setAttr(unrollAttrName, Builder(user).getI32IntegerAttr(1));
    edge.replaceAllUsesWith(isInterior ? edge.getInterior()
                                       : edge.getAnywhere());
    edge.erase();
  });
}

/// A null `begin` is the loop's own.
void peel(scf::ForOp rounds, Value begin, Value end) {
  Builder builder(rounds);
  if (begin) {
    const Value headEnd = builder.min(begin, rounds.getUpperBound());
    cast<scf::ForOp>(builder.clone(*rounds)).setUpperBound(headEnd);
    end = builder.max(end, begin);
  }
  auto steady = cast<scf::ForOp>(builder.clone(*rounds));
  if (begin)
    steady.setLowerBound(begin);
  steady.setUpperBound(end);
  rounds.setLowerBound(end);
  resolveEdges(steady, /*isInterior=*/true);
}

} // namespace tornado
