#include "tornado/Analysis/Dependences.h"

#include "tornado/Analysis/Slices.h"

using namespace mlir;

namespace tornado {

/// Bounds the compile time. Past it, everything conflicts.
static constexpr unsigned maxQueries = 2000;

DependenceAnalysis::DependenceAnalysis(VariantOp variant)
    : domain(variant), variant(variant),
      opaque(variant, Linearizer::Mode::Opaque) {
  variant.walk(
      [&](StoreOp store) { written.insert(arrayOf(store.getBuffer())); });
}

LinearForm DependenceAnalysis::inSecond(const LinearForm &form,
                                        Operation *within) const {
  return inSecondIteration(form, [&](unsigned counter) {
    return opaque.linearizer.counters[counter].loop->isProperAncestor(within);
  });
}

/// Atomic updates of one kind may run in any order.
static bool commute(Operation *first, Operation *second) {
  return first->hasAttr(atomicAttrName) && second->hasAttr(atomicAttrName) &&
         first->getAttr(updateAttrName) == second->getAttr(updateAttrName) &&
         elementOf(first) == elementOf(second) &&
         (elementOf(first).isInteger() ||
          !first->getParentOfType<func::FuncOp>()->hasAttr(unfusedAttrName));
}

/// Two indices that wrap alike are equal only if their distance is a multiple
/// of 2^31. A few elements for each iteration cannot add up to that.
static bool isShortOfWrapping(const LinearValue &a, const LinearValue &b,
                              const LinearForm &distance, std::int64_t width) {
  constexpr std::int64_t fewElements = 4;
  auto wrapsAlike = [&](const NoWrap &part) {
    return part.bits >= 31 && part.bits == a.noWraps[0].bits &&
           part.isSigned == a.noWraps[0].isSigned;
  };
  return a.noWraps.size() == 1 && b.noWraps.size() == 1 &&
         wrapsAlike(a.noWraps[0]) && wrapsAlike(b.noWraps[0]) &&
         distance.isAffine() && distance.strides.size() <= 2 &&
         distance.base.constant() &&
         llvm::isInt<16>(distance.base.constantTerm()) &&
         llvm::all_of(distance.strides, [&](const auto &entry) {
           return std::abs(entry.second.constantTerm()) <= fewElements * width;
         });
}

void DependenceAnalysis::requireOverlap(Polyhedron &set, Operation *first,
                                        Operation *second, Operation *within,
                                        bool splitsConstants,
                                        SmallVectorImpl<Check> &needed) {
  const auto p = opaque.linearizer.linearize(offsetOf(first)),
             q = opaque.linearizer.linearize(offsetOf(second));
  if (!p || !q)
    return;
  const LinearForm *a = &p->form, *b = &q->form;
  if ((p->mayWrap || q->mayWrap) &&
      !isShortOfWrapping(*p, *q, *a - inSecond(*b, within),
                         byteWidth(elementOf(first))))
    return;
  const auto subscripts =
      Subscripts::of(*a - inSecond(*b, within), opaque, splitsConstants);
  if (!subscripts)
    return;
  const unsigned firstWidth = byteWidth(elementOf(first)),
                 secondWidth = byteWidth(elementOf(second));
  set.require(subscripts->bytes + (firstWidth - 1));
  set.require(subscripts->bytes * -1 + (secondWidth - 1));
  for (const LinearForm &form : subscripts->forms)
    set.requireZero(form);
  for (const LinearForm &form : {*a, inSecond(*b, within)})
    for (const auto &[counter, stride] : form.strides)
      if (const auto range =
              opaque.linearizer.ranges.find(counter % secondIteration);
          range != opaque.linearizer.ranges.end() && range->second) {
        set.require(LinearForm{0, {{counter, 1}}});
        set.require(LinearForm{range->second - 1, {{counter, -1}}});
      }
  if (!subscripts->forms.empty())
    needed.push_back({*subscripts, std::max(firstWidth, secondWidth),
                      nameOfBuffer(bufferOf(first))});
}

bool DependenceAnalysis::mayConflict(Operation *first, Operation *second,
                                     const Instances &instances) {
  const Value buffer = bufferOf(first);
  if ((isa<LoadOp>(first) && isa<LoadOp>(second)) ||
      arrayOf(buffer) != arrayOf(bufferOf(second)) || commute(first, second))
    return false;
  scf::ForOp loop = instances.first;
  if (loop && loop == instances.second &&
      (loop->hasAttr(independentAttrName) ||
       (buffer.getDefiningOp<AllocaOp>() && !isInvariant(buffer, loop))))
    return false;
  LoadOp slot = slotOf(buffer);
  const bool isRow = buffer.getDefiningOp<RowOp>();
  if (++queries > maxQueries ||
      (isRow &&
       (!arrayOf(buffer).first || written.contains(arrayOf(slot.getBuffer())))))
    return true;
  // With constant counts too, the first answer is exact.
  auto hasSymbol = [&](const LinearForm &form) {
    return !form.base.constant();
  };
  return !isApart(first, second, instances, /*splitsConstants=*/false) &&
         !(llvm::any_of(
               llvm::concat<const LinearForm>(opaque.constraintsAt(first),
                                              opaque.constraintsAt(second)),
               hasSymbol) &&
           isApart(first, second, instances, /*splitsConstants=*/true));
}

bool DependenceAnalysis::isApart(Operation *first, Operation *second,
                                 const Instances &instances,
                                 bool splitsConstants) {
  scf::ForOp loop = instances.first;
  LoadOp slot = slotOf(bufferOf(first)), otherSlot = slotOf(bufferOf(second));
  Polyhedron set;
  SmallVector<Check, 2> needed;
  set.require(opaque.constraintsAt(first));
  for (const LinearForm &form : opaque.constraintsAt(second))
    set.require(inSecond(form, instances.within));
  requireOverlap(set, first, second, instances.within, splitsConstants, needed);
  // Two tables that are themselves rows may be one.
  if (slot && slot.getBuffer() == otherSlot.getBuffer() &&
      isInvariant(slot.getBuffer(), instances.within))
    requireOverlap(set, slot, otherSlot, instances.within, splitsConstants,
                   needed);

  auto isEmptyIn = [&](int direction) {
    Polyhedron part = set;
    const LinearForm ahead =
        inSecondIteration(
            opaque.counter(scf::ForOp(instances.second).getInductionVar())) -
        opaque.counter(loop.getInductionVar());
    part.require(ahead * direction + -1);
    return part.isEmpty();
  };
  if (loop ? !isEmptyIn(1) || (!instances.isEarlier && !isEmptyIn(-1))
           : !set.isEmpty())
    return false;
  for (const Check &check : needed)
    if (!llvm::is_contained(checks, check))
      checks.push_back(check);
  return true;
}

bool DependenceAnalysis::keepToSlices(Value buffer, ArrayRef<Operation *> first,
                                      ArrayRef<Operation *> second,
                                      const Instances &instances) {
  auto isOwn = [&](Operation *access) { return bufferOf(access) == buffer; };
  scf::ForOp loop = instances.first;
  if (!loop || buffer.getDefiningOp<RowOp>() || !isInvariant(buffer, loop) ||
      (loop == instances.second && loop->hasAttr(independentAttrName)))
    return false;
  SmallVector<SlicedAccess, 0> all;
  LinearForm common;
  for (auto [accesses, own] :
       {std::pair(first, loop), std::pair(second, instances.second)})
    for (Operation *access : llvm::make_filter_range(accesses, isOwn)) {
      const auto offset = opaque.linearizer.linearize(offsetOf(access));
      if (!offset || offset->mayWrap)
        return false;
      if (all.empty())
        for (const auto &[counter, stride] : offset->form.strides)
          if (opaque.linearizer.counters[counter].loop->isProperAncestor(
                  instances.within))
            common.strides[counter] = stride;
      all.push_back({offset->form - common,
                     opaque.numberOf(own.getInductionVar()),
                     byteWidth(elementOf(access))});
    }
  SmallVector<Polynomial, 0> strides;
  for (Operation *access : accessesIn(variant))
    if (const auto offset = isOwn(access)
                                ? opaque.linearizer.linearize(offsetOf(access))
                                : std::nullopt)
      for (const Polynomial &stride :
           llvm::make_second_range(offset->form.strides))
        if (!llvm::is_contained(strides, stride))
          strides.push_back(stride);
  Builder host(variant);
  const Value holds = buildSliceCheck(all, strides, host, opaque);
  if (holds)
    sliceChecks.emplace_back(holds, nameOfBuffer(buffer));
  return holds != nullptr;
}

std::optional<Conflict>
DependenceAnalysis::findConflict(ArrayRef<Operation *> first,
                                 ArrayRef<Operation *> second,
                                 const Instances &instances) {
  // So few are better asked about exactly, since that may need no check.
  constexpr std::size_t fewPairs = 256;
  DenseMap<Array, std::size_t> firsts, seconds;
  for (Operation *a : first)
    ++firsts[arrayOf(bufferOf(a))];
  for (Operation *b : second)
    ++seconds[arrayOf(bufferOf(b))];
  DenseMap<Value, bool> sliced;
  auto isSliced = [&](Value buffer) {
    const auto [entry, isNew] = sliced.try_emplace(buffer, false);
    if (isNew && written.contains(arrayOf(buffer)))
      entry->second = keepToSlices(buffer, first, second, instances);
    return entry->second;
  };
  for (Operation *a : first) {
    const Value buffer = bufferOf(a);
    if (sliced.lookup(buffer) ||
        (firsts[arrayOf(buffer)] * seconds[arrayOf(buffer)] > fewPairs &&
         isSliced(buffer)))
      continue;
    for (Operation *b : second)
      if (mayConflict(a, b, instances) && !isSliced(buffer))
        return Conflict{a, b};
  }
  return std::nullopt;
}

std::optional<Conflict> DependenceAnalysis::findCarried(scf::ForOp loop,
                                                        Operation *within) {
  const SmallVector<Operation *> accesses = accessesIn(loop);
  return findConflict(llvm::filter_to_vector(accesses, llvm::IsaPred<StoreOp>),
                      accesses, {within, loop});
}

SmallVector<std::pair<Value, StringRef>> DependenceAnalysis::takeChecks() {
  Builder host(variant);
  auto all = std::exchange(sliceChecks, {});
  for (const Check &check : std::exchange(checks, {}))
    all.emplace_back(check.subscripts.buildCheck(host, opaque, check.width),
                     check.name);
  return all;
}

Value DependenceAnalysis::takeCondition() {
  Builder host(variant);
  Value all = host.boolean(true);
  for (const auto &[holds, name] : takeChecks())
    all = host.bitAnd(holds, all);
  return all;
}

void DependenceAnalysis::commit() {
  for (const auto &[holds, name] : takeChecks())
    assume(variant, holds, "the rows of '" + name + "' do not overlap");
}

} // namespace tornado
