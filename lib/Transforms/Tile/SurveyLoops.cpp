#include "SurveyLoops.h"

#include "tornado/Analysis/Flow.h"
#include "tornado/Dialect/Elements.h"

using namespace mlir;

namespace tornado {

/// The private arrays that outlive a step and that it writes.
static ValueSet arraysCarriedBy(scf::ForOp loop) {
  ValueSet arrays;
  loop.walk([&](StoreOp store) {
    if (isInvariant(store.getBuffer(), loop))
      arrays.insert(store.getBuffer());
  });
  return arrays;
}

/// Whether what earlier steps leave behind can decide an address, or how long a
/// step takes.
static bool steersItself(scf::ForOp loop, ValueSet sources) {
  for (std::size_t next = 0; next < sources.size(); ++next) {
    if (isa<BufferType>(sources[next].getType())) {
      for (Operation *access : accessesIn(loop))
        if (isa<LoadOp>(access) && bufferOf(access) == sources[next])
          sources.insert(access->getResult(0));
      continue;
    }
    const ForwardSlice slice(sources[next], loop);
    for (Operation *op : slice.operations) {
      auto inner = dyn_cast<scf::ForOp>(op);
      if (isa<NoteOp, RowOp, scf::WhileOp, scf::ConditionOp>(op) ||
          (inner && slice.values.contains(inner.getUpperBound())) ||
          (isa<LoadOp, StoreOp>(op) && slice.values.contains(offsetOf(op))))
        return true;
      if (isa<StoreOp>(op))
        sources.insert(bufferOf(op));
    }
  }
  return false;
}

/// If later code needs what the loop leaves, a miss ends the iteration after
/// it.
static void enclose(scf::ForOp loop, bool isNeeded) {
  Block *steps = loop.getBody();
  Operation *yield = steps->getTerminator();
  auto scope = Builder(yield).make<ScopeOp>();
  Block &body = scope.getRegion().emplaceBlock();
  body.getOperations().splice(body.end(), steps->getOperations(),
                              steps->begin(), scope->getIterator());
  if (!isNeeded)
    return yield->setOperands(loop.getRegionIterArgs());

  Builder outside(loop), inside(loop), last(yield);
  inside.setInsertionPointToEnd(&body);
  for (auto [initial, next] :
       llvm::zip(loop.getInitArgs(), yield->getOpOperands())) {
    const Variable carried(outside, initial, "carried");
    carried.set(inside, next.get());
    next.set(carried.get(last));
  }
  const Variable unfinished(outside, outside.i64(0), "unfinished");
  Builder first(scope);
  unfinished.set(first, first.add(unfinished.get(first), 1));
  unfinished.set(inside, inside.add(unfinished.get(inside), -1));
  outside.setInsertionPointAfter(loop);
  outside.ifThen(outside.less(outside.i64(0), unfinished.get(outside)),
                 [&] { outside.make<LeaveOp>(); });
}

void goOnAfterMisses(NestOp source, const Inspector &inspector,
                     const IRMapping &mapping) {
  SmallVector<std::pair<scf::ForOp, bool>> chosen;
  source.walk([&](scf::ForOp loop) {
    if (!inspector.keeps(loop))
      return;
    auto copy = cast<scf::ForOp>(mapping.lookup(loop.getOperation()));
    ValueSet carried = arraysCarriedBy(copy);
    for (auto [own, result, copied] :
         llvm::zip(loop.getRegionIterArgs(), loop.getResults(),
                   copy.getRegionIterArgs()))
      if (inspector.needs(own) || inspector.needs(result))
        carried.insert(copied);
    if (holds<NoteOp, RowOp>(copy) && !holds<TrapOp>(copy) &&
        !steersItself(copy, carried))
      chosen.emplace_back(copy, !carried.empty());
  });
  for (auto [loop, isNeeded] : chosen)
    enclose(loop, isNeeded);
}

} // namespace tornado
