#include "Graph/PreparedLaunch.h"

#include "Bytecode/DeviceLog.h"
#include "Residency/Holdings.h"

namespace tornado {

static constexpr abi::U32 firstLogWords = 1 << 17;
static constexpr abi::U32 maxLogWords = 1 << 29;

PreparedLaunch::PreparedLaunch(const abi::Loop &loop, const abi::U64 *values,
                               const LaunchContext &context, bool keepsOffHost)
    : device(context.device), shape(values, values + loop.shapeValues),
      call(loop, shape.data()), record{call, {}} {
  checkCapabilities(loop, device.info);
  record.placement = choosePlacement(loop, device.info);
  if (record.placement == Placement::InPlace && keepsOffHost)
    record.placement = Placement::Resident;
  HostMemory memory = holdings::hostMemory;
  memory.isReadInPlace =
      record.placement == Placement::InPlace && device.info.readsAnyHostMemory;
  footprint = holdings::findFootprint(call, memory);
  sharing = checkDependences(call, footprint);
  record.memory = MemoryUse(call, footprint);
  record.logWords = loop.print ? firstLogWords : 0;
  placed = record.memory.placed();
  writtenRanges = record.memory.written();
  footprint.rows = {};
  for (abi::U32 index = 0; index < loop.accesses.size; ++index)
    if (const Range range = footprint.accesses[index].range;
        footprint.dependsOnData && loop.accesses[index].flags & abi::Steers &&
        !range.empty())
      steering.emplace_back(range, 0);
  schedule(record, footprint, sharing, context);
}

bool PreparedLaunch::fits(const abi::U64 *values, const MirrorTable &table,
                          bool isAlive) const {
  if (!std::equal(shape.begin(), shape.end(), values))
    return false;
  if (!footprint.dependsOnData)
    return true;
  // Only data that stays on the device is watched for changes.
  auto isUnchanged = [&](const auto &read) {
    const Mirror *mirror = table.find(read.first);
    return mirror && mirror->version == read.second;
  };
  auto isSafe = [&](Range range) {
    const Mirror *mirror = table.find(range);
    return mirror && mirror->alive.contains(range);
  };
  return record.placement == Placement::Resident &&
         std::ranges::all_of(steering, isUnchanged) &&
         (isAlive || std::ranges::all_of(record.memory.inputs, isSafe));
}

void PreparedLaunch::examineMappings() {
  SharedMappings &mappings = holdings::sharedMappings();
  sharedRanges = {};
  const bool isInPlace = record.placement == Placement::InPlace;
  // In place, the only matter is a second address for what the loop writes.
  if (!mappings.meets(isInPlace ? writtenRanges : placed))
    return;
  std::vector<Range> used = placed, changed = writtenRanges;
  for (const abi::Cell &cell : call.loop.cells) {
    used.push_back(call.rangeOf(cell));
    if (cell.mode != abi::Mode::Read)
      changed.push_back(call.rangeOf(cell));
  }
  if (mappings.alias(changed,
                     footprint.omitsReads ? std::vector{allAddresses} : used))
    throw Failure("it writes memory that it also uses through a second "
                  "mapping of the same pages");
  if (record.placement == Placement::Resident)
    sharedRanges = {mappings.sharedParts(writtenRanges),
                    mappings.aliasedParts(placed)};
}

void PreparedLaunch::compile() {
  written.clear();
  for (Mirror *mirror : record.mirrors)
    if (record.memory.writes(mirror->span))
      written.push_back(mirror);
  program = compileToBytecode(record);
  verify(program);
}

void PreparedLaunch::growLogFor(const std::function<void()> &attempt) {
  for (;; record.logWords *= 8) {
    try {
      return attempt();
    } catch (const LogOverflow &) {
      if (record.logWords >= maxLogWords)
        throw;
    }
  }
}

void commitUse(MirrorTable &table, const std::vector<Mirror *> &mirrors,
               const MemoryUse &memory) {
  auto add = [&](const std::vector<Range> &ranges,
                 std::initializer_list<RangeSet Mirror::*> sets) {
    for (const Range range : ranges)
      for (Mirror *mirror : mirrors)
        if (range.overlaps(mirror->span))
          for (RangeSet Mirror::*set : sets)
            table.epoch += (mirror->*set).add(range.intersect(mirror->span));
  };
  add(memory.inputs, {&Mirror::alive, &Mirror::valid});
  add(memory.modified, {&Mirror::dirty});
  add(memory.overwritten, {&Mirror::alive, &Mirror::valid, &Mirror::dirty});
}

void PreparedLaunch::commit(MirrorTable &table) {
  commitUse(table, record.mirrors, record.memory);
  if (record.placement == Placement::Resident)
    table.epoch += table.log.note(record.memory);
  for (auto &[range, version] : steering)
    if (const Mirror *mirror = table.find(range))
      version = mirror->version;
  noteUse(table);
}

void PreparedLaunch::noteUse(MirrorTable &table) {
  const std::uint64_t now = table.tick();
  for (Mirror *mirror : record.mirrors) {
    mirror->lastUse = now;
    mirror->lastFetch = {};
    mirror->fetches = 0;
  }
  for (Mirror *mirror : written)
    mirror->version = now;
}

} // namespace tornado
