#include "Inspector.h"

#include "../C/Printer.h"
#include "tornado/Dialect/Libm.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace tornado::stub {

static bool mayBeSameBuffer(Value a, Value b) {
  return a == b || (a.getDefiningOp<RowOp>() && b.getDefiningOp<RowOp>());
}

bool isInexactCall(Operation *op) {
  auto libm = dyn_cast<LibmOp>(op);
  return libm && !findLibmFunction(libm.getFunction())->isExact();
}

Inspector::Inspector(const AccessAnalysis &analysis) : analysis(analysis) {
  SmallVector<TrapOp> traps;
  analysis.scope->walk([&](StoreOp store) { stores.push_back(store); });
  analysis.scope->walk([&](TrapOp trap) { traps.push_back(trap); });
  for (const Access &access : analysis.accesses) {
    if (analysis.isExact(access))
      continue;
    need(access.buffer);
    need(access.offset);
    needPlaceOf(access.op);
    // An assertion may be all that keeps the access in bounds.
    for (const TrapOp trap : traps)
      if (mayPrecede(trap, access.op, analysis.scope))
        keep(trap);
  }
  while (!pending.empty()) {
    const Value value = pending.pop_back_val();
    Operation *op = value.getDefiningOp();
    keep(op ? op : Value(value).getParentRegion()->getParentOp());
    for (const Value source : mergedFrom(value))
      need(source);
  }
}

void Inspector::need(Value value) {
  if (value && needed.insert(value).second &&
      analysis.scope->isAncestor(value.getParentRegion()->getParentOp()))
    pending.push_back(value);
}

void Inspector::needPlaceOf(Operation *op) {
  if (op != analysis.scope)
    keep(op->getParentOp());
}

void Inspector::keep(Operation *op) {
  if (!kept.insert(op).second)
    return;
  needPlaceOf(op);
  if (op->getNumRegions())
    return need(controlOf(op));
  for (const Value operand : op->getOperands())
    need(operand);
  auto load = dyn_cast<LoadOp>(op);
  if (!load)
    return;
  if (load.getBuffer().getType().getSpace() == Space::Global)
    steering.push_back(load);
  for (StoreOp store : stores)
    if (mayBeSameBuffer(store.getBuffer(), load.getBuffer()) &&
        mayPrecede(store, load, analysis.scope))
      keep(store);
}

unsigned Inspector::flagsOf(const Access &access) const {
  unsigned flags = analysis.isExact(access) ? 0 : abi::Inspected;
  if (access.mode != abi::Mode::Write && kept.contains(access.op))
    flags |= abi::Steers;
  if (analysis.needsOwnElement(access))
    flags |= abi::Claims;
  if (access.op->hasAttr(tolerantAttrName))
    flags |= abi::Tolerant;
  if (access.op->hasAttr(isolatedAttrName))
    flags |= abi::Isolated;
  if (access.update && access.update->crossesOthers)
    flags |= abi::IsolatedIfAtomic;
  if (access.op->hasAttr(speculativeAttrName))
    flags |= abi::Speculative;
  if (mayPrecede(access.op, access.op, analysis.scope))
    flags |= abi::Repeats;
  SmallVector<StoreOp, 1> writes;
  if (access.update)
    writes = access.update->stores;
  else if (access.mode == abi::Mode::Write)
    writes.push_back(cast<StoreOp>(access.op));
  for (StoreOp write : writes)
    if (!kept.contains(write) && llvm::any_of(steering, [&](LoadOp load) {
          return mayPrecede(write, load, analysis.scope);
        }))
      flags |= abi::Unreplayed;
  return flags;
}

unsigned Inspector::countInexactCalls() const {
  return llvm::count_if(kept, isInexactCall);
}

bool Inspector::mayDoubt() const {
  return llvm::any_of(kept, [](Operation *op) {
    return isa<TrapOp>(op) || op->hasAttr(speculativeAttrName) ||
           isInexactCall(op);
  });
}

NestOp Inspector::build() const {
  if (kept.empty())
    return nullptr;
  IRMapping mapping;
  Builder before(analysis.scope);
  auto copy = cast<NestOp>(before.clone(*analysis.scope, mapping));
  for (auto [number, access] : llvm::enumerate(analysis.accesses)) {
    Operation *op = mapping.lookup(access.op);
    if (!analysis.isExact(access))
      Builder(op).make<NoteOp>(number, mapping.lookupOrDefault(access.buffer),
                               mapping.lookupOrDefault(access.offset));
  }
  SmallVector<Operation *> dropped;
  analysis.scope->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (kept.contains(op) || op->hasTrait<OpTrait::IsTerminator>())
      return WalkResult::advance();
    dropped.push_back(mapping.lookup(op));
    return WalkResult::skip();
  });
  for (Operation *op : llvm::reverse(dropped)) {
    for (Value result : op->getResults())
      if (!result.use_empty())
        result.replaceAllUsesWith(
            Builder(op).make<UndefinedOp>(result.getType()));
    op->erase();
  }
  c::guardDivisions(copy);
  return copy;
}

} // namespace tornado::stub
