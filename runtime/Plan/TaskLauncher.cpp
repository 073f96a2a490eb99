#include "Plan/TaskLauncher.h"

#include "Batch/Runner.h"
#include "Drivers/Host/Fallback.h"
#include "Drivers/Host/Process.h"
#include "Drivers/Registry.h"
#include "Graph/LoopState.h"
#include "Graph/MirrorCopy.h"

namespace tornado {

/// Enough for a task that runs every layer of a deep network.
static constexpr std::size_t maxKeptLaunches = 2048;

static std::uint64_t hashOf(const abi::Loop &loop, const abi::U64 *values) {
  std::uint64_t hash = hostAddress(&LoopState::of(loop));
  for (const abi::U64 value : std::span(values, loop.shapeValues))
    hash = std::rotl((hash ^ value) * 0x9e3779b97f4a7c15, 29);
  return hash;
}

static void warnOnce(const abi::Loop &loop, const std::string &text) {
  if (!LoopState::of(loop).warnedOfPlan.exchange(true))
    printDiagnostic(
        concat("tornado: warning: ", describeLoop(loop), text, "\n"));
}

LaunchContext TaskLauncher::contextOn(DeviceDriver &device,
                                      const abi::Loop &loop) const {
  return {device, LoopState::of(loop).kernels, memory.observer,
          task.grid ? &*task.grid : nullptr};
}

DeviceDriver *TaskLauncher::launch(const abi::Loop &loop,
                                   const abi::U64 *values, abi::U64 *results) {
  memory.endLoans();
  const std::uint64_t hash = hashOf(loop, values);
  if (const auto found = task.launches.find(hash);
      found != task.launches.end()) {
    TaskLaunch &known = *found->second;
    const DeviceDriver *wanted = plan.deviceOf(task);
    if (&known.call.loop == &loop &&
        (wanted ? wanted == &known.device : known.isOnDefault) &&
        known.fits(values, memory.tableOf(known.device))) {
      checkProcess(&loop);
      known.lastRun = task.runs;
      runPrepared(known, values, results);
      return &known.device;
    }
  }
  if (LoopCall(loop, values).iterations == 0)
    return nullptr;
  const HostStateGuard guard;
  std::unique_ptr<TaskLaunch> fresh = prepare(loop, values);
  runPrepared(*fresh, values, results);
  LoopState::of(loop).noteRun();
  if (task.launches.size() == maxKeptLaunches) {
    memory.dispatcher().finish();
    task.launches.clear();
  }
  return &(task.launches[hash] = std::move(fresh))->device;
}

std::unique_ptr<TaskLaunch> TaskLauncher::prepare(const abi::Loop &loop,
                                                  const abi::U64 *values) {
  DeviceDriver *placed = plan.deviceOf(task);
  DeviceDriver &device = placed ? *placed : defaultDeviceFor(loop);
  checkProcess(&loop);
  // The transfer modes hold even where the device shares the host's memory.
  auto launch = std::make_unique<TaskLaunch>(
      loop, values, contextOn(device, loop), /*keepsOffHost=*/true);
  launch->state = LoopState::of(loop).shared_from_this();
  launch->isOnDefault = !placed;
  launch->lastRun = task.runs;
  if (task.grid) {
    auto items = [](const Size3 &size) { return size[0] * size[1] * size[2]; };
    const std::uint64_t asked = items(task.grid->getLocalWork()),
                        given = items(launch->record.geometry.groupSize);
    if (launch->record.firstKernel)
      warnOnce(loop, " has a scan, so it does not follow the task's grid");
    else if (given < asked)
      warnOnce(loop, concat(" gets work-groups of ", given, " items, not ",
                            asked, ", since its kernel allows no more"));
  }
  return launch;
}

void TaskLauncher::runPrepared(TaskLaunch &launch, const abi::U64 *values,
                               abi::U64 *results) {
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
  const bool asksForBatches =
      std::ranges::any_of(launch.placed, [&](Range range) {
        return range.size() > plan.settings.batchSize;
      });
  std::optional<CannotSplit> obstacle;
  try {
    if (asksForBatches)
      return runBatches(launch, values, results);
  } catch (const CannotSplit &cause) {
    obstacle = cause;
  }
  try {
    memory.endLoans();
    checkRoom(launch, plan.settings.memoryLimit);
    runWhole(launch, values, results);
    if (obstacle)
      warnOnce(launch.call.loop,
               concat(" runs whole, since ", obstacle->what()));
  } catch (const NoRoom &lack) {
    try {
      runBatches(launch, values, results);
    } catch (const CannotSplit &cause) {
      throw Failure(concat(lack.what(), ", and ", cause.what()));
    }
  }
}

/// OpenCL may report a lack of memory at a buffer's first use, when the table
/// has already placed it. Then everything makes way, once.
void TaskLauncher::runWhole(TaskLaunch &launch, const abi::U64 *values,
                            abi::U64 *results) {
  for (bool isRetry = false;; isRetry = true) {
    try {
      return launch.record.placement == Placement::Resident
                 ? runResident(launch, values, results)
                 : runCopied(launch, values, results);
    } catch (const NoRoom &) {
      memory.tableOf(launch.device).evict([](const Mirror &) { return true; });
      memory.dispatcher().trim(launch.device);
      if (isRetry)
        throw;
    }
  }
}

/// A named buffer follows its modes there too.
void TaskLauncher::leaveSharedMappings(const TaskLaunch &launch) try {
  const RangeSet &named = memory.names().all;
  for (const Range range : launch.sharedRanges.written)
    for (const Range part : named.missing(range))
      memory.touch(part, abi::Touch::Read);
  for (const Range range : launch.sharedRanges.aliased)
    for (const Range part : named.missing(range))
      memory.release(part);
} catch (const Failure &failure) {
  throw lostData(failure);
}

void TaskLauncher::runResident(TaskLaunch &launch, const abi::U64 *values,
                               abi::U64 *results) {
  const abi::Loop &loop = launch.call.loop;
  MirrorTable &table = memory.tableOf(launch.device);
  if (launch.layoutEpoch != table.layoutEpoch) {
    memory.place(launch, table, plan.settings.batchSize);
    launch.program = {};
    launch.layoutEpoch = table.layoutEpoch;
  }
  memory.supplyInputs(launch, table);
  // With every input there, the program has no transfer, and so can be kept.
  if (launch.program.code.empty()) {
    launch.compile();
    launch.uses = usesOf(launch.record);
    launch.program.changesOnlyCopy =
        std::ranges::any_of(launch.uses, &Use::writes);
  }
  bindCall(launch.program, values, results);
  memory.dispatcher().submit(launch.device, Dispatcher::Role::Compute,
                             launch.program, launch.uses, memory.observer,
                             /*waits=*/loop.resultSlots || loop.traps.size);
  launch.commit(table);
  memory.noteWrites(launch.record.memory, &table);
  leaveSharedMappings(launch);
}

void TaskLauncher::runCopied(TaskLaunch &launch, const abi::U64 *values,
                             abi::U64 *results) {
  const abi::Loop &loop = launch.call.loop;
  if (loop.print && loop.printsText)
    memory.show(allAddresses);
  memory.tableOf(launch.device).makeRoom(totalSize(launch.placed));
  launch.record.homes = memory.findHomes(launch, downloads);
  launch.growLogFor([&] {
    launch.compile();
    bindCall(launch.program, values, results);
    memory.dispatcher().runAlone(
        launch.device, std::exchange(launch.program, {}), memory.observer);
  });
  memory.leaveHomes(launch, launch.record.homes);
}

/// Devices take equal shares, so they are those that the plan already uses, and
/// others of the same kind.
std::vector<LaunchContext>
TaskLauncher::sharersOf(const TaskLaunch &launch) const {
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

void TaskLauncher::runBatches(TaskLaunch &launch, const abi::U64 *values,
                              abi::U64 *results) {
  const HostStateGuard guard;
  BatchSettings settings{
      .contexts = sharersOf(launch),
      .limits = {plan.settings.batchSize, plan.settings.memoryLimit},
      .stagesEagerly = plan.settings.dispatch.stagesEagerly};
  std::uint64_t &budget = settings.limits.budget;
  for (const LaunchContext &context : settings.contexts)
    budget = std::min(budget, usableMemory(context.device.info));
  Homes homes;
  bool isRetry = false;
  settings.findHomes = [&](std::uint64_t bytes) {
    for (const LaunchContext &context : settings.contexts)
      if (MirrorTable &table = memory.tableOf(context.device);
          isRetry || table.usedBytes() + bytes > budget) {
        table.evict([](const Mirror &) { return true; });
        memory.dispatcher().trim(context.device);
      }
    isRetry = true;
    homes = memory.findHomes(launch, downloads);
    memory.dispatcher().finish();
    return homes;
  };
  runInBatches(launch, settings, values, results);
  memory.leaveHomes(launch, homes);
}

} // namespace tornado
