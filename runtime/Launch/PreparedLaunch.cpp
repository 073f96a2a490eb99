#include "Launch/PreparedLaunch.h"

#include "Abi/Fallback.h"
#include "Bytecode/DeviceLog.h"
#include "Footprint/Phases.h"
#include "Launch/BareKernel.h"
#include "Launch/Capabilities.h"
#include "Launch/DevicePointers.h"
#include "Launch/DeviceSurveyor.h"
#include "Launch/Inspection.h"
#include "Launch/ThreadLevel.h"
#include "Residency/State.h"
#include "Summary/Summary.h"

namespace tornado {

static constexpr abi::U32 firstLogWords = 1 << 17;
static constexpr abi::U32 maxLogWords = 1 << 29;

PreparedLaunch::PreparedLaunch(const abi::Loop &loop, const abi::U64 *values,
                               const LaunchContext &context, bool keepsOffHost)
    : device(context.device), known(values, values + loop.knownValues),
      call(loop, known.data()), record{call, {}} {
  checkCapabilities(loop, device.info);
  record.placement = choosePlacement(loop, device.info, keepsOffHost);
  const bool isInPlace = record.placement == Placement::InPlace;
  onDevice = context.onDevice;
  if (loop.isThreadLevel)
    footprint = tornado_bare_kernel ? findFootprint(*tornado_bare_kernel, call)
                                    : findNamedFootprint(call, onDevice);
  else
    examine(values, context, keepsOffHost);
  record.memory = MemoryUse(call, footprint, onDevice);
  record.logWords = loop.print ? firstLogWords : 0;
  placed = record.memory.placed();
  checkOnHost();
  writtenRanges = record.memory.written();
  if (record.placement == Placement::Resident) {
    if (std::optional<std::vector<Range>> found =
            spansFor(record.memory.rowRanges(), record.memory.hostRoots()))
      spans = std::move(*found);
    else
      record.placement = Placement::Packed;
  }
  if (footprint.dependsOnData)
    noteIndexLoads();
  scheduleAll(context,
              roomForTemporaries(context, isInPlace ? 0 : totalSize(placed)));
  if (isInPlace && record.mayAbandon() && readsWhatItWrites())
    record.placement = hasRows(loop) ? Placement::Packed : Placement::Copied;
}

/// Finds the footprint, and checks that the iterations are independent.
void PreparedLaunch::examine(const abi::U64 *values,
                             const LaunchContext &context, bool keepsOffHost) {
  const bool isInPlace = record.placement == Placement::InPlace;
  HostMemory memory = threadHostMemory;
  memory.isReadInPlace = isInPlace && device.info.readsAnyHostMemory;
  memory.strays = context.strays;
  memory.onDevice = onDevice;
  DeviceSurveyor surveyor(call, values, context, isInPlace);
  if (!keepsOffHost &&
      (memory.isReadInPlace || record.placement == Placement::Resident) &&
      surveyor.isUseful())
    memory.surveyor = &surveyor;
  footprint = inspect(call, memory);
  summary::count(summary::Count::Replayed, footprint.replayed);
  try {
    sharing = checkDependences(call, footprint);
  } catch (const NotParallel &) {
    phases = findPhases(call);
    if (phases.size() < 2)
      throw;
  }
}

/// No stub can see these pointers, and the host would fault on them too.
void PreparedLaunch::checkOnHost() const {
  constexpr std::size_t samples = 64;
  for (std::size_t index = 0; index < placed.size();
       index += 1 + placed.size() / samples)
    if (isOnDevice(placed[index].begin))
      throw Error(concat(
          describeLoop(call.loop),
          " reaches a GPU's own memory through a pointer that it finds in "
          "data, or "
          "that lies outside its array; give it the array's own pointer"));
}

bool PreparedLaunch::readsWhatItWrites() const {
  for (abi::U32 index = 0; index < call.loop.accesses.size; ++index)
    if (const abi::Access &access = call.loop.accesses[index];
        access.mode != abi::Mode::Write && !(access.flags & abi::FollowsStore))
      for (const Range range : footprint.rangesOf(index))
        if (overlapsAny(writtenRanges, range))
          return true;
  return false;
}

void PreparedLaunch::scheduleAll(const LaunchContext &context,
                                 std::uint64_t room) {
  if (phases.empty())
    return schedule(record, footprint, sharing, context, room);
  std::vector<ScheduledKernel> kernels;
  Temporaries temporaries;
  for (const Box &box : phases) {
    const LoopCall part(call, box);
    const Footprint touched = findFootprint(part);
    LaunchRecord phase{part, MemoryUse(part, touched)};
    schedule(phase, touched, checkDependences(part, touched), context, room);
    kernels.insert(kernels.end(), phase.kernels.begin(), phase.kernels.end());
    for (const auto &[number, size] : phase.temporaries)
      temporaries[number] = std::max(temporaries[number], size);
  }
  record.kernels = std::move(kernels);
  record.temporaries = std::move(temporaries);
  summary::remark(
      "it ran in phases, around an iteration that others depend on");
}

void PreparedLaunch::noteIndexLoads() {
  const abi::Table<abi::Access> &accesses = call.loop.accesses;
  for (abi::U32 index = 0; index < accesses.size; ++index)
    if (accesses[index].flags &
        (footprint.isWide ? abi::SteersWide : abi::Steers))
      indexLoads.push_back(footprint.accesses[index].range);
  for (const Row &row : footprint.rows)
    if (accesses[row.access].flags & abi::Steers)
      indexLoads.push_back(row.range);
  indexLoads = coalesce(std::move(indexLoads));
}

void PreparedLaunch::watchInPlace(CopyTable &table) {
  constexpr std::uint64_t leastWork = 1 << 16;
  auto isWritten = [&](Range range) {
    return overlapsAny(writtenRanges, range);
  };
  if (record.placement != Placement::InPlace || indexLoads.empty() ||
      call.work() < leastWork || footprint.mayReachTooFar)
    return;
  const std::optional<std::vector<Range>> stretches = spansFor(indexLoads, {});
  if (!stretches || std::ranges::any_of(*stretches, isWritten) ||
      residency::sharedMappings().meets(*stretches))
    return;
  const std::vector<DeviceCopy *> watchers = table.place(*stretches);
  residency::record(device, watchers);
  MemoryUse use;
  use.inputs = indexLoads;
  commitUse(table, watchers, use);
  watchIndexLoads(watchers);
}

void PreparedLaunch::watchIndexLoads(
    const std::vector<DeviceCopy *> &deviceCopies) {
  versions.clear();
  for (DeviceCopy *deviceCopy : deviceCopies) {
    const std::span<const Range> parts =
        overlapping(indexLoads, deviceCopy->span);
    for (const Range part : parts)
      deviceCopy->watched.add(part);
    if (!parts.empty())
      versions.emplace_back(parts.front(), deviceCopy->version);
  }
}

bool PreparedLaunch::shrinkTemporaries(const LaunchContext &context) try {
  const std::uint64_t bytes = totalSize(record.temporaries);
  if (bytes == 0)
    return false;
  scheduleAll(context, bytes - 1);
  if (totalSize(record.temporaries) >= bytes)
    return false;
  program = {};
  epoch = 0;
  return true;
} catch (const NoRoom &) {
  return false;
} catch (const NoSchedule &) {
  return false;
}

bool PreparedLaunch::isCurrent(const CopyTable &table, bool isAlive) const {
  auto isUnchanged = [&](const auto &read) {
    const DeviceCopy *deviceCopy = table.find(read.first);
    return deviceCopy && deviceCopy->version == read.second;
  };
  auto isSafe = [&](Range range) {
    const DeviceCopy *deviceCopy = table.find(range);
    return deviceCopy && deviceCopy->alive.contains(range);
  };
  // Nothing tells of the program's own changes on the device.
  if (std::ranges::any_of(indexLoads, [&](Range range) {
        return overlapsAny(onDevice, range);
      }))
    return false;
  if (record.placement == Placement::InPlace)
    return !versions.empty() && std::ranges::all_of(versions, isUnchanged);
  return record.placement == Placement::Resident &&
         versions.empty() == indexLoads.empty() &&
         std::ranges::all_of(versions, isUnchanged) &&
         (isAlive || std::ranges::all_of(record.memory.inputs, isSafe));
}

bool PreparedLaunch::allowsCells(const abi::U64 *values) const {
  const abi::Table<abi::Cell> &cells = call.loop.cells;
  return std::ranges::all_of(cells, [&](const abi::Cell &cell) {
    const std::uint64_t address = values[cell.addressValue];
    const Range range{address, address + cell.width};
    return address == known[cell.addressValue] ||
           (!meetsSharedMappings && !overlapsAny(writtenRanges, range) &&
            std::ranges::none_of(cells, [&](const abi::Cell &other) {
              return other.mode != abi::Mode::Read &&
                     call.rangeOf(other).overlaps(range);
            }));
  });
}

void PreparedLaunch::examineMappings() {
  SharedMappings &mappings = residency::sharedMappings();
  sharedRanges = {};
  const bool isInPlace = record.placement == Placement::InPlace;
  // In place, the only matter is a second address for what the loop writes.
  meetsSharedMappings = mappings.meets(isInPlace ? writtenRanges : placed);
  if (!meetsSharedMappings)
    return;
  std::vector<Range> used = placed, changed = writtenRanges;
  for (const abi::Cell &cell : call.loop.cells) {
    used.push_back(call.rangeOf(cell));
    if (cell.mode != abi::Mode::Read)
      changed.push_back(call.rangeOf(cell));
  }
  if (mappings.alias(changed,
                     footprint.omitsReads ? std::vector{allAddresses} : used))
    throw NotParallel("it writes memory that it also uses through a second "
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
    for (DeviceCopy *deviceCopy : deviceCopies)
      for (const Range range : overlapping(ranges, deviceCopy->span))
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
  watchIndexLoads(record.deviceCopies);
  noteUse(table);
}

void PreparedLaunch::noteUse(CopyTable &table) {
  const std::uint64_t now = table.tick();
  for (DeviceCopy *deviceCopy : record.deviceCopies) {
    deviceCopy->lastUse = now;
    deviceCopy->lastFetch = {};
    deviceCopy->fetches = deviceCopy->frees = deviceCopy->columns = 0;
    deviceCopy->columnCost = 0;
  }
  for (DeviceCopy *deviceCopy : written) {
    const RangeSet &watched = deviceCopy->watched;
    // Either list may have a range for each row, so the shorter one leads.
    const bool changes =
        watched.size() < writtenRanges.size()
            ? std::ranges::any_of(
                  watched,
                  [&](Range range) {
                    return overlapsAny(writtenRanges, range);
                  })
            : std::ranges::any_of(
                  writtenRanges,
                  [&](Range range) { return watched.overlaps(range); });
    if (changes)
      table.noteChange(*deviceCopy, allAddresses);
  }
}

} // namespace tornado
