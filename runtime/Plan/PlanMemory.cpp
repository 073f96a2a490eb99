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

MirrorTable &PlanMemory::tableOf(DeviceDriver &device) {
  for (const auto &table : tables)
    if (&table->device == &device)
      return *table;
  return *tables.emplace_back(std::make_unique<Table>(device, *this));
}

MirrorTable &PlanMemory::store() { return tableOf(hostStore()); }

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
  forEachMirror(range, [&](Table &, const Mirror &mirror) {
    alive |= mirror.alive.contains(range);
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
  forEachMirror(allAddresses,
                [&](Table &, const Mirror &mirror) { all.add(mirror.span); });
  return all;
}

std::uint64_t PlanMemory::spansEpoch() const {
  std::uint64_t sum = namesEpoch;
  for (const auto &table : tables)
    sum += table->layoutEpoch;
  return sum;
}

void PlanMemory::forget(Range range) {
  for (const auto &table : tables)
    table->outdate(range);
  forEachMirror(range,
                [&](Table &, Mirror &mirror) { mirror.alive.remove(range); });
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
  ++namesEpoch;
}

void PlanMemory::setUploads(RangeSet any, RangeSet once) {
  uploaded = std::move(any);
  uploadedOnce = std::move(once);
}

bool PlanMemory::hasOnlyCopy(Range range) const {
  bool found = dropped.overlaps(range);
  forEachMirror(range, [&](Table &, const Mirror &mirror) {
    found |= mirror.dirty.overlaps(range);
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

/// The parts of a range that the mirror has and the user's array may lack.
std::vector<Range> PlanMemory::aheadOfHost(const Mirror &mirror,
                                           Range range) const {
  std::vector<Range> parts = mirror.dirty.within(range);
  for (const Range old : unverified.within(range))
    std::ranges::copy(mirror.valid.within(old), std::back_inserter(parts));
  return coalesce(std::move(parts));
}

bool PlanMemory::isAhead(Range range) const {
  bool found = false;
  forEachMirror(range, [&](Table &, const Mirror &mirror) {
    found |= !aheadOfHost(mirror, range).empty();
  });
  return found;
}

std::vector<Range> PlanMemory::heldNowhere(Range range) const {
  for (const auto &table : tables)
    if (const Mirror *mirror = table->find(range);
        mirror && mirror->valid.contains(range))
      return {};
  std::vector<Range> rest{range};
  forEachMirror(range, [&](Table &, const Mirror &mirror) {
    rest = subtract(rest, mirror.valid.within(range));
  });
  return rest;
}

/// Starts to bring to the host store what the devices have of a range and the
/// user's array may lack.
Mirror &PlanMemory::stash(Range range) {
  MirrorTable &stored = store();
  Mirror &home = *stored.place({named.widen(range, UINT64_MAX)}).front();
  forEachMirror(range, [&](Table &table, Mirror &mirror) {
    for (const Range ahead : aheadOfHost(mirror, range))
      for (const Range part : home.valid.missing(ahead)) {
        const std::uint64_t host = addressIn(home, part);
        table.copy(Role::Download, mirror, {host, host + part.size()},
                   [&](Program &program) {
                     program.append(
                         {Opcode::TransferDeviceToHostAlways,
                          {0, mirror.offsetOf(part.begin), host, part.size()}});
                   });
        home.alive.add(part);
        home.valid.add(part);
      }
  });
  return home;
}

/// Makes a range valid in a mirror. It may be one of the host store.
void PlanMemory::supply(MirrorTable &table, Mirror &mirror, Range range) {
  for (const Range lacking : mirror.valid.missing(range)) {
    auto upload = [&](Range part, std::uint64_t source, bool isFirstCopy) {
      const Opcode opcode = uploadedAlways.overlaps(part)
                                ? Opcode::TransferHostToDeviceAlways
                                : Opcode::TransferHostToDeviceOnce;
      static_cast<Table &>(table).copy(
          Role::Upload, mirror, {source, source + part.size()},
          [&](Program &program) {
            if (isFirstCopy)
              log.appendUpload(program, opcode, mirror.extentOf(part));
            else
              program.append(
                  {opcode,
                   {0, mirror.offsetOf(part.begin), source, part.size()}});
          });
      mirror.alive.add(part);
      mirror.valid.add(part);
    };
    if (isAhead(lacking)) {
      const Mirror &home = stash(lacking);
      if (&home != &mirror)
        for (const Range part : home.valid.within(lacking))
          upload(part, addressIn(home, part), /*isFirstCopy=*/false);
    }
    for (const Range part : heldNowhere(lacking))
      upload(part, part.begin, /*isFirstCopy=*/true);
    for (const Range part : mirror.valid.missing(lacking)) {
      log.dropBaseline(part);
      upload(part, part.begin, /*isFirstCopy=*/false);
    }
  }
}

void PlanMemory::takeBaselines(MirrorTable &table,
                               const std::vector<Mirror *> &mirrors,
                               const MemoryUse &memory) {
  for (const Range range : log.lackingBaselines(memory))
    for (Mirror *mirror : mirrors)
      if (const Range part = range.intersect(mirror->span); !part.empty())
        static_cast<Table &>(table).copy(
            Role::Download, *mirror, part, [&](Program &program) {
              log.appendBaseline(program, mirror->extentOf(part));
            });
}

/// An evicted named buffer must not reach the user's array.
void PlanMemory::rescue(Mirror &mirror, MirrorTable &table) {
  for (const Range range : named.all.within(mirror.span)) {
    if (aheadOfHost(mirror, range).empty())
      continue;
    Mirror &home = stash(range);
    for (const Range dirty : mirror.dirty.within(range))
      home.dirty.add(dirty);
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
    auto putIn = [&](MirrorTable &table) {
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
  forEachMirror(range, [&](Table &table, Mirror &mirror) {
    for (const Range part : mirror.dirty.within(range)) {
      table.copy(Role::Download, mirror, part, [&](Program &program) {
        log.appendWriteBack(program, mirror.extentOf(part),
                            host + (part.begin - range.begin));
      });
      log.noteWriteBack(part);
      mirror.dirty.remove(part);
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
  forEachMirror(allAddresses, [&](Table &, const Mirror &mirror) {
    used.insert(used.end(), mirror.alive.begin(), mirror.alive.end());
  });
  for (const Range range : subtract(coalesce(std::move(used)), names))
    release(range);
  dispatcher().finish();
  takeIn(beforeHostLoops);
  endOpenLoans();
  edits.restore();
  // An empty mirror is kept only if the next execution is likely to want it.
  for (const auto &table : tables) {
    table->evict([&](const Mirror &mirror) {
      return mirror.valid.empty() && mirror.lastUse <= table->lastEnd;
    });
    table->lastEnd = table->tick();
  }
  expected = uploadedAlways = {};
  distrustHost();
}

void PlanMemory::distrustHost() {
  RangeSet dirty;
  forEachMirror(allAddresses, [&](Table &, const Mirror &mirror) {
    for (const Range range : mirror.dirty)
      dirty.add(range);
  });
  // With no mode of its own, what has come back follows the host again.
  for (const Range range : std::exchange(returned, {}))
    for (const Range free : uploaded.missing(range))
      for (const Range part : dirty.missing(free))
        forget(part);
  unverified = {};
  RangeSet spans;
  forEachMirror(allAddresses, [&](Table &, const Mirror &mirror) {
    spans.add(mirror.span);
    for (const Range valid : mirror.valid) {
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

void PlanMemory::place(PreparedLaunch &launch, MirrorTable &table,
                       std::uint64_t maxWhole) {
  std::vector<Range> wider = launch.placed;
  for (Range &range : wider)
    range = named.widen(
        range, std::min(maxWhole, table.device.info.maxAllocation / 2));
  try {
    launch.record.mirrors = table.place(wider);
  } catch (const NoRoom &) {
    if (wider == launch.placed)
      throw;
    table.evict([](const Mirror &) { return true; });
    launch.record.mirrors = table.place(launch.placed);
  }
}

void PlanMemory::supplyInputs(const PreparedLaunch &launch,
                              MirrorTable &table) {
  log.expect(launch.record.memory);
  for (Mirror *mirror : launch.record.mirrors) {
    if (expected.overlaps(mirror->span))
      for (const Range due : expected.within(mirror->span)) {
        for (const Range part : heldNowhere(due))
          supply(table, *mirror, part);
        expected.remove(due);
      }
    for (const Range input : launch.record.memory.inputs)
      if (const Range part = input.intersect(mirror->span);
          !mirror->valid.contains(part))
        supply(table, *mirror, part);
  }
  takeBaselines(table, launch.record.mirrors, launch.record.memory);
}

void PlanMemory::noteWrites(const MemoryUse &memory,
                            const MirrorTable *writer) {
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

Homes PlanMemory::findHomes(const PreparedLaunch &launch,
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
  Homes homes;
  // A mirror that was there before may reach into more of the loop's ranges.
  for (std::size_t placed = 0; placed < stored.size();) {
    placed = stored.size();
    homes.stored = store().place(coalesce(stored));
    for (const Mirror *mirror : homes.stored)
      for (const Range range : launch.placed)
        if (mirror->span.overlaps(range) && !mirror->span.contains(range))
          stored.push_back(range);
  }
  if (!homes.stored.empty())
    log.expect(memory);
  for (Mirror *mirror : homes.stored)
    for (const Range input : memory.inputs)
      if (input.overlaps(mirror->span))
        supply(store(), *mirror, input.intersect(mirror->span));
  takeBaselines(store(), homes.stored, memory);
  dispatcher().waitForHost(/*toWrite=*/true);
  return homes;
}

void PlanMemory::leaveHomes(const PreparedLaunch &launch, const Homes &homes) {
  const MemoryUse &memory = launch.record.memory;
  noteWrites(memory, nullptr);
  if (homes.stored.empty())
    return;
  commitUse(store(), homes.stored, memory);
  log.note(memory);
}

} // namespace tornado
