#include "tornado/Analysis/Inspector.h"

#include "tornado/Dialect/Elements.h"
#include "tornado/Dialect/Libm.h"

using namespace mlir;

namespace tornado {

static bool mayBeSameBuffer(Value a, Value b) {
  return a == b || (a.getDefiningOp<RowOp>() && b.getDefiningOp<RowOp>());
}

/// Whether all accesses of its array are updates with one operator.
static bool onlyCommutes(const Access &access, const AccessAnalysis &analysis) {
  return access.update && access.update->kind &&
         llvm::all_of(analysis.accesses, [&](const Access &other) {
           return other.buffer != access.buffer ||
                  (other.update && other.update->kind == access.update->kind &&
                   other.type == access.type);
         });
}

bool isInexactCall(Operation *op) {
  auto libm = dyn_cast<LibmOp>(op);
  return libm && !findLibmFunction(libm.getFunction())->isExact();
}

Inspector::Inspector(const AccessAnalysis &analysis, For runner)
    : analysis(analysis) {
  SmallVector<TrapOp> traps;
  analysis.scope->walk([&](StoreOp store) { stores.push_back(store); });
  analysis.scope->walk([&](TrapOp trap) { traps.push_back(trap); });
  for (const Access &access : analysis.accesses) {
    if (!analysis.isInspected(access))
      continue;
    note(access);
    if (analysis.writes(access.buffer) && !onlyCommutes(access, analysis))
      contested.insert(access.buffer);
    // An assertion may be all that keeps the access in bounds.
    for (const TrapOp trap : traps)
      if (mayPrecede(trap, access.op, analysis.scope))
        keep(trap);
  }
  for (const Access &access : analysis.accesses)
    if (runner == For::Survey && claims(access))
      note(access);
  while (!pending.empty()) {
    const Value value = pending.pop_back_val();
    Operation *op = value.getDefiningOp();
    keep(op ? op : Value(value).getParentRegion()->getParentOp());
    for (const Value source : mergedFrom(value))
      need(source);
  }
}

void Inspector::note(const Access &access) {
  noted.insert(access.op);
  need(access.buffer);
  need(access.offset);
  needPlaceOf(access.op);
}

bool Inspector::claims(const Access &access) const {
  return contested.contains(access.buffer) && !access.isWindowed &&
         !(access.isSpeculative && hasRaces(analysis.scope)) &&
         !analysis.scope->getParentOp()->hasAttr(trustedAttrName);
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
  unsigned flags = analysis.isInspected(access) ? abi::Inspected : 0U;
  if (access.isWindowed)
    flags |= abi::Windowed;
  if (access.mode != abi::Mode::Write && kept.contains(access.op))
    flags |= abi::Steers;
  if (claims(access))
    flags |= abi::Claims;
  if (access.op->hasAttr(appendsAttrName))
    flags |= abi::Appends;
  if (access.op->hasAttr(tolerantAttrName))
    flags |= abi::Tolerant;
  if (access.op->hasAttr(isolatedAttrName))
    flags |= abi::Isolated;
  if (access.update && access.update->crossesOthers)
    flags |= abi::IsolatedIfAtomic;
  if (access.isSpeculative || access.op->hasAttr(speculativeAttrName))
    flags |= abi::Speculative;
  if (mayPrecede(access.op, access.op, analysis.scope))
    flags |= abi::Repeats;
  SmallVector<StoreOp, 1> writes;
  if (access.update)
    writes = access.update->stores;
  else if (access.mode == abi::Mode::Write)
    writes.push_back(cast<StoreOp>(access.op));
  if (llvm::any_of(writes, [&](StoreOp write) { return kept.contains(write); }))
    flags |= abi::Replayed;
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
  return analysis.scope->getParentOp()->hasAttr(searchAttrName) ||
         llvm::any_of(kept,
                      [](Operation *op) {
                        return isa<TrapOp>(op) ||
                               op->hasAttr(speculativeAttrName) ||
                               isInexactCall(op);
                      }) ||
         llvm::any_of(steering, [&](LoadOp load) {
           return analysis.writes(load.getBuffer());
         });
}

bool Inspector::mayReadAstray() const {
  return mayDoubt() || llvm::any_of(steering, [&](LoadOp load) {
           return noted.contains(load);
         });
}

/// A first run finds each thread's shares, so those and all loads must do
/// without the totals. Floats would be added in another order.
bool Inspector::canSurveyScans() const {
  for (ScanOp scan : cast<NestOp>(analysis.scope).getOps<ScanOp>())
    if (kept.contains(scan) &&
        (!scan.getType().isInteger() ||
         llvm::any_of(ForwardSlice(scan, analysis.scope).operations,
                      [&](Operation *op) {
                        return kept.contains(op) &&
                               isa<LoadOp, StoreOp, ScanOp, scf::WhileOp>(op);
                      })))
      return false;
  return true;
}

/// Whether the counters alone choose a row from its table.
static bool isTableRow(Value buffer, Linearizer &linearizer) {
  LoadOp slot = slotOf(buffer);
  return slot && linearizer.linearize(slot.getOffset()) &&
         (!slot.getBuffer().getDefiningOp<RowOp>() ||
          isTableRow(slot.getBuffer(), linearizer));
}

/// The host lists the rows of a table sooner. Those that are written need the
/// checks that only its inspector has.
bool Inspector::canSurveyRows() const {
  Linearizer linearizer(analysis.scope);
  bool hasRows = false, followsData = false;
  for (const Access &access : analysis.accesses) {
    if (access.root())
      continue;
    auto row = access.buffer.getDefiningOp<RowOp>();
    if (!row || !analysis.scope->isAncestor(row) ||
        access.mode != abi::Mode::Read)
      return false;
    hasRows = true;
    followsData |= !isTableRow(row, linearizer);
  }
  return !hasRows || (followsData && !holds<ScanOp>(analysis.scope));
}

/// Whether it is `a + b * counter`, where the two may come from data, as the
/// start of a gathered row does.
static bool growsEvenly(const AccessAnalysis &analysis, Value value,
                        unsigned counter, unsigned depth = 8) {
  if (!analysis.variesWith(value, counter) ||
      analysis.linearizer.counterNumber(value) == counter)
    return true;
  Operation *op = value.getDefiningOp();
  if (!op || depth == 0)
    return false;
  auto isFixed = [&](unsigned operand) {
    return !analysis.variesWith(op->getOperand(operand), counter);
  };
  const bool isLinear =
      isa<arith::AddIOp, arith::SubIOp, arith::TruncIOp>(op) ||
      (isa<arith::MulIOp, arith::ShLIOp>(op) && isFixed(1)) ||
      (isa<arith::MulIOp>(op) && isFixed(0));
  const bool isExact = isa<arith::ExtSIOp>(op) || (isLinear && cannotWrap(op));
  return isExact && llvm::all_of(op->getOperands(), [&](Value operand) {
           return growsEvenly(analysis, operand, counter, depth - 1);
         });
}

unsigned Inspector::findEvenDimensions() const {
  if (kept.empty() ||
      llvm::any_of(kept, llvm::IsaPred<StoreOp, TrapOp, ScanOp>))
    return 0;
  Linearizer linearizer(analysis.scope);
  unsigned even = 0;
  for (const unsigned dimension : llvm::seq<unsigned>(std::min<std::size_t>(
           cast<NestOp>(analysis.scope).getCounts().size(), 3))) {
    auto varies = [&](Value value) {
      return value && analysis.variesWith(value, dimension);
    };
    auto isSteered = [&](Operation *op) {
      if (op != analysis.scope && op->getNumRegions())
        return varies(controlOf(op));
      return isa<LoadOp>(op) && llvm::any_of(op->getOperands(), varies);
    };
    auto isUneven = [&](const Access &access) {
      if (!notes(access) || !(varies(access.buffer) || varies(access.offset)))
        return false;
      const auto linear = linearizer.linearize(access.offset);
      return varies(access.buffer) ||
             ((!linear || linear->mayWrap) &&
              !growsEvenly(analysis, access.offset, dimension));
    };
    if (llvm::none_of(kept, isSteered) &&
        llvm::none_of(analysis.accesses, isUneven))
      even |= 1U << dimension;
  }
  return even;
}

bool Inspector::canSurvey() const {
  return !noted.empty() && canSurveyRows() &&
         llvm::none_of(stores,
                       [&](StoreOp store) {
                         return kept.contains(store) &&
                                store.getBuffer().getType().getSpace() ==
                                    Space::Global;
                       }) &&
         canSurveyScans();
}

SmallVector<unsigned> Inspector::numberExtents() const {
  DenseMap<std::pair<Value, unsigned>, unsigned> numbers;
  return llvm::map_to_vector(analysis.accesses, [&](const Access &access) {
    if (!analysis.isInspected(access) || !access.root())
      return abi::none;
    return numbers
        .try_emplace({access.buffer, access.mode == abi::Mode::Read},
                     numbers.size())
        .first->second;
  });
}

NestOp Inspector::build(IRMapping &mapping) const {
  if (kept.empty())
    return nullptr;
  Builder before(analysis.scope);
  auto copy = cast<NestOp>(before.clone(*analysis.scope, mapping));
  for (auto [number, access] : llvm::enumerate(analysis.accesses)) {
    Operation *op = mapping.lookup(access.op);
    if (notes(access))
      Builder(op).make<NoteOp>(number, mapping.lookupOrDefault(access.buffer),
                               mapping.lookupOrDefault(access.offset), Value());
  }
  SmallVector<Operation *> dropped;
  analysis.scope->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (kept.contains(op) || op->hasTrait<OpTrait::IsTerminator>())
      return WalkResult::advance();
    dropped.push_back(mapping.lookup(op));
    return WalkResult::skip();
  });
  eraseAsUndefined(dropped);
  return copy;
}

void noteEndsOfLoops(NestOp inspector) {
  inspector.walk([](scf::ForOp loop) {
    const Value count = countOf(loop);
    if (!count || holds<TrapOp>(loop))
      return;
    Linearizer linearizer(loop);
    for (NoteOp note : loop.getOps<NoteOp>()) {
      auto row = note.getBuffer().getDefiningOp<RowOp>();
      const auto linear = linearizer.linearize(note.getOffset());
      if (note.getLast() || !linear || linear->mayWrap ||
          !isInvariant(row ? Value(row.getAddress()) : note.getBuffer(), loop))
        continue;
      note.setSummed(true);
      Builder builder(loop);
      builder.ifThen(builder.less(builder.i64(0), count), [&] {
        const Value first = linearizer.materialize(builder, linear->form.base);
        const Value last = builder.add(
            first,
            builder.mul(linearizer.materialize(builder, linear->form.stride(0)),
                        builder.add(count, -1)));
        builder.make<NoteOp>(note.getAccess(),
                             row ? Value(builder.clone(*row)->getResult(0))
                                 : note.getBuffer(),
                             first, last);
      });
    }
  });
}

} // namespace tornado
