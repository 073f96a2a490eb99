#include "Graph/LaunchRecord.h"

#include "Drivers/Host/HostStore.h"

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

std::vector<Range> MemoryUse::placed() const {
  std::vector<Range> ranges = roots;
  for (const auto &[pointer, range] : rows)
    ranges.push_back(range);
  return coalesce(std::move(ranges));
}

std::uint64_t addressIn(const Mirror &stored, Range range) {
  return storeAddress(*stored.buffer) + stored.offsetOf(range.begin);
}

std::uint64_t Homes::addressOf(Range range) const {
  for (const Mirror *mirror : stored)
    if (mirror->span.contains(range))
      return addressIn(*mirror, range);
  return range.begin;
}

Placement choosePlacement(const abi::Loop &loop, const DeviceInfo &device) {
  if (std::ranges::count(loop.arguments, abi::Parameter::Rows,
                         &abi::Argument::kind))
    return Placement::Packed;
  // A loop that prints has to run twice if its log overflows.
  if (loop.print)
    return Placement::Copied;
  return device.sharesHostMemory ? Placement::InPlace : Placement::Resident;
}

} // namespace tornado
