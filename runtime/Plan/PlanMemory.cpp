#include "Plan/PlanMemory.h"

#include "Drivers/Host/HostStore.h"
#include "Graph/MirrorCopy.h"

namespace tornado {

using abi::Touch;

class PlanMemory::Table : public MirrorTable {
public:
  Table(DeviceDriver &device, PlanMemory &memory)
      : MirrorTable(device), memory(memory) {
    if (isStore())
      direct.emplace(device, device.pool);
    else
      limit = memory.limit;
  }

  bool isStore() const { return device.info.isHostStore; }

  /// The time of the end of the last execution.
  std::uint64_t lastEnd = 0;

private:
  void run(const Program &program) override {
    Dispatcher &dispatcher = memory.dispatcher();
    const bool onlyAllocates = std::ranges::none_of(
        program.resident, [](const auto *buffer) { return buffer->get(); });
    if (isStore()) {
      if (!onlyAllocates)
        dispatcher.waitForHost(/*toWrite=*/true);
      direct->run(program, {});
    } else if (onlyAllocates) {
      dispatcher.submit(device, Dispatcher::Role::Compute, program, {},
                        memory.observer, /*waits=*/true);
    } else {
      dispatcher.runAlone(device, program, memory.observer);
    }
  }

  void rescue(Mirror &mirror) override {
    if (!isStore())
      memory.rescue(mirror, *this);
    MirrorTable::rescue(mirror);
  }

  /// Any thread may execute a plan.
  std::thread::id caller() const override { return {}; }

  PlanMemory &memory;
  std::optional<Interpreter> direct;
};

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
  unverified = expected = uploadedAlways = {};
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

/// The action may add a table, but no mirror to the table that it is given.
template <typename Action>
void PlanMemory::forEachMirror(Range range, Action action) const {
  for (std::size_t index = 0; index < tables.size(); ++index)
    for (const auto &mirror : tables[index]->overlapping(range))
      action(*tables[index], *mirror);
}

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

void PlanMemory::takeIn(Range range) {
  forget(range);
  Mirror &home = *store().place({named.widen(range, UINT64_MAX)}).front();
  supply(store(), home, range);
  home.dirty.add(range);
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
}

void PlanMemory::rename(NamedRanges newNames, bool isBetweenExecutions) {
  for (const NamedRanges::Buffer &buffer : named.buffers) {
    if (newNames.has(buffer))
      continue;
    if (isBetweenExecutions)
      forget(buffer.range);
    for (const Range gone : newNames.all.missing(buffer.range)) {
      expected.remove(gone);
      unverified.remove(gone);
      edits.drop(gone);
      beforeHostLoops.drop(gone);
    }
  }
  named = std::move(newNames);
  ++namesEpoch;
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
        submitCopy(dispatcher(), table.device,
                   Opcode::TransferDeviceToHostAlways, mirror, part,
                   addressIn(home, part), observer);
        home.alive.add(part);
        home.valid.add(part);
      }
  });
  return home;
}

/// Makes a range valid in a mirror. It may be one of the host store.
void PlanMemory::supply(MirrorTable &table, Mirror &mirror, Range range) {
  for (const Range lacking : mirror.valid.missing(range)) {
    auto upload = [&](Range part, std::uint64_t source) {
      if (table.device.info.isHostStore) {
        dispatcher().waitForHost(/*toWrite=*/true);
        std::copy_n(hostPointer(source), part.size(),
                    hostPointer(addressIn(mirror, part)));
      } else {
        submitCopy(dispatcher(), table.device,
                   uploadedAlways.overlaps(part)
                       ? Opcode::TransferHostToDeviceAlways
                       : Opcode::TransferHostToDeviceOnce,
                   mirror, part, source, observer);
      }
      mirror.alive.add(part);
      mirror.valid.add(part);
    };
    if (isAhead(lacking)) {
      const Mirror &home = stash(lacking);
      if (&home != &mirror)
        for (const Range part : home.valid.within(lacking))
          upload(part, addressIn(home, part));
    }
    for (const Range part : mirror.valid.missing(lacking))
      upload(part, part.begin);
  }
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

void PlanMemory::sendToHost(Range range) {
  edits.drop(range);
  beforeHostLoops.drop(range);
  forEachMirror(range, [&](Table &table, Mirror &mirror) {
    for (const Range part : aheadOfHost(mirror, range)) {
      if (table.isStore()) {
        dispatcher().waitForHost(/*toWrite=*/true);
        std::copy_n(hostPointer(addressIn(mirror, part)), part.size(),
                    hostPointer(part.begin));
      } else {
        submitCopy(dispatcher(), table.device,
                   Opcode::TransferDeviceToHostAlways, mirror, part, part.begin,
                   observer);
      }
      mirror.dirty.remove(part);
      mirror.overwritten.remove(part);
      unverified.remove(part);
    }
  });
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
  unverified = {};
  forEachMirror(allAddresses, [&](Table &, const Mirror &mirror) {
    for (const Range valid : mirror.valid)
      unverified.add(valid);
  });
  forEachMirror(allAddresses, [&](Table &, const Mirror &mirror) {
    for (const Range dirty : mirror.dirty)
      unverified.remove(dirty);
  });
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
}

void PlanMemory::noteWrites(const MemoryUse &memory,
                            const MirrorTable *writer) {
  for (const auto *ranges : {&memory.modified, &memory.overwritten})
    for (const Range range : *ranges) {
      unverified.remove(range);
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
  for (Mirror *mirror : homes.stored)
    for (const Range input : memory.inputs)
      if (input.overlaps(mirror->span))
        supply(store(), *mirror, input.intersect(mirror->span));
  dispatcher().waitForHost(/*toWrite=*/true);
  return homes;
}

void PlanMemory::leaveHomes(const PreparedLaunch &launch, const Homes &homes) {
  const MemoryUse &memory = launch.record.memory;
  noteWrites(memory, nullptr);
  if (!homes.stored.empty())
    commitUse(store(), homes.stored, memory);
}

} // namespace tornado
