#include "tornado/Analysis/Races.h"

#include "tornado/Dialect/Elements.h"

using namespace mlir;

namespace tornado {

Races::Races(Operation *scope) : scope(scope) {
  scope->walk([&](Operation *op) {
    if (isa<AtomicOp, CompareExchangeOp, RunningOp>(op))
      add(op->getResult(0));
  });
  for (std::size_t next = 0; next < effects.size(); ++next)
    if (auto store = dyn_cast<StoreOp>(effects[next]))
      scope->walk([&](LoadOp load) {
        if (!decide(load) &&
            arrayOf(load.getBuffer()) == arrayOf(store.getBuffer()) &&
            mayPrecede(store, load, scope))
          add(load);
      });
}

void Races::add(Value source) {
  const ForwardSlice slice(source, scope);
  values.insert_range(slice.values);
  effects.insert_range(llvm::make_filter_range(slice.operations,
                                               llvm::IsaPred<StoreOp, TrapOp>));
}

bool Races::steer(Operation *op) const {
  for (Operation *around = op->getParentOp(); around != scope;
       around = around->getParentOp())
    if (decide(controlOf(around)))
      return true;
  return llvm::any_of(effects, [&](Operation *effect) {
    return isa<TrapOp>(effect) && mayPrecede(effect, op, scope);
  });
}

} // namespace tornado
