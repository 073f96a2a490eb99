#include "Launch/LaunchRecord.h"

#include "Abi/Images.h"
#include "Drivers/Host/HostStore.h"

namespace tornado {

/// The bytes of an access, if it surely touches them all and they have a shape.
static std::optional<StridedRange> runsOf(const AccessFootprint &access) {
  if (!access.exact || !access.pattern)
    return std::nullopt;
  std::vector<StridedRange::Axis> axes;
  axes.reserve(access.pattern->axes.size());
  for (const StridedAccess::Axis &axis : access.pattern->axes)
    axes.push_back({static_cast<std::uint64_t>(std::abs(axis.stride)),
                    static_cast<std::uint64_t>(axis.count)});
  const std::uint64_t begin = access.pattern->hull().value_or(Range{}).begin;
  return StridedRange::of({begin, begin + access.pattern->width},
                          std::move(axes));
}

static bool touchesWholeWords(const AccessFootprint &access) {
  constexpr std::int64_t word = Selection::word;
  return access.pattern && access.pattern->width % word == 0 &&
         access.pattern->base % word == 0 &&
         std::ranges::all_of(access.pattern->axes,
                             [](const StridedAccess::Axis &axis) {
                               return axis.stride % word == 0;
                             });
}

MemoryUse::MemoryUse(const LoopCall &call, const Footprint &footprint,
                     const std::vector<Range> &onDevice)
    : roots(call.loop.roots.size) {
  overwritten = denseWrites(call, footprint);
  for (abi::U32 index = 0; index < call.loop.accesses.size; ++index) {
    const abi::Access &access = call.loop.accesses[index];
    if (access.root == abi::none)
      continue;
    const AccessFootprint &found = footprint.accesses[index];
    roots[access.root] = roots[access.root].hull(found.range);
    if (const std::uint64_t root = call.rootAddress(access.root);
        overlapsAny(onDevice, {root, root + 1})) {
      foreign.push_back(roots[access.root]);
      if (access.mode != abi::Mode::Read)
        foreignWritten.push_back(found.range);
      continue;
    }
    if (access.mode != abi::Mode::Write && !(access.flags & abi::FollowsStore))
      inputs.push_back(found.range);
    if (access.mode == abi::Mode::Read) {
      if (found.exact && found.pattern && found.pattern->isDense() &&
          !(access.flags & abi::FollowsStore))
        readWhole.push_back(found.range);
    } else if (!subtract({found.range}, overwritten).empty()) {
      modified.push_back(found.range);
      if (!touchesWholeWords(found))
        narrow.push_back(found.range);
      if (const std::optional<StridedRange> runs = runsOf(found))
        strided.push_back(*runs);
      else
        uncertain.push_back(found.range);
    }
  }

  std::vector<Row> sorted = footprint.rows;
  std::ranges::sort(sorted, {}, &Row::pointer);
  std::uint64_t lastPointer = 0;
  for (const Row &row : sorted) {
    if (rows.empty() || row.pointer > lastPointer)
      rows.emplace_back(row.pointer, row.range);
    lastPointer = std::max(lastPointer, row.lastPointer);
    rows.back().second = rows.back().second.hull(row.range);
    inputs.push_back(row.range);
    if (call.loop.accesses[row.access].mode != abi::Mode::Read) {
      modified.push_back(row.range);
      uncertain.push_back(row.range);
      narrow.push_back(row.range);
    }
  }

  foreign = coalesce(std::move(foreign));
  foreignWritten = coalesce(std::move(foreignWritten));
  if (!foreign.empty())
    overwritten = subtract(overwritten, foreign);
  narrow = coalesce(std::move(narrow));
  readWhole = coalesce(std::move(readWhole));
  uncertain = subtract(coalesce(std::move(uncertain)), overwritten);
  // A range is current on the device as a whole, so the device must start from
  // the host's bytes wherever it may leave some alone.
  modified = subtract(coalesce(std::move(modified)), overwritten);
  inputs.insert(inputs.end(), modified.begin(), modified.end());
  inputs = coalesce(std::move(inputs));
}

std::vector<Range> MemoryUse::hostRoots() const {
  std::vector<Range> ranges = roots;
  std::erase_if(ranges, [&](Range root) { return overlapsAny(foreign, root); });
  return ranges;
}

std::vector<Range> MemoryUse::placed() const {
  std::vector<Range> ranges = hostRoots();
  for (const auto &[pointer, range] : rows)
    ranges.push_back(range);
  return coalesce(std::move(ranges));
}

std::vector<Range> MemoryUse::rowRanges() const {
  std::vector<Range> ranges;
  ranges.reserve(rows.size());
  for (const auto &[pointer, range] : rows)
    ranges.push_back(range);
  return ranges;
}

std::vector<Range> MemoryUse::written() const {
  std::vector<Range> ranges = modified;
  ranges.insert(ranges.end(), overwritten.begin(), overwritten.end());
  return coalesce(std::move(ranges));
}

std::uint64_t addressIn(const DeviceCopy &stored, Range range) {
  return storeAddress(*stored.buffer) + stored.offsetOf(range.begin);
}

std::uint64_t BackingStore::addressOf(Range range) const {
  for (const DeviceCopy *deviceCopy : stored)
    if (deviceCopy->span.contains(range))
      return addressIn(*deviceCopy, range);
  const auto copy = std::ranges::partition_point(
      copies, [&](const auto &each) { return each.first.end <= range.begin; });
  return copy != copies.end() && copy->first.contains(range)
             ? copy->second + (range.begin - copy->first.begin)
             : range.begin;
}

void BackingStore::appendUpload(Program &program, WriteLog &log,
                                Extent extent) const {
  constexpr Opcode opcode = Opcode::TransferHostToDeviceAlways;
  const auto &[buffer, offset, range] = extent;
  if (const std::uint64_t backing = addressOf(range); backing != range.begin)
    program.append({opcode, {buffer, offset, backing, range.size()}});
  else
    log.appendUpload(program, opcode, extent);
}

void BackingStore::appendWriteBack(Program &program, const WriteLog &log,
                                   Extent extent) const {
  const auto &[buffer, offset, range] = extent;
  if (const std::uint64_t backing = addressOf(range); backing != range.begin)
    program.append({Opcode::TransferDeviceToHostAlways,
                    {buffer, offset, backing, range.size()}});
  else
    log.appendWriteBack(program, extent, backing);
}

std::uint64_t totalSize(const Temporaries &temporaries) {
  std::uint64_t total = 0;
  for (const auto &[number, size] : temporaries)
    total += std::min(size, UINT64_MAX - total);
  return total;
}

bool LaunchRecord::mayAbandon() const {
  return call.loop.mayAbandon &&
         std::ranges::any_of(kernels, [](const ScheduledKernel &kernel) {
           return std::ranges::count(kernel.launch->arguments,
                                     abi::Parameter::Log, &abi::Argument::kind);
         });
}

bool hasRows(const abi::Loop &loop) {
  bool found = false;
  forEachLaunch(loop, [&](const abi::Launch &launch) {
    for (const abi::Argument &argument : launch.arguments)
      found |= argument.kind == abi::Parameter::Rows;
  });
  return found;
}

Placement choosePlacement(const abi::Loop &loop, const DeviceInfo &device,
                          bool keepsOffHost) {
  const bool isInTable = !keepsOffHost && !device.sharesHostMemory;
  // The host follows pointers to format text.
  if (isInTable && !loop.printsText)
    return Placement::Resident;
  if (hasRows(loop) &&
      (keepsOffHost || !device.readsAnyHostMemory || loop.print))
    return Placement::Packed;
  // A loop that prints has to run twice if its log overflows.
  if (loop.print)
    return Placement::Copied;
  return keepsOffHost ? Placement::Resident : Placement::InPlace;
}

std::optional<std::vector<Range>> spansFor(std::vector<Range> rows,
                                           const std::vector<Range> &roots) {
  constexpr std::size_t mostSpans = 64;
  constexpr std::uint64_t nearby = 8 << 10, spareBytes = 64 << 20;
  rows = coalesce(std::move(rows));
  const std::uint64_t used = totalSize(rows);
  std::optional<std::vector<Range>> best;
  // Kernels find a row faster among a few, which is worth some memory.
  for (std::uint64_t gap = nearby; !best || best->size() > abi::nearRows;
       gap *= 4) {
    std::vector<Range> spans;
    for (const Range row : rows)
      if (!spans.empty() && row.begin - spans.back().end <= gap)
        spans.back().end = row.end;
      else
        spans.push_back(row);
    rows = std::move(spans);
    if (totalSize(rows) > 4 * used + (best ? 0 : spareBytes))
      break;
    if (rows.size() <= mostSpans)
      best = rows;
  }
  if (!best)
    return std::nullopt;
  best->insert(best->end(), roots.begin(), roots.end());
  return coalesce(std::move(*best));
}

} // namespace tornado
