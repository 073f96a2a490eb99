#include "tornado/Analysis/WideExtents.h"

#include "tornado/Dialect/Elements.h"

using namespace mlir;

namespace tornado {

static bool isLoadFromRoot(Operation *op) {
  return isa<LoadOp>(op) && bufferOf(op).getDefiningOp<RootOp>();
}

/// The outermost branch around a read that its offset can do without, or the
/// read itself.
static Operation *outermostBranch(Operation *read, Value offset) {
  Operation *outer = read;
  while (auto branch = dyn_cast<scf::IfOp>(outer->getParentOp())) {
    if (llvm::any_of(backwardSlice(offset, branch), [&](Value part) {
          Operation *op = part.getDefiningOp();
          return !isInvariant(part, branch) &&
                 !(op && (isHarmless(op) || isLoadFromRoot(op)));
        }))
      break;
    outer = branch;
  }
  return outer;
}

WideExtents::WideExtents(const AccessAnalysis &analysis,
                         const Inspector &inspector)
    : numbers(analysis.accesses.size(), abi::none), analysis(analysis) {
  const SmallVector<unsigned> own = inspector.numberExtents();
  if (holds<TrapOp, ScanOp, RowOp, scf::WhileOp>(analysis.scope) ||
      !inspector.canSurvey() || inspector.mayDoubt())
    return;
  unsigned count = 0;
  for (const unsigned extent : own)
    count = extent == abi::none ? count : std::max(count, extent + 1);
  DenseMap<unsigned, unsigned> wide;
  for (auto [index, access] : llvm::enumerate(analysis.accesses))
    if (own[index] != abi::none && access.mode == abi::Mode::Read) {
      numbers[index] =
          wide.try_emplace(own[index], count + wide.size()).first->second;
      Operation *branch = outermostBranch(access.op, access.offset);
      need(access.offset, branch);
      needPlaceOf(branch);
    }
  const bool hasLocals = llvm::any_of(needed, llvm::IsaPred<AllocaOp>);
  if (hasLocals || llvm::all_of(analysis.accesses, [&](const Access &access) {
        return access.mode == abi::Mode::Write ||
               inspector.keeps(access.op) == dependOn(access);
      }))
    llvm::fill(numbers, abi::none);
}

/// What lies in `branch` is computed before it.
void WideExtents::need(Value value, Operation *branch) {
  if (!value || isInvariant(value, analysis.scope))
    return;
  Operation *op = value.getDefiningOp();
  const bool isHoisted = op && branch && branch->isProperAncestor(op);
  if (!isHoisted && !seen.insert(value).second)
    return;
  Operation *owner = op ? op : value.getParentRegion()->getParentOp();
  needed.insert(owner);
  if (!isHoisted)
    needPlaceOf(owner);
  if (owner == analysis.scope)
    return;
  if (owner->getNumRegions())
    need(controlOf(owner), nullptr);
  for (const Value source : owner->getNumRegions()
                                ? mergedFrom(value)
                                : SmallVector<Value, 2>(owner->getOperands()))
    need(source, isHoisted ? branch : nullptr);
}

void WideExtents::needPlaceOf(Operation *op) {
  for (; op != analysis.scope; op = op->getParentOp())
    if (op->getParentOp() != analysis.scope)
      need(controlOf(op->getParentOp()), nullptr);
}

std::pair<Builder, Value>
WideExtents::hoist(NoteOp note,
                   function_ref<Value(Builder &, LoadOp, Value)> load) {
  Operation *branch = outermostBranch(note, note.getOffset());
  Builder builder(branch);
  IRMapping outside;
  const ValueSet slice = backwardSlice(note.getOffset(), branch);
  branch->walk([&](Operation *op) {
    if (op == branch || op->getNumResults() != 1 ||
        !slice.contains(op->getResult(0)))
      return;
    if (auto index = dyn_cast<LoadOp>(op))
      outside.map(
          index.getResult(),
          load(builder, index, outside.lookupOrDefault(index.getOffset())));
    else
      builder.clone(*op, outside);
  });
  return {builder, outside.lookupOrDefault(note.getOffset())};
}

} // namespace tornado
