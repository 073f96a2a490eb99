// Each part gets a copy of the whole loop, less the statements of the others.
// So tests and arithmetic are repeated. What a part needs of another's
// statements goes through a temporary.

#include "Restructure.h"

#include "tornado/Transforms/Utils/Cleanup.h"
#include "tornado/Transforms/Utils/Loops.h"

#include "mlir/IR/Iterators.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;

namespace tornado {
namespace {

class Distributor {
public:
  Distributor(scf::ForOp loop, ArrayRef<scf::ForOp> separate,
              DependenceAnalysis &analysis)
      : loop(loop), separate(separate), analysis(analysis),
        accesses(accessesIn(loop)) {
    collect(*loop.getBody());
    for (const unsigned part : llvm::seq<unsigned>(parts.size()))
      findShared(part);
  }

  bool isLegal(bool mayAddTemporaries) {
    auto contributes = [](const Part &part) {
      return llvm::any_of(part, holds<ContributeOp>);
    };
    if (parts.size() < 2 || llvm::count_if(parts, contributes) > 1 ||
        (!(shared.empty() && arrays.empty()) &&
         !(mayAddTemporaries && canExpand())))
      return false;
    SmallVector<Operation *> earlier;
    for (const Part &part : parts) {
      SmallVector<Operation *> own;
      for (Operation *statement : part)
        own.append(accessesIn(statement));
      if (analysis.findConflict(own, earlier, {loop, loop, loop, true}))
        return false;
      earlier.append(own);
    }
    return true;
  }

  void apply() {
    analysis.commit();
    Builder host = Builder::hostOf(loop);
    for (const Value array : arrays)
      expandArray(array.getDefiningOp<AllocaOp>(), loop, analysis.domain);
    SmallVector<Expansion, 2> temporaries;
    for (const Value value : shared)
      temporaries.emplace_back(loop, host.i64(byteWidth(value.getType())),
                               "values", analysis.domain);
    for (const unsigned part : llvm::seq<unsigned>(parts.size()))
      emit(part, temporaries);
    loop.erase();
  }

private:
  using Part = SmallVector<Operation *>;

  /// Whether it must run once, and in its place.
  bool isStatement(Operation &op) {
    bool isLong = holds<scf::WhileOp>(&op);
    op.walk([&](scf::ForOp inner) { isLong |= !isTrivial(inner); });
    const SmallVector<Operation *> own = accessesIn(&op);
    return isLong || hasEffect(&op) ||
           analysis.findConflict(own, accesses,
                                 {loop.getBody()->getTerminator()}) ||
           analysis.findConflict(own, accesses, {loop, loop});
  }

  /// A part has at most one long loop, so that its sum can be split.
  void collect(Block &block) {
    for (Operation &op : block.without_terminator()) {
      auto inner = dyn_cast<scf::ForOp>(op);
      const bool isSeparate = inner && llvm::is_contained(separate, inner);
      if (!isSeparate && llvm::any_of(separate, [&](scf::ForOp one) {
            return op.isAncestor(one);
          })) {
        for (Region &side : op.getRegions())
          if (!side.empty())
            collect(side.front());
        continue;
      }
      if (!isStatement(op))
        continue;
      const bool isLong = inner && !isTrivial(inner);
      if (isClosed || isSeparate || (isLong && hasLong)) {
        parts.emplace_back();
        hasLong = false;
      }
      parts.back().push_back(&op);
      partOf[&op] = parts.size() - 1;
      hasLong |= isLong;
      isClosed = isSeparate;
    }
  }

  void findShared(unsigned part) {
    ValueSet needed;
    auto need = [&](Operation *op) {
      needed.insert_range(op->getOperands());
      getUsedValuesDefinedAbove(op->getRegions(), needed);
      for (Operation *around = op->getParentOp(); around != loop;
           around = around->getParentOp())
        needed.insert(controlOf(around));
    };
    llvm::for_each(parts[part], need);
    for (std::size_t next = 0; next < needed.size(); ++next) {
      Operation *op = needed[next].getDefiningOp();
      if (!op || !loop->isProperAncestor(op))
        continue;
      if (isa<AllocaOp>(op)) {
        if (!seen.insert(op).second)
          arrays.insert(needed[next]);
      } else if (!partOf.contains(op)) {
        need(op);
      } else if (partOf[op] != part) {
        shared.insert(needed[next]);
      }
    }
  }

