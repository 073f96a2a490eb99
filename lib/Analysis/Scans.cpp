#include "tornado/Analysis/Scans.h"

using namespace mlir;

namespace tornado {

std::optional<Scan> matchScan(scf::ForOp loop, unsigned position) {
  const Value carried = loop.getRegionIterArg(position);
  const ValueSet sources =
      backwardSlice(loop.getYieldedValues()[position], loop);
  if (!sources.contains(carried) || carried.getType().isF16() ||
      llvm::any_of(loop.getRegionIterArgs(), [&](Value other) {
        return other != carried && sources.contains(other);
      }))
    return std::nullopt;
  ValueSet chain = ForwardSlice(carried, loop).values;
  chain.remove_if([&](Value value) { return !sources.contains(value); });
  const auto kind =
      chainOperator(carried, chain, carried.getType().getIntOrFloatBitWidth(),
                    [&](OpOperand &use) {
                      SmallVector<Value> next(mergedInto(use));
                      if (next.empty())
                        llvm::append_range(next, use.getOwner()->getResults());
                      return llvm::none_of(next, [&](Value value) {
                        return chain.contains(value);
                      });
                    });
  if (!kind)
    return std::nullopt;
  // The share is worked out before any of the iteration's stores.
  bool seesStore = false, followsStore = false;
  for (const Value source : sources)
    if (auto load = source.getDefiningOp<LoadOp>())
      loop.walk([&](StoreOp store) {
        if (store.getBuffer().getDefiningOp<AllocaOp>() &&
            load.getBuffer().getDefiningOp<RootOp>())
          return;
        const bool isApart = store.getBuffer() != load.getBuffer() &&
                             store.getBuffer().getDefiningOp<RootOp>() &&
                             load.getBuffer().getDefiningOp<RootOp>();
        followsStore |= mayPrecede(store, load, loop);
        seesStore |= !isApart && mayPrecede(store, load, loop);
      });
  return seesStore ? std::nullopt
                   : std::optional(
                         Scan{position, *kind, std::move(chain), followsStore});
}

} // namespace tornado
