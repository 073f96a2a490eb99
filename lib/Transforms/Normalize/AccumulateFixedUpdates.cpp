// Turns updates of one fixed element into a reduction, which is faster than
// atomics and gives the same bits on every run. Extraction leaves them in
// memory when the host may not read the element unless an iteration updates it.
//
//   nest i: if (c) *p += x   ==>   nest i: if (c) contribute x; *p += result

#include "tornado/Analysis/Accesses.h"
#include "tornado/Transforms/Passes.h"
#include "tornado/Transforms/Utils/Accumulators.h"

using namespace mlir;

namespace tornado {
#define GEN_PASS_DEF_ACCUMULATEFIXEDUPDATES
#include "tornado/Transforms/Passes.h.inc"

namespace {

/// The launch check cannot see that a guard keeps another access off the
/// element, and would refuse the loop.
bool isCheckable(const Access &fixed, const Update &update,
                 const AccessAnalysis &analysis) {
  return llvm::all_of(analysis.accesses, [&](const Access &other) {
    return other.buffer != fixed.buffer ||
           (other.linear && other.guards.empty()) ||
           (other.update && other.update->kind == update.kind &&
            other.type == fixed.type);
  });
}

void accumulate(const Access &access, const Update &update, Operator kind,
                Value offset, NestOp nest) {
  Builder host(nest);
  const TypedAttr identity = identityOf(kind, access.type);
  AccumulatorOp accumulator =
      buildOperatorAccumulator(host, access.name(), kind, identity);
  const Value address = host.add(access.root().getAddress(), offset);

  Builder inside(update.steps.front());
  Value share = update.operand;
  if (update.subtracts && access.type.isInteger())
    share = inside.fold<arith::SubIOp>(inside.integer(access.type, 0), share);
  else if (update.subtracts)
    share = inside.make<arith::NegFOp>(share);
  inside.make<ContributeOp>(accumulator, share);
  for (Operation *step : llvm::reverse(update.steps))
    step->erase();
  access.op->erase();

  host.setInsertionPointAfter(nest);
  const Value total =
      host.make<ResultOp>(access.type, accumulator).getResult(0);
  const Value changes =
      host.compare(arith::CmpIPredicate::ne, host.toBits(total),
                   host.toBits(host.constant(identity)));
  const auto commutes = OperatorAttr::get(host.getContext(), kind);
  const Value old = host.make<HostLoadOp>(access.type, address, changes,
                                          access.name(), commutes);
  host.make<HostStoreOp>(host.apply(kind, old, total), address, changes,
                         access.name(), commutes);
}

struct AccumulateFixedUpdates
    : impl::AccumulateFixedUpdatesBase<AccumulateFixedUpdates> {
  void runOnOperation() override {
    const NestOp nest = nestOf(getOperation());
    if (!nest || runsOnce(nest))
      return;
    const AccessAnalysis analysis(nest);
    for (const Access &access : analysis.accesses) {
      if (!access.update || !access.update->operand || !access.update->kind ||
          !access.linear || access.linear->mayWrap ||
          !access.linear->form.strides.empty() ||
          !isCheckable(access, *access.update, analysis))
        continue;
      Builder host(nest);
      accumulate(
          access, *access.update, *access.update->kind,
          analysis.linearizer.materialize(host, access.linear->form.base),
          nest);
    }
  }
};

} // namespace
} // namespace tornado