  bool canExpand() const {
    for (Operation *op = loop; !isa<VariantOp>(op); op = op->getParentOp())
      if (auto outer = dyn_cast<scf::ForOp>(op);
          outer ? !hasBound(outer, analysis.domain) : !isa<scf::IfOp>(op))
        return false;
    return llvm::all_of(
        shared, [](Value value) { return value.getType().isIntOrFloat(); });
  }

  void emit(unsigned part, ArrayRef<Expansion> temporaries) {
    IRMapping mapping;
    Operation *copy = Builder(loop).clone(*loop, mapping);
    for (auto [value, temporary] : llvm::zip(shared, temporaries)) {
      Value own = mapping.lookup(value);
      Builder builder(own.getDefiningOp());
      builder.setInsertionPointAfter(own.getDefiningOp());
      const Type type =
          own.getType().isInteger(1) ? builder.getI8Type() : own.getType();
      const Value offset = temporary.offset(builder, mapping);
      if (partOf[value.getDefiningOp()] == part)
        builder.store(builder.resize(own, type, false), temporary.buffer,
                      offset);
      else
        own.replaceAllUsesWith(
            builder.resize(builder.load(type, temporary.buffer, offset),
                           own.getType(), false));
    }
    for (auto [statement, owner] : partOf)
      if (owner != part)
        eraseAsUndefined(mapping.lookup(statement));
    simplify(copy);
  }

  scf::ForOp loop;
  ArrayRef<scf::ForOp> separate;
  DependenceAnalysis &analysis;
  const SmallVector<Operation *> accesses;
  SmallVector<Part> parts;
  llvm::MapVector<Operation *, unsigned> partOf;
  bool isClosed = true, hasLong = false;
  /// The values and the local arrays that several parts use.
  ValueSet shared, arrays;
  DenseSet<Operation *> seen;
};

} // namespace

bool distribute(scf::ForOp loop, ArrayRef<scf::ForOp> separate,
                DependenceAnalysis &analysis, bool mayAddTemporaries) {
  // The later parts of an iteration that has trapped would still run.
  if (loop.getNumResults() || holds<TrapOp, ScanOp>(loop))
    return false;
  Distributor distributor(loop, separate, analysis);
  if (!distributor.isLegal(mayAddTemporaries))
    return false;
  distributor.apply();
  return true;
}

bool splitOffResults(scf::ForOp loop, DependenceAnalysis &analysis) {
  if (holds<TrapOp>(loop))
    return false;
  for (const Value carried : loop.getRegionIterArgs())
    if (llvm::any_of(ForwardSlice(carried, loop).operations, hasOwnEffect))
      return false;
  SmallVector<Operation *> loads;
  for (const Value value : backwardSlice(loop.getYieldedValues(), loop)) {
    Operation *op = value.getDefiningOp();
    // Its work would be done twice.
    if (isa_and_nonnull<scf::ForOp, scf::WhileOp>(op))
      return false;
    if (isa_and_nonnull<LoadOp>(op))
      loads.push_back(op);
  }
  if (analysis.findConflict(loads, accessesIn(loop), {loop}))
    return false;
  analysis.commit();

  // The sums then stay beside what uses them.
  Builder builder(loop);
  scf::ForOp effects = builder.forRange(
      loop.getLowerBound(), countOf(loop), loop.getStep(), [&](Value counter) {
        IRMapping mapping;
        mapping.map(loop.getInductionVar(), counter);
        mapping.map(loop.getRegionIterArgs(), loop.getInitArgs());
        for (Operation &op : loop.getBody()->without_terminator())
          builder.clone(op, mapping);
      });
  effects->setAttrs(loop->getAttrDictionary());
  loop.getBody()->walk([](Operation *op) {
    if (hasOwnEffect(op))
      op->erase();
  });
  return true;
}

} // namespace tornado
