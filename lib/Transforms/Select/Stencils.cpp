// Where one row reads what the next one does, a thread runs several: it loads
// shared elements once, and has more loads in flight.

#include "Selector.h"

#include "tornado/Dialect/Elements.h"

using namespace mlir;

namespace tornado {

bool Selector::isStencil() const {
  if (!isFree || forCpu || order.size() < 2 ||
      holds<scf::ForOp, scf::WhileOp>(nest) ||
      countOperations(nest) * 2 > maxUnrolledOperations)
    return false;
  for (const Access &a : analysis.accesses)
    for (const Access &b : analysis.accesses) {
      LoadOp first = slotOf(a.buffer), second = slotOf(b.buffer);
      if (first && second && first != second &&
          first.getBuffer() == second.getBuffer() && a.offset == b.offset)
        return true;
      if (a.buffer == b.buffer && a.linear && b.linear &&
          a.linear->form.strides.contains(order[1]) &&
          a.linear->form + LinearForm{a.linear->form.stride(order[1]), {}} ==
              b.linear->form)
        return true;
    }
  return false;
}

Offer &Selector::offerRows(StringRef name, const Twine &description, int width,
                           int height) {
  Offer &made = offerThreads(name, description, width, height);
  // In three dimensions a group takes several planes, which meet in its cache.
  if (order.size() > 2) {
    made.plan.groupLimits = {32, 2};
    if (!results.slots)
      made.plan.groupSize /= 2;
  }
  made.isWorthwhile = fillsInTiles();
  // Loads under a branch are not shared.
  if (llvm::all_of(analysis.accesses, [&](const Access &access) {
        return access.op->getParentOp() == nest;
      }))
    made.cost = made.cost / 2;
  return made;
}

/// Otherwise the warps at the ends of a row wait for the points there, one
/// after another.
void Selector::allowOverruns(Offer &offer) {
  if (!llvm::all_of(*nest.getBody(), [](Operation &op) {
        return isa<LoadOp, StoreOp, ContributeOp>(op) ||
               (isHarmless(&op) && !isa<RowOp>(op));
      }))
    return;
  Linearizer &linearizer = analysis.linearizer;
  Formula haveRoom = truth();
  for (const Access &access : analysis.accesses) {
    if (access.mode != abi::Mode::Read ||
        !analysis.variesWith(access.offset, order[0]))
      continue;
    if (!isStreamed(access) || !access.linear->form.strides.contains(order[1]))
      return;
    const Formula pitch(host, linearizer.materialize(
                                  host, access.linear->form.stride(order[1])));
    haveRoom =
        haveRoom & (max(pitch, pitch * -1) >=
                    std::int64_t{access.width()} * offer.plan.layout.tile[0]);
  }
  offer.isLegal = offer.isLegal & haveRoom;
  offer.plan.overruns = 1;
}

/// A stencil's interior starts off its rows' alignment, so threads start early
/// by as much.
void Selector::offerVectorRows(int height) {
  const Access *store =
      llvm::find_if(analysis.accesses, [&](const Access &access) {
        return access.mode != abi::Mode::Read && isStreamed(access);
      });
  if (store == analysis.accesses.end())
    return;
  const std::int64_t width = std::min(vectorBytes / store->width(), 8U),
                     skew = llvm::mod(store->linear->form.base.constantTerm() /
                                          store->width(),
                                      width);
  SmallVector<const Access *> aligned;
  for (const Access &access : analysis.accesses)
    if (const std::int64_t element = access.width();
        isStreamed(access) && element * width <= vectorBytes &&
        (access.linear->form.base.constantTerm() - skew * element) %
                (element * width) ==
            0)
      aligned.push_back(&access);
  if (aligned.size() < 2)
    return;
  // Other planes, narrow elements and pointers to rows all take registers.
  if (order.size() > 2 || width > 4 || holds<RowOp>(nest))
    height = 2;
  Offer &made = offerRows(
      "vector_rows",
      Twine(width) + " x " + Twine(height) +
          " iterations to a thread, with vector accesses in the interior",
      static_cast<int>(width), height);
  made.plan.skew = static_cast<int>(skew);
  requireAligned(made, aligned);
  allowOverruns(made);
}

void Selector::offerStencil() {
  const int height = countOperations(nest) * 4 > maxUnrolledOperations ? 2 : 4;
  offerVectorRows(height);
  offerRows("rows",
            Twine(height) + " rows to a thread, which share their loads", 1,
            height);
}

} // namespace tornado
