#include "tornado/Analysis/Scratch.h"

#include "tornado/Analysis/Intervals.h"
#include "tornado/Dialect/Elements.h"

using namespace mlir;

namespace tornado {

static bool follows(Operation *later, Operation *earlier) {
  Operation *around = earlier->getBlock()->findAncestorOpInBlock(*later);
  return around && earlier->isBeforeInBlock(around);
}

static bool isMultiple(const LinearForm &form, std::int64_t step) {
  return form.base.dividedBy(step) &&
         llvm::all_of(form.strides, [&](const auto &entry) {
           return entry.second.dividedBy(step).has_value();
         });
}

/// In elements. The gaps take room too.
static constexpr std::int64_t maxStep = 4;

static std::optional<ScratchRow>
filledBy(StoreOp store, ArrayRef<Operation *> accesses, Domain &domain) {
  auto fill = dyn_cast<scf::ForOp>(store->getParentOp());
  Operation *loop = store->getParentOp()->getParentOp();
  if (!fill || !isa<scf::ForOp, NestOp>(loop) || !countOf(fill) ||
      !isInvariant(countOf(fill), domain.scope))
    return std::nullopt;
  const std::int64_t width = byteWidth(elementOf(store));
  const std::optional<LinearForm> form = domain.formOf(store.getOffset());
  const std::int64_t step =
      form && form->strides.size() == 1
          ? form->strides.begin()->second.constant().value_or(0)
          : 0;
  if (step < width || step > maxStep * width || step % width ||
      form->strides != (domain.counter(fill.getInductionVar()) * step).strides)
    return std::nullopt;
  const LinearForm start{form->base, {}};
  SmallVector<LinearForm> counts;
  if (const Domain::Limits limits = domain.limitsOf(countOf(fill));
      limits.areExact && limits.forms.size() == 1)
    counts.push_back(limits.forms[0]);
  if (const auto whole = domain.formOf(countOf(fill)))
    counts.push_back(*whole);

  for (Operation *access : accesses) {
    const std::optional<LinearForm> own = domain.formOf(offsetOf(access));
    if (!loop->isAncestor(access) || elementOf(access) != elementOf(store))
      return std::nullopt;
    if (step != width && !(own && isMultiple(*own - start, step)))
      return std::nullopt;
    LinearForm least, most;
    if (own) {
      least = most = *own;
    } else {
      const ConstantIntRanges range = rangeAt(offsetOf(access), access);
      if (!range.smin().isSignedIntN(32) || !range.smax().isSignedIntN(32))
        return std::nullopt;
      least = {range.smin().getSExtValue(), {}};
      most = {range.smax().getSExtValue(), {}};
    }
    if (!domain.proves(least - start, access) ||
        llvm::none_of(counts, [&](const LinearForm &count) {
          return domain.proves(start + (count + -1) * step - most, access);
        }))
      return std::nullopt;
    if (isa<LoadOp>(access) && !follows(access, fill) &&
        !(own == form && follows(access, store)))
      return std::nullopt;
  }
  return ScratchRow{loop, form->base,       countOf(fill),
                    step, elementOf(store), to_vector(accesses)};
}

std::optional<ScratchRow> findScratchRow(Value buffer, Domain &domain) {
  const auto accesses =
      llvm::filter_to_vector(accessesIn(domain.scope), [&](Operation *access) {
        return bufferOf(access) == buffer;
      });
  if (llvm::none_of(accesses, llvm::IsaPred<LoadOp>))
    return std::nullopt;
  for (Operation *access : accesses)
    if (auto store = dyn_cast<StoreOp>(access))
      if (auto row = filledBy(store, accesses, domain))
        return row;
  return std::nullopt;
}

bool isInRectangle(Operation *loop, Operation *scope) {
  for (; !isa<func::FuncOp, NestOp>(loop); loop = loop->getParentOp())
    if (auto own = dyn_cast<scf::ForOp>(loop);
        !own || !countOf(own) || !isInvariant(countOf(own), scope))
      return false;
  return true;
}

} // namespace tornado
