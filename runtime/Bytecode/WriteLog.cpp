#include "Bytecode/WriteLog.h"

namespace tornado {

/// A host loop that writes one column after another would add to the strided
/// ranges without end. Beyond this many, writes are found by comparison.
static constexpr std::size_t maxStrided = 64;
/// A range that creeps forward needs a new block only now and then.
static constexpr std::uint64_t blockStep = 64 << 10;

static std::vector<Range> without(const std::vector<Range> &ranges,
                                  const RangeSet &holes) {
  std::vector<Range> rest;
  for (const Range range : ranges)
    std::ranges::copy(holes.missing(range), std::back_inserter(rest));
  return rest;
}

bool WriteLog::isCovered(Range range) const {
  return whole.contains(range) || uncertain.contains(range);
}

/// What a launch writes beyond what is entered, and no strided range can hold.
std::vector<Range> WriteLog::toCompare(const Writes &writes) const {
  std::vector<Range> ranges;
  for (const Range range : writes.uncertain)
    if (!isCovered(range))
      ranges.push_back(range);
  if (strided.size() >= maxStrided)
    for (const StridedRange &runs : writes.strided)
      if (!isCovered(runs.hull()) &&
          !std::ranges::count(strided, runs, &Strided::runs))
        ranges.push_back(runs.hull());
  return coalesce(std::move(ranges));
}

void WriteLog::track(Range range) {
  if (tracked.contains(range))
    return;
  const Range wider = alignOutwards(range, blockStep);
  for (std::uint64_t begin = wider.begin; begin < wider.end;) {
    const auto next = blocks.upper_bound(begin);
    if (next != blocks.end() && next->second.range.begin <= begin) {
      begin = next->first;
      continue;
    }
    const Range room{begin,
                     next == blocks.end()
                         ? wider.end
                         : std::min(wider.end, next->second.range.begin)};
    // Not cleared, so that the parts that are never used take no memory.
    blocks[room.end] = {
        room, std::make_shared_for_overwrite<std::byte[]>(room.size())};
  }
  tracked.add(range);
}

std::vector<Selection::Compared> WriteLog::baselinesOf(Range range) const {
  std::vector<Selection::Compared> parts;
  for (auto next = blocks.upper_bound(range.begin);
       next != blocks.end() && next->second.range.overlaps(range); ++next) {
    const auto &[room, bytes] = next->second;
    const Range part = room.intersect(range);
    parts.push_back({part, {bytes, bytes.get() + (part.begin - room.begin)}});
  }
  return parts;
}

void WriteLog::expect(const Writes &writes) {
  for (const Range range : writes.uncertain)
    if (!tracked.contains(range))
      for (const Range part : subtract({range}, writes.readWhole))
        track(part);
}

void WriteLog::listUpload(Program &program, Range range,
                          std::vector<Piece> &pieces) {
  forget(range);
  for (const Range part : tracked.missing(range))
    pieces.push_back({part, nullptr});
  for (const Range watched : tracked.within(range)) {
    for (const Selection::Compared &part : baselinesOf(watched)) {
      pieces.push_back({part.range, part.baseline.get()});
      program.staging.push_back(part.baseline);
    }
    current.add(watched);
  }
}

void WriteLog::appendUpload(Program &program, Opcode opcode, Extent extent) {
  std::vector<Piece> pieces;
  listUpload(program, extent.range, pieces);
  for (const auto &[range, copy] : pieces)
    program.append({opcode,
                    {extent.buffer, extent.part(range).offset, range.begin,
                     range.size(), hostAddress(copy)}});
}

void WriteLog::appendUploads(Program &program, Extent extent,
                             std::span<const Range> parts) {
  program.append({Opcode::TransferHostToDevicePieces,
                  {extent.buffer, extent.offset, extent.range.begin,
                   extent.range.size(), program.pieces.size()}});
  std::vector<Piece> &pieces = program.pieces.emplace_back();
  for (const Range part : parts)
    listUpload(program, part, pieces);
}

void WriteLog::appendUpload(Program &program, std::uint64_t buffer,
                            std::uint64_t offset, Column column) {
  program.append({Opcode::TransferHostToDeviceColumn,
                  {buffer, offset, column.begin, column.width * column.count,
                   program.columns.size()}});
  ColumnCopy &copy = program.columns.emplace_back(ColumnCopy{column});
  for (std::uint64_t number = 0; number < column.count; ++number)
    listUpload(program, column.run(number), copy.pieces);
}

void WriteLog::appendWriteBacks(Program &program, std::uint64_t buffer,
                                std::uint64_t offset, Column column,
                                std::span<const Range> parts) const {
  program.append({Opcode::TransferDeviceToHostColumn,
                  {buffer, offset, column.begin, column.width * column.count,
                   program.columns.size()}});
  ColumnCopy &copy = program.columns.emplace_back(ColumnCopy{column});
  for (const Range part : parts)
    copy.selections.push_back(select(part));
}

std::vector<Range> WriteLog::lackingBaselines(const Writes &writes) const {
  std::vector<Range> ranges = subtract(toCompare(writes), writes.readWhole);
  for (const RangeSet *enough : {&current, &whole, &exclusive})
    ranges = without(ranges, *enough);
  return ranges;
}

void WriteLog::appendBaseline(Program &program, Extent extent) {
  track(extent.range);
  for (const auto &[part, baseline, hasWholeWords] :
       baselinesOf(extent.range)) {
    program.append({Opcode::TransferDeviceToHostAlways,
                    {extent.buffer, extent.part(part).offset,
                     hostAddress(baseline.get()), part.size(), true}});
    program.staging.push_back(baseline);
  }
}

bool WriteLog::note(const Writes &writes) {
  bool changed = false;
  for (const Range range : lackingBaselines(writes))
    changed |= current.add(range);
  for (const Range range : toCompare(writes))
    changed |= uncertain.add(range);
  for (const StridedRange &runs : writes.strided) {
    if (isCovered(runs.hull()))
      continue;
    const auto found = std::ranges::find(strided, runs, &Strided::runs);
    Strided &entry = found == strided.end()
                         ? strided.emplace_back(Strided{runs, {}})
                         : *found;
    changed |= entry.pending.add(runs.hull());
  }
  for (const Range range : writes.overwritten)
    changed |= whole.add(range);
  for (const Range range : writes.narrow)
    changed |= narrow.add(range);
  for (const Range range : writes.readWhole)
    changed |= exclusive.add(range);
  return changed;
}

void WriteLog::select(Range range, Selection &selection) const {
  std::ranges::copy(whole.within(range), std::back_inserter(selection.whole));
  const std::vector<Range> rest = whole.missing(range);
  std::vector<Range> alone;
  for (const Range part : rest)
    for (const Range written : uncertain.within(part))
      std::ranges::copy(exclusive.within(written), std::back_inserter(alone));
  std::ranges::copy(alone, std::back_inserter(selection.exclusive));
  for (const Range part : subtract(rest, alone)) {
    for (const Range known : current.within(part))
      for (Selection::Compared &compared : baselinesOf(known)) {
        compared.hasWholeWords = !narrow.overlaps(compared.range);
        selection.compared.push_back(std::move(compared));
      }
    for (const auto &[runs, pending] : strided)
      for (const Range window : pending.within(part))
        selection.strided.emplace_back(runs, window);
  }
}

Selection WriteLog::select(Range range) const {
  Selection selection{range};
  select(range, selection);
  return selection;
}

void WriteLog::appendWriteBacks(Program &program, Extent extent,
                                std::span<const Range> parts) const {
  const auto &[buffer, offset, range] = extent;
  if (parts.size() == 1)
    return appendWriteBack(program, extent, range.begin);
  Selection &selection = program.selections.emplace_back(Selection{range});
  for (const Range part : parts)
    select(part, selection);
  program.append(
      {Opcode::TransferDeviceToHostChanges,
       {buffer, offset, range.begin, range.size(), program.selections.size()}});
}

void WriteLog::appendWriteBack(Program &program, Extent extent,
                               std::uint64_t host) const {
  const auto &[buffer, offset, range] = extent;
  if (whole.contains(range))
    return program.append({Opcode::TransferDeviceToHostAlways,
                           {buffer, offset, host, range.size()}});
  program.selections.push_back(select(range));
  program.append(
      {Opcode::TransferDeviceToHostChanges,
       {buffer, offset, host, range.size(), program.selections.size()}});
}

void WriteLog::clearWrites(Range range) {
  whole.remove(range);
  uncertain.remove(range);
  narrow.remove(range);
  for (Strided &entry : strided)
    entry.pending.remove(range);
  std::erase_if(strided,
                [](const Strided &entry) { return entry.pending.empty(); });
}

/// A baseline is current afterwards only where it was compared with.
void WriteLog::noteWriteBack(Range range) {
  for (const Range part : whole.within(range))
    exclusive.add(part);
  for (const Range part : exclusive.within(range))
    current.remove(part);
  clearWrites(range);
}

void WriteLog::claim(Range range) {
  uncertain.add(range);
  exclusive.add(range);
}

void WriteLog::distrust(Range range) {
  exclusive.add(range);
  current.remove(range);
}

void WriteLog::forget(Range range) {
  clearWrites(range);
  exclusive.remove(range);
  current.remove(range);
}

void WriteLog::discard(Range range) {
  forget(range);
  if (!tracked.remove(range))
    return;
  for (auto next = blocks.upper_bound(range.begin);
       next != blocks.end() && next->second.range.overlaps(range);)
    next = tracked.overlaps(next->second.range) ? std::next(next)
                                                : blocks.erase(next);
}

} // namespace tornado
