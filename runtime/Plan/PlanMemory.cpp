#include "Plan/PlanMemory.h"

#include "Drivers/Host/HostStore.h"
#include "Plan/PlanTable.h"

namespace tornado {

using abi::Touch;
using Role = Dispatcher::Role;

PlanMemory::PlanMemory() = default;
PlanMemory::~PlanMemory() { clear(); }

void PlanMemory::clear() {
  currentDispatcher.reset();
  for (std::unique_ptr<Table> &table : tables) {
    try {
      const DeviceScope scope(table->device);
      table.reset();
    } catch (const Failure &) {
      // A device that cannot be entered has given no memory.
      continue;
    }
  }
  tables.clear();
  log = {};
  unverified = expected = uploadedAlways = returned = dueBack = dropped = {};
  openLoans = {};
  lent = {};
  beforeStubs = beforeHostLoops = {};
  displacedByLoans.restore();
  edits.restore();
}

void PlanMemory::configure(DispatchMode mode, std::uint64_t newLimit) {
  if (!currentDispatcher || currentDispatcher->mode != mode) {
    currentDispatcher.reset();
    currentDispatcher = std::make_unique<Dispatcher>(mode);
  }
  currentDispatcher->rewind();
  if (std::exchange(limit, newLimit) == newLimit)
    return;
  for (std::size_t index = 0; index < tables.size(); ++index)
    if (Table &table = *tables[index]; !table.isStore()) {
      table.limit = limit;
      table.makeRoom(0);
    }
}

CopyTable &PlanMemory::tableOf(DeviceDriver &device) {
  for (const auto &table : tables)
    if (&table->device == &device)
      return *table;
  return *tables.emplace_back(std::make_unique<Table>(device, *this));
}

CopyTable &PlanMemory::store() { return tableOf(hostStore()); }

std::uint64_t PlanMemory::usedBytes() const {
  std::uint64_t total = 0;
  for (const auto &table : tables)
    total += table->isStore() ? 0 : table->usedBytes();
  return total;
}

bool PlanMemory::hasDevices() const {
  return std::ranges::any_of(
      tables, [](const auto &table) { return !table->isStore(); });
}

bool PlanMemory::isAlive(Range range) const {
  bool alive = named.all.contains(range);
  forEachCopy(range, [&](Table &, const DeviceCopy &deviceCopy) {
    alive |= deviceCopy.alive.contains(range);
  });
  return alive;
}

Range PlanMemory::touchTables(Range range, Touch how, Range bounds) {
  Range gap = bounds;
  for (const auto &table : tables)
    gap = gap.intersect(table->touch(range, how, bounds));
  return gap;
}

RangeSet PlanMemory::spans() const {
  RangeSet all = named.all;
  forEachCopy(allAddresses, [&](Table &, const DeviceCopy &deviceCopy) {
    all.add(deviceCopy.span);
  });
  return all;
}

void PlanMemory::forget(Range range) {
  for (const auto &table : tables)
    table->outdate(range);
  forEachCopy(range, [&](Table &, DeviceCopy &deviceCopy) {
    deviceCopy.alive.remove(range);
  });
  unverified.remove(range);
  dropped.remove(range);
}

void PlanMemory::rename(NamedRanges newNames, bool isBetweenExecutions) {
  for (const NamedRanges::Buffer &buffer : named.buffers) {
    if (newNames.has(buffer))
      continue;
    if (isBetweenExecutions)
      forget(buffer.range);
    openLoans.dropBuffers(buffer.range);
    for (const Range gone : newNames.all.missing(buffer.range)) {
      expected.remove(gone);
      unverified.remove(gone);
      edits.drop(gone);
      beforeHostLoops.drop(gone);
      dueBack.remove(gone);
    }
  }
  named = std::move(newNames);
  for (const Range range : named.all)
    newSpans.add(range);
}

void PlanMemory::setUploads(RangeSet any, RangeSet once) {
  uploaded = std::move(any);
  uploadedOnce = std::move(once);
}

bool PlanMemory::hasOnlyCopy(Range range) const {
  bool found = dropped.overlaps(range);
  forEachCopy(range, [&](Table &, const DeviceCopy &deviceCopy) {
    found |= deviceCopy.dirty.overlaps(range);
  });
  return found;
}

/// Nothing shows whether the elements were kept, shifted or replaced, so the
/// results cannot follow them.
void PlanMemory::checkNotDropped(Range range) {
  if (!dropped.overlaps(range))
    return;
  dropped = {};
  throw Error("a buffer has moved or changed its size while only the device "
              "had its results; call transferToHost before such a change, or "
              "freeDeviceMemory to start from the host's contents");
}

/// The parts of a range that the device copy has and the user's array may lack.
std::vector<Range> PlanMemory::aheadOfHost(const DeviceCopy &deviceCopy,
                                           Range range) const {
  std::vector<Range> parts = deviceCopy.dirty.within(range);
  for (const Range old : unverified.within(range))
    std::ranges::copy(deviceCopy.valid.within(old), std::back_inserter(parts));
  return coalesce(std::move(parts));
}

bool PlanMemory::isAhead(Range range) const {
  bool found = false;
  forEachCopy(range, [&](Table &, const DeviceCopy &deviceCopy) {
    found |= !aheadOfHost(deviceCopy, range).empty();
  });
  return found;
}

std::vector<Range> PlanMemory::heldNowhere(Range range) const {
  for (const auto &table : tables)
    if (const DeviceCopy *deviceCopy = table->find(range);
        deviceCopy && deviceCopy->valid.contains(range))
      return {};
  std::vector<Range> rest{range};
  forEachCopy(range, [&](Table &, const DeviceCopy &deviceCopy) {
    rest = subtract(rest, deviceCopy.valid.within(range));
  });
  return rest;
}

/// Starts to bring to the host store what the devices have of a range and the
/// user's array may lack.
DeviceCopy &PlanMemory::stash(Range range) {
  CopyTable &stored = store();
  DeviceCopy &backing = *stored.place({named.widen(range, UINT64_MAX)}).front();
  forEachCopy(range, [&](Table &table, DeviceCopy &deviceCopy) {
    for (const Range ahead : aheadOfHost(deviceCopy, range))
      for (const Range part : backing.valid.missing(ahead)) {
        const std::uint64_t host = addressIn(backing, part);
        table.copy(Role::Download, deviceCopy, {host, host + part.size()},
                   [&](Program &program) {
                     program.append({Opcode::TransferDeviceToHostAlways,
                                     {0, deviceCopy.offsetOf(part.begin), host,
                                      part.size()}});
                   });
        backing.alive.add(part);
        backing.valid.add(part);
      }
  });
  return backing;
}

/// Makes a range valid in a device copy. It may be one of the host store.
void PlanMemory::supply(CopyTable &table, DeviceCopy &deviceCopy, Range range) {
  for (const Range lacking : deviceCopy.valid.missing(range)) {
    auto upload = [&](Range part, std::uint64_t source, bool isFirstCopy) {
      const Opcode opcode = uploadedAlways.overlaps(part)
                                ? Opcode::TransferHostToDeviceAlways
                                : Opcode::TransferHostToDeviceOnce;
      static_cast<Table &>(table).copy(
          Role::Upload, deviceCopy, {source, source + part.size()},
          [&](Program &program) {
            if (isFirstCopy)
              log.appendUpload(program, opcode, deviceCopy.extentOf(part));
            else
              program.append(
                  {opcode,
                   {0, deviceCopy.offsetOf(part.begin), source, part.size()}});
          });
      deviceCopy.alive.add(part);
      deviceCopy.valid.add(part);
    };
    if (isAhead(lacking)) {
      const DeviceCopy &backing = stash(lacking);
      if (&backing != &deviceCopy)
        for (const Range part : backing.valid.within(lacking))
          upload(part, addressIn(backing, part), /*isFirstCopy=*/false);
    }
    for (const Range part : heldNowhere(lacking))
      upload(part, part.begin, /*isFirstCopy=*/true);
    for (const Range part : deviceCopy.valid.missing(lacking)) {
      log.dropBaseline(part);
      upload(part, part.begin, /*isFirstCopy=*/false);
    }
  }
}

void PlanMemory::takeBaselines(CopyTable &table,
                               const std::vector<DeviceCopy *> &deviceCopies,
                               const MemoryUse &memory) {
  for (const Range range : log.lackingBaselines(memory))
    for (DeviceCopy *deviceCopy : deviceCopies)
      if (const Range part = range.intersect(deviceCopy->span); !part.empty())
        static_cast<Table &>(table).copy(
            Role::Download, *deviceCopy, part, [&](Program &program) {
              log.appendBaseline(program, deviceCopy->extentOf(part));
            });
}

/// An evicted named buffer must not reach the user's array.
void PlanMemory::rescue(DeviceCopy &deviceCopy, CopyTable &table) {
  for (const Range range : named.all.within(deviceCopy.span)) {
    if (aheadOfHost(deviceCopy, range).empty())
      continue;
    DeviceCopy &backing = stash(range);
    for (const Range dirty : deviceCopy.dirty.within(range))
      backing.dirty.add(dirty);
    table.outdate(range);
  }
}

void PlanMemory::expectUpload(Range range, bool discards) {
  if (discards) {
    forget(range);
    uploadedAlways.add(range);
  }
  for (const Range part : heldNowhere(range))
    expected.add(part);
}

void PlanMemory::secure(Range range, DeviceDriver *device, bool onlyExpected) {
  if (onlyExpected && (!device || !expected.overlaps(range)))
    return;
  for (const Range part : heldNowhere(range)) {
    auto putIn = [&](CopyTable &table) {
      supply(table, *table.place({range}).front(), part);
    };
    try {
      putIn(device ? tableOf(*device) : store());
    } catch (const Failure &) {
      if (!onlyExpected)
        putIn(store());
    }
  }
  // Securing another buffer may evict this one.
  unverified.add(range);
}

/// Starts to store what loops wrote in the copy of a range at `host`.
void PlanMemory::sendResults(Range range, std::uint64_t host) {
  forEachCopy(range, [&](Table &table, DeviceCopy &deviceCopy) {
    for (const Range part : deviceCopy.dirty.within(range)) {
      table.copy(Role::Download, deviceCopy, part, [&](Program &program) {
        log.appendWriteBack(program, deviceCopy.extentOf(part),
                            host + (part.begin - range.begin));
      });
      log.noteWriteBack(part);
      deviceCopy.dirty.remove(part);
      unverified.remove(part);
    }
  });
}

/// What was uploaded once replaces the edits that the plan has not seen.
void PlanMemory::sendToHost(Range range) {
  edits.drop(range);
  beforeHostLoops.drop(range);
  openLoans.drop(range);
  for (const Range once : uploadedOnce.within(range))
    for (const Range old : unverified.within(once))
      reclaim(old);
  sendResults(range, range.begin);
  returned.add(range);
}

void PlanMemory::endExecution() {
  const std::vector<Range> names(named.all.begin(), named.all.end());
  std::vector<Range> used;
  forEachCopy(allAddresses, [&](Table &, const DeviceCopy &deviceCopy) {
    used.insert(used.end(), deviceCopy.alive.begin(), deviceCopy.alive.end());
  });
  for (const Range range : subtract(coalesce(std::move(used)), names))
    flush(range);
  dispatcher().finish();
  takeIn(beforeHostLoops);
  endOpenLoans();
  edits.restore();
  // An empty device copy is kept only if the next execution is likely to want
  // it.
  for (const auto &table : tables) {
    table->evict([&](const DeviceCopy &deviceCopy) {
      return deviceCopy.valid.empty() && deviceCopy.lastUse <= table->lastEnd;
    });
    table->lastEnd = table->tick();
  }
  expected = uploadedAlways = {};
  distrustHost();
}

void PlanMemory::distrustHost() {
  RangeSet dirty;
  forEachCopy(allAddresses, [&](Table &, const DeviceCopy &deviceCopy) {
    for (const Range range : deviceCopy.dirty)
      dirty.add(range);
  });
  // With no mode of its own, what has come back follows the host again.
  for (const Range range : std::exchange(returned, {}))
    for (const Range free : uploaded.missing(range))
      for (const Range part : dirty.missing(free))
        forget(part);
  unverified = {};
  RangeSet spans;
  forEachCopy(allAddresses, [&](Table &, const DeviceCopy &deviceCopy) {
    spans.add(deviceCopy.span);
    for (const Range valid : deviceCopy.valid) {
      unverified.add(valid);
      log.distrust(valid);
    }
  });
  for (const Range range : dirty) {
    unverified.remove(range);
    for (const Range part : uploadedOnce.within(range))
      log.claim(part);
  }
  for (const Range unused : spans.missing(allAddresses))
    log.discard(unused);
}

std::vector<DeviceCopy *> PlanMemory::place(const std::vector<Range> &ranges,
                                            CopyTable &table,
                                            std::uint64_t maxWhole) {
  std::vector<Range> wider = ranges;
  for (Range &range : wider)
    range = named.widen(
        range, std::min(maxWhole, table.device.info.maxAllocation / 2));
  try {
    return table.place(wider);
  } catch (const NoRoom &) {
    if (wider == ranges)
      throw;
    table.evict([](const DeviceCopy &) { return true; });
    return table.place(ranges);
  }
}

void PlanMemory::supplyInputs(const MemoryUse &use,
                              const std::vector<DeviceCopy *> &deviceCopies,
                              CopyTable &table) {
  log.expect(use);
  for (DeviceCopy *deviceCopy : deviceCopies) {
    if (expected.overlaps(deviceCopy->span))
      for (const Range due : expected.within(deviceCopy->span)) {
        for (const Range part : heldNowhere(due))
          supply(table, *deviceCopy, part);
        expected.remove(due);
      }
    for (const Range input : use.inputs)
      if (const Range part = input.intersect(deviceCopy->span);
          !deviceCopy->valid.contains(part))
        supply(table, *deviceCopy, part);
  }
  takeBaselines(table, deviceCopies, use);
}

void PlanMemory::noteWrites(const MemoryUse &memory, const CopyTable *writer) {
  for (const auto *ranges : {&memory.modified, &memory.overwritten})
    for (const Range range : *ranges) {
      for (const Range old : unverified.within(range))
        for (const Range part : uploadedOnce.within(old))
          log.claim(part);
      unverified.remove(range);
      dropped.remove(range);
      for (const auto &table : tables)
        if (table.get() != writer)
          table->outdate(range);
    }
}

BackingStore PlanMemory::findBackingStore(const PreparedLaunch &launch,
                                          const RangeSet &mayWrite) {
  endLoans();
  const MemoryUse &memory = launch.record.memory;
  std::vector<Range> stored;
  for (const Range range : launch.placed) {
    bool needsStore = false;
    for (const Range part : named.all.within(range))
      needsStore |=
          isAhead(part) || (memory.writes(part) && !mayWrite.contains(part));
    if (needsStore)
      stored.push_back(named.widen(range, UINT64_MAX));
    else
      touch(range, Touch::Read);
    expected.remove(named.widen(range, UINT64_MAX));
  }
  BackingStore backingStore;
  // A device copy that was there before may reach into more of the loop's
  // ranges.
  for (std::size_t placed = 0; placed < stored.size();) {
    placed = stored.size();
    backingStore.stored = store().place(coalesce(stored));
    for (const DeviceCopy *deviceCopy : backingStore.stored)
      for (const Range range : launch.placed)
        if (deviceCopy->span.overlaps(range) &&
            !deviceCopy->span.contains(range))
          stored.push_back(range);
  }
  if (!backingStore.stored.empty())
    log.expect(memory);
  for (DeviceCopy *deviceCopy : backingStore.stored)
    for (const Range input : memory.inputs)
      if (input.overlaps(deviceCopy->span))
        supply(store(), *deviceCopy, input.intersect(deviceCopy->span));
  takeBaselines(store(), backingStore.stored, memory);
  dispatcher().waitForHost(/*toWrite=*/true);
  return backingStore;
}

void PlanMemory::leaveBackingStore(const PreparedLaunch &launch,
                                   const BackingStore &backingStore) {
  const MemoryUse &memory = launch.record.memory;
  noteWrites(memory, nullptr);
  if (backingStore.stored.empty())
    return;
  commitUse(store(), backingStore.stored, memory);
  log.note(memory);
}

} // namespace tornado
