// The members of PlanMemory that serve host code while a task runs.

#include "Plan/PlanMemory.h"

namespace tornado {

using abi::Touch;

/// How much is compared with the host's array when host code first touches it.
static constexpr std::uint64_t adoptedBytes = 16 << 10;
/// A stub reads a few scalars, but an inspector reads on. So loans double, up
/// to a megabyte.
static constexpr unsigned maxLoanLevel = 20;

static Range around(Range range, std::uint64_t step) {
  return alignOutwards({range.begin, std::min(range.end, UINT64_MAX - step)},
                       step);
}

void PlanMemory::showInHost(Range range, HostEdits &displaced) {
  if (!isAhead(range))
    return;
  const Mirror &home = stash(range);
  dispatcher().waitForHost(/*toWrite=*/true);
  for (const Range part : home.valid.within(range))
    displaced.setAside(part, hostPointer(addressIn(home, part)));
}

/// Makes the user's array show what the plan holds from an earlier execution.
void PlanMemory::adopt(Range range) {
  if (unverified.overlaps(range))
    for (const Range old : unverified.within(around(range, adoptedBytes))) {
      showInHost(old, edits);
      unverified.remove(old);
    }
}

Range PlanMemory::lend(Range range, Touch how) {
  dispatcher().waitForHost(/*toWrite=*/how != Touch::Read);
  Range gap = range;
  for (const Range part : named.all.missing(range))
    gap = touchTables(part, how, named.all.gapAround(part));
  if (!named.all.overlaps(range))
    return gap;
  gap = range;
  const std::uint64_t step = std::uint64_t{1}
                             << std::min(4 + loans++, maxLoanLevel);
  for (const Range window : named.all.within(around(range, step))) {
    for (const Range part : lent.missing(window)) {
      showInHost(part, displacedByLoans);
      lent.add(part);
    }
    if (how != Touch::Read)
      beforeStubs.add(window.intersect(range));
    else if (window.contains(range))
      gap = window;
  }
  return gap;
}

/// What the tables hold is the plan's already.
void PlanMemory::takeIn(HostCopies &copies) {
  copies.putBack([&](Range changed) {
    if (&copies == &beforeStubs)
      return takeIn(changed);
    for (const Range part : heldNowhere(changed))
      takeIn(part);
  });
}

void PlanMemory::endLoans() {
  if (std::exchange(loans, 0) == 0)
    return;
  takeIn(beforeStubs);
  displacedByLoans.restore();
  lent = {};
}

void PlanMemory::shelter(const std::vector<Range> &written) {
  endLoans();
  dispatcher().waitForHost(/*toWrite=*/true);
  for (const NamedRanges::Buffer &buffer : named.buffers)
    if (overlapsAny(written, buffer.range) || isAhead(buffer.range))
      beforeHostLoops.add(buffer.range);
}

Range PlanMemory::touch(Range range, Touch how) {
  if (how != withoutLoop(how))
    return lend(range, withoutLoop(how));
  // A stub's own variables end before its results are in.
  if (how != Touch::Free || named.all.overlaps(range))
    endLoans();
  if (how == Touch::Read || how == Touch::Update) {
    adopt(range);
  } else {
    unverified.remove(range);
    edits.drop(range);
  }
  if (how == Touch::Free) {
    expected.remove(range);
    beforeHostLoops.drop(range);
  }
  dispatcher().waitForHost(/*toWrite=*/how != Touch::Read);
  return touchTables(range, how, unverified.gapAround(range));
}

void PlanMemory::release(Range range) {
  touch(range, Touch::Read);
  dispatcher().waitForHost(/*toWrite=*/true);
  forget(range);
}

} // namespace tornado
