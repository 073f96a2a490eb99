#include "Launch/PreparedLaunch.h"

#include "Bytecode/DeviceLog.h"
#include "Launch/Capabilities.h"
#include "Launch/Inspection.h"
#include "Residency/State.h"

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
  HostMemory memory = threadHostMemory;
  memory.isReadInPlace =
      record.placement == Placement::InPlace && device.info.readsAnyHostMemory;
  footprint = inspect(call, memory);
  sharing = checkDependences(call, footprint);
  record.memory = MemoryUse(call, footprint);
  record.logWords = loop.print ? firstLogWords : 0;
  placed = record.memory.placed();
  writtenRanges = record.memory.written();
  for (abi::U32 index = 0; index < loop.accesses.size; ++index)
    if (const Range range = footprint.accesses[index].range;
        footprint.dependsOnData && loop.accesses[index].flags & abi::Steers &&
        !range.empty())
      indexLoads.emplace_back(range, 0);
  schedule(record, footprint, sharing, context,
           roomForTemporaries(context, record.placement == Placement::InPlace
                                           ? 0
                                           : totalSize(placed)));
}

bool PreparedLaunch::shrinkTemporaries(const LaunchContext &context) try {
  const std::uint64_t bytes = totalSize(record.temporaries);
  if (bytes == 0)
    return false;
  schedule(record, footprint, sharing, context, bytes - 1);
  program = {};
  epoch = 0;
  return true;
} catch (const NoRoom &) {
  return false;
} catch (const NoSchedule &) {
  return false;
}

bool PreparedLaunch::isCurrent(const CopyTable &table, bool isAlive) const {
  // Only data that stays on the device is watched for changes.
  auto isUnchanged = [&](const auto &read) {
    const DeviceCopy *deviceCopy = table.find(read.first);
    return deviceCopy && deviceCopy->version == read.second;
  };
  auto isSafe = [&](Range range) {
    const DeviceCopy *deviceCopy = table.find(range);
    return deviceCopy && deviceCopy->alive.contains(range);
  };
  return record.placement == Placement::Resident &&
         std::ranges::all_of(indexLoads, isUnchanged) &&
         (isAlive || std::ranges::all_of(record.memory.inputs, isSafe));
}

void PreparedLaunch::examineMappings() {
  SharedMappings &mappings = residency::sharedMappings();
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
  for (DeviceCopy *deviceCopy : record.deviceCopies)
    if (record.memory.writes(deviceCopy->span))
      written.push_back(deviceCopy);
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

void commitUse(CopyTable &table, const std::vector<DeviceCopy *> &deviceCopies,
               const MemoryUse &memory) {
  auto add = [&](const std::vector<Range> &ranges,
                 std::initializer_list<RangeSet DeviceCopy::*> sets) {
    for (const Range range : ranges)
      for (DeviceCopy *deviceCopy : deviceCopies)
        if (range.overlaps(deviceCopy->span))
          for (RangeSet DeviceCopy::*set : sets)
            table.epoch +=
                (deviceCopy->*set).add(range.intersect(deviceCopy->span));
  };
  add(memory.inputs, {&DeviceCopy::alive, &DeviceCopy::valid});
  add(memory.modified, {&DeviceCopy::dirty});
  add(memory.overwritten,
      {&DeviceCopy::alive, &DeviceCopy::valid, &DeviceCopy::dirty});
}

void PreparedLaunch::commit(CopyTable &table) {
  commitUse(table, record.deviceCopies, record.memory);
  if (record.placement == Placement::Resident)
    table.epoch += table.log.note(record.memory);
  for (auto &[range, version] : indexLoads)
    if (const DeviceCopy *deviceCopy = table.find(range))
      version = deviceCopy->version;
  noteUse(table);
}

void PreparedLaunch::noteUse(CopyTable &table) {
  const std::uint64_t now = table.tick();
  for (DeviceCopy *deviceCopy : record.deviceCopies) {
    deviceCopy->lastUse = now;
    deviceCopy->lastFetch = {};
    deviceCopy->fetches = 0;
  }
  for (DeviceCopy *deviceCopy : written)
    deviceCopy->version = now;
}

} // namespace tornado
