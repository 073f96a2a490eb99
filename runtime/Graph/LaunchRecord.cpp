#include "Graph/LaunchRecord.h"

namespace tornado {

MemoryUse::MemoryUse(const LoopCall &call, const Footprint &footprint)
    : roots(call.loop.roots.size), overwritten(denseWrites(call, footprint)) {
  auto note = [&](const abi::Access &access, Range range) {
    if (access.mode != abi::Mode::Write)
      inputs.push_back(range);
    if (access.mode != abi::Mode::Read)
      modified.push_back(range);
  };
  for (abi::U32 index = 0; index < call.loop.accesses.size; ++index) {
    const abi::Access &access = call.loop.accesses[index];
    if (access.root == abi::none)
      continue;
    const Range range = footprint.accesses[index].range;
    roots[access.root] = roots[access.root].hull(range);
    note(access, range);
  }

  std::vector<Row> sorted = footprint.rows;
  std::ranges::sort(sorted, {}, &Row::pointer);
  for (const Row &row : sorted) {
    if (rows.empty() || rows.back().first != row.pointer)
      rows.emplace_back(row.pointer, row.range);
    rows.back().second = rows.back().second.hull(row.range);
    note(call.loop.accesses[row.access], row.range);
  }

  // Changes are found by comparison, so the device must start from the host's
  // bytes wherever it may leave some alone.
  modified = subtract(coalesce(std::move(modified)), overwritten);
  inputs.insert(inputs.end(), modified.begin(), modified.end());
  inputs = coalesce(std::move(inputs));
}

} // namespace tornado
