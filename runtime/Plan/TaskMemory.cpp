#include "Plan/TaskMemory.h"

#include "Drivers/Host/Process.h"
#include "Drivers/Registry.h"
#include "Launch/Capabilities.h"
#include "Launch/Transfers.h"

namespace tornado {

/// The transfer modes hold even where the device shares the host's memory.
TaskMemory::TaskMemory(detail::Plan &plan, PlanTask &task,
                       const RangeSet &downloads, DeviceDriver *device,
                       DevicePointers pointers)
    : LaunchMemory(
          {.device = device,
           .grid = task.grid ? &*task.grid : nullptr,
           .limits = {plan.settings.batchSize, plan.settings.memoryLimit},
           .keepsOffHost = true,
           .pointers = std::move(pointers)}),
      plan(plan), memory(plan.memory), task(task), downloads(downloads) {}

void TaskMemory::admit(PreparedLaunch &launch) {
  for (const Range input : launch.record.memory.inputs)
    memory.checkNotDropped(input);
  bool usesUnnamed = false;
  for (const Range range : launch.placed)
    if (!memory.names().all.contains(range)) {
      plan.unnamed.add(range);
      usesUnnamed = true;
    }
  if (usesUnnamed || !launch.hasExaminedMappings)
    launch.examineMappings();
  launch.hasExaminedMappings = true;
}

void TaskMemory::runWhole(PreparedLaunch &launch, const abi::U64 *values,
                          abi::U64 *results) {
  memory.endLoans();
  const bool meetsProgram = !launch.onDevice.empty();
  if (meetsProgram) {
    const DeviceScope scope(launch.device);
    launch.device.borrowQueue()->awaitProgram(chosenStream);
  }
  if (launch.record.placement == Placement::Resident)
    runResident(launch, values, results);
  else
    runCopied(launch, values, results);
  if (meetsProgram)
    memory.dispatcher().finish(&launch.device);
}

bool TaskMemory::recover(PreparedLaunch &launch, const Failure &failure) {
  if (!dynamic_cast<const NoRoom *>(&failure))
    return false;
  memory.tableOf(launch.device).evict([](const DeviceCopy &) { return true; });
  memory.dispatcher().trim(launch.device);
  return true;
}

/// A named buffer follows its modes there too.
void TaskMemory::leaveSharedMappings(const PreparedLaunch &launch) try {
  const RangeSet &named = memory.names().all;
  for (const Range range : launch.sharedRanges.written)
    for (const Range part : named.missing(range))
      memory.touch(part, abi::Touch::Read);
  for (const Range range : launch.sharedRanges.aliased)
    for (const Range part : named.missing(range))
      memory.flush(part);
} catch (const Failure &failure) {
  throw lostData(failure);
}

void TaskMemory::runResident(PreparedLaunch &launch, const abi::U64 *values,
                             abi::U64 *results) {
  const abi::Loop &loop = launch.call.loop;
  CopyTable &table = memory.tableOf(launch.device);
  if (launch.epoch != table.layoutEpoch) {
    launch.record.deviceCopies =
        memory.place(launch.placed, table, plan.settings.batchSize);
    launch.program = {};
    launch.epoch = table.layoutEpoch;
  }
  memory.supplyInputs(launch.record.memory, launch.record.deviceCopies, table);
  // With every input there, the program has no transfer, and so can be kept.
  if (launch.program.code.empty()) {
    launch.compile();
    launch.uses = usesOf(launch.record);
  }
  Program &program = launch.program;
  // Between two kernels that change data, the host can still take over if it
  // has all of that data.
  const bool canUndo =
      std::ranges::count(program.launches, false, &KernelLaunch::onlyPrepares) >
          1 &&
      std::ranges::none_of(launch.writtenRanges,
                           [&](Range range) { return memory.isAhead(range); });
  program.changesOnlyCopy = !canUndo && !launch.writtenRanges.empty();
  bindCall(program, values, results);
  try {
    memory.dispatcher().submit(launch.device, Dispatcher::Role::Compute,
                               program, launch.uses, memory.observer,
                               /*waits=*/loop.resultSlots || loop.traps.size);
  } catch (const Failure &) {
    if (canUndo)
      for (const Range range : launch.writtenRanges)
        table.outdate(range);
    throw;
  }
  launch.commit(table);
  memory.noteWrites(launch.record.memory, &table);
  leaveSharedMappings(launch);
}

void TaskMemory::runCopied(PreparedLaunch &launch, const abi::U64 *values,
                           abi::U64 *results) {
  const abi::Loop &loop = launch.call.loop;
  if (loop.print && loop.printsText)
    memory.show(allAddresses);
  memory.tableOf(launch.device).makeRoom(totalSize(launch.placed));
  launch.record.backingStore = memory.findBackingStore(launch, downloads);
  launch.growLogFor([&] {
    launch.compile();
    bindCall(launch.program, values, results);
    memory.dispatcher().runAlone(
        launch.device, std::exchange(launch.program, {}), memory.observer);
  });
  memory.leaveBackingStore(launch, launch.record.backingStore);
}

/// Devices take equal shares, so they are those that the plan already uses, and
/// others of the same kind.
std::vector<LaunchContext>
TaskMemory::sharersOf(const PreparedLaunch &launch) const {
  const abi::Loop &loop = launch.call.loop;
  std::vector<LaunchContext> contexts{contextOn(launch.device, loop)};
  if (!memory.dispatcher().mode.threads || task.forced || task.isPinned)
    return contexts;
  std::vector<DeviceDriver *> others = devicesOf(launch.device.info.backend);
  std::erase_if(others, [&](const DeviceDriver *other) {
    return other->info.isCpu != launch.device.info.isCpu;
  });
  plan.forEachTask([&](const PlanTask &other) {
    if (DeviceDriver *device = plan.deviceOf(other);
        device && !std::ranges::count(others, device))
      others.push_back(device);
  });
  for (DeviceDriver *other : others)
    if (other != &launch.device && canRun(loop, other->info))
      contexts.push_back(contextOn(*other, loop));
  return contexts;
}

void TaskMemory::runBatches(PreparedLaunch &launch, const abi::U64 *values,
                            abi::U64 *results) {
  const HostStateGuard guard;
  BatchSettings settings{.contexts = sharersOf(launch),
                         .limits = rules.limits,
                         .stagesEagerly = plan.settings.dispatch.stagesEagerly};
  std::uint64_t &budget = settings.limits.budget;
  for (const LaunchContext &context : settings.contexts)
    budget = std::min(budget, usableMemory(context.device.info));
  BackingStore backingStore;
  bool isRetry = false;
  settings.findBackingStore = [&](std::uint64_t bytes) {
    for (const LaunchContext &context : settings.contexts)
      if (CopyTable &table = memory.tableOf(context.device);
          isRetry || table.usedBytes() + bytes > budget) {
        table.evict([](const DeviceCopy &) { return true; });
        memory.dispatcher().trim(context.device);
      }
    isRetry = true;
    backingStore = memory.findBackingStore(launch, downloads);
    memory.dispatcher().finish();
    return backingStore;
  };
  runInBatches(launch, settings, values, results);
  memory.leaveBackingStore(launch, backingStore);
}

} // namespace tornado
