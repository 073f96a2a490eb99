// A kernel works out for itself all that depends on an earlier loop's results,
// since the host may not have them.

#include "Lowering.h"

#include "tornado/Abi.h"
#include "tornado/Analysis/Flow.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace tornado {
namespace {

class Repeater {
public:
  explicit Repeater(KernelOp kernel)
      : kernel(kernel), top(Builder::atStartOf(kernel)) {}

  /// The kernel's own copy of a host value, or null if it needs none.
  Value repeat(Value value) {
    Operation *op = value.getDefiningOp();
    if (!op || !seen.insert(op).second)
      return mapping.lookupOrNull(value);
    ValueSet inputs(llvm::from_range, op->getOperands());
    getUsedValuesDefinedAbove(op->getRegions(), inputs);
    if (auto relayed = dyn_cast<RelayedOp>(op))
      mapping.map(value, read(relayed));
    else if (llvm::count_if(inputs, [&](Value input) { return repeat(input); }))
      top.clone(*op, mapping);
    return mapping.lookupOrNull(value);
  }

private:
  Value read(RelayedOp relayed) {
    if (!results)
      results = Builder::hostOf(kernel).service(Service::Relayed);
    return top.ifElse(
        top.bitNot(top.equal(relayed.getToken(), top.i64(0))),
        [&] {
          const Value word =
              top.load(top.getI64Type(), results,
                       top.i64(relayed.getSlot() * sizeof(abi::U64)));
          return SmallVector<Value>{top.fromBits(word, relayed.getType())};
        },
        relayed.getIdentity())[0];
  }

  KernelOp kernel;
  Builder top;
  Value results;
  IRMapping mapping;
  DenseSet<Operation *> seen;
};

} // namespace

void lowerRelayedResults(KernelOp kernel) {
  if (kernel->getParentOfType<func::FuncOp>().getOps<RelayedOp>().empty())
    return;
  ValueSet captures;
  getUsedValuesDefinedAbove(kernel.getRegion(), captures);
  Repeater repeater(kernel);
  for (const Value value : captures)
    if (const Value own = repeater.repeat(value))
      replaceAllUsesInRegionWith(value, own, kernel.getRegion());
}

} // namespace tornado
