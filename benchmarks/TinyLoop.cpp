#include "TinyLoop.h"
#include "Opaque.h"
#include "tornado/DataRegion.h"

namespace tornado::bench {

static void addTerm(std::uint32_t *totals, std::uint32_t term, int n) {
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    totals[i] += term;
}

static Checkpoint addTerms(Words &totals, int first, int end) {
  const auto start = Clock::now();
  for (int term = first; term < end; ++term)
    addTerm(totals.data(), term, totals.size());
  const Milliseconds elapsed = Clock::now() - start;
  // Bringing the data back might also free what the launches have piled up.
  const DataRegion stay(totals);
  return {elapsed, residentBytes()};
}

Checkpoints launchTinyLoops(Words &totals, int launches, int early) {
  // Adding nothing puts the data on the device.
  addTerm(totals.data(), 0, totals.size());
  const Checkpoint head = addTerms(totals, 0, early);
  const Checkpoint tail = addTerms(totals, early, launches);
  return {head, {head.elapsed + tail.elapsed, tail.residentBytes}};
}

} // namespace tornado::bench
