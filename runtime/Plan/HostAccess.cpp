// The members of PlanMemory that serve host code while a task runs.

#include "Plan/PlanTable.h"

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
  const DeviceCopy &backing = stash(range);
  dispatcher().waitForHost(/*toWrite=*/true);
  for (const Range part : backing.valid.within(range)) {
    const std::byte *plans = hostPointer(addressIn(backing, part));
    const std::vector users(hostPointer(part.begin), hostPointer(part.end));
    std::vector shown = users;
    const Range copy{hostAddress(shown.data()),
                     hostAddress(shown.data() + shown.size())};
    Selection selection = log.select(part);
    std::ranges::copy(unverified.within(part),
                      std::back_inserter(selection.whole));
    selection.store(0, copy, plans);
    displaced.setAside(part, users.data(), shown.data());
  }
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

void PlanMemory::takeIn(Range range) {
  forget(range);
  DeviceCopy &backing =
      *store().place({named.widen(range, UINT64_MAX)}).front();
  supply(store(), backing, range);
  backing.dirty.add(range);
  log.claim(range);
}

/// The user's array is about to lose the plan's bytes, or may have.
void PlanMemory::reclaim(Range range) {
  for (const Range part : heldNowhere(range))
    takeIn(part);
  std::vector<Range> clean{range};
  forEachCopy(range, [&](Table &, const DeviceCopy &deviceCopy) {
    clean = subtract(clean, deviceCopy.dirty.within(range));
  });
  forEachCopy(range, [&](Table &, DeviceCopy &deviceCopy) {
    for (const Range part : clean)
      for (const Range valid : deviceCopy.valid.within(part))
        deviceCopy.dirty.add(valid);
    clean = subtract(clean, deviceCopy.valid.within(range));
  });
  log.claim(range);
}

void PlanMemory::takeIn(HostCopies &copies) {
  copies.putBack([&](Range changed) {
    if (&copies == &beforeStubs)
      return takeIn(changed);
    reclaim(changed);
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

void PlanMemory::noteCameBack(Range buffer) {
  for (const Range part : uploadedAlways.within(buffer))
    dueBack.add(part);
}

void PlanMemory::noteHostUse(Range range) {
  for (const Range part : uploadedAlways.within(range))
    if (const Range buffer = named.widen(part, UINT64_MAX);
        !dueBack.contains(part) &&
        (isAhead(buffer) || openLoans.overlaps(buffer) ||
         beforeHostLoops.overlaps(buffer)))
      noteCameBack(buffer);
  openLoans.dropBuffers(range);
}

void PlanMemory::endOpenLoans() {
  for (const Range buffer : openLoans.dropChanged(allAddresses))
    noteCameBack(buffer);
  for (const Range range : std::exchange(dueBack, {})) {
    sendToHost(range);
    dispatcher().waitForHost(/*toWrite=*/true);
  }
  openLoans.takeBack([&](Range part) { reclaim(part); });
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
    dropped.remove(range);
    edits.drop(range);
  }
  if (how == Touch::Free) {
    expected.remove(range);
    beforeHostLoops.drop(range);
    openLoans.dropBuffers(range);
    dueBack.remove(range);
  }
  dispatcher().waitForHost(/*toWrite=*/how != Touch::Read);
  // No neighbour may come from another buffer.
  const Range bounds = named.all.overlaps(range)
                           ? named.widen(range, UINT64_MAX)
                           : named.all.gapAround(range);
  return touchTables(range, how, bounds.intersect(unverified.gapAround(range)));
}

void PlanMemory::show(Range range) {
  endLoans();
  dispatcher().waitForHost(/*toWrite=*/true);
  for (const NamedRanges::Buffer &buffer : named.buffers)
    if (const Range open = buffer.range.intersect(range);
        !open.empty() && !beforeHostLoops.overlaps(open))
      lendToUnknownCode(buffer.range, open);
  touch(range, Touch::Read);
}

void PlanMemory::flush(Range range) {
  show(range);
  dispatcher().waitForHost(/*toWrite=*/true);
  forget(range);
}

void PlanMemory::lendToUnknownCode(Range buffer, Range range) {
  if (!openLoans.dropChanged(buffer).empty())
    noteCameBack(buffer);
  std::vector<Range> results;
  forEachCopy(range, [&](Table &, const DeviceCopy &deviceCopy) {
    std::ranges::copy(deviceCopy.dirty.within(range),
                      std::back_inserter(results));
  });
  for (const Range part : results)
    openLoans.lend(buffer, part, [&](Range wanted, std::uint64_t host) {
      sendResults(wanted, host);
      dispatcher().waitForHost(/*toWrite=*/true);
    });
}

} // namespace tornado
