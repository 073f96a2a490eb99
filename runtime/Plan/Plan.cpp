#include "Plan/Plan.h"

#include "Drivers/Host/Process.h"
#include "Drivers/Registry.h"
#include "Launch/Capabilities.h"
#include "Launch/Geometry.h"
#include "Launch/LoopState.h"
#include "Plan/Execution.h"
#include "Plan/Placements.h"
#include "Plan/Reach.h"
#include "Profile/Report.h"
#include "Support/Options.h"

#include <ranges>

namespace tornado::detail {

/// Freed device memory is kept for the temporaries of tasks. Under a limit, it
/// is just enough for the scratch space of reductions.
static constexpr std::uint64_t idleBytes = 256 << 20,
                               limitedIdleBytes = 1 << 20;

Plan::Plan(const std::vector<std::shared_ptr<const Graph>> &sources) {
  if (sources.empty())
    throw Error("a plan has no graph; give it at least one snapshot");
  openReports();
  for (const auto &source : sources) {
    PlanGraph &graph = graphs.emplace_back(PlanGraph{source});
    graph.ranges.resize(source->directives.size());
    DeviceDriver *forGraph = placementOf(source->name);
    for (const auto &[id, body, kind] : source->tasks) {
      const std::string name = source->name + "." + id;
      DeviceDriver *forTask = placementOf(name);
      graph.tasks.push_back({body.copy ? body.copy(body.closure.get()) : body,
                             kind, name, forTask ? forTask : forGraph});
    }
  }
}

std::vector<PlanTask *> Plan::tasksNamed(const std::string &name) {
  std::vector<PlanTask *> found;
  std::vector<std::string> valid;
  for (PlanGraph &graph : graphs) {
    valid.push_back(graph.source->name);
    for (PlanTask &task : graph.tasks) {
      valid.push_back(task.name);
      if (name == task.name || name == graph.source->name)
        found.push_back(&task);
    }
  }
  if (!std::ranges::count(valid, name))
    throw Error(concat("the plan has no graph or task '", name,
                       "'; use one of ", listOf(valid, std::identity())));
  return found;
}

std::span<PlanGraph> Plan::selectedGraphs() {
  return settings.onlyGraph ? std::span(graphs).subspan(*settings.onlyGraph, 1)
                            : graphs;
}

DeviceDriver *Plan::deviceOf(const PlanTask &task) const {
  if (task.forced)
    return task.forced;
  return onTrial && settings.reconfigures && !task.isPinned ? onTrial
                                                            : task.placed;
}

DeviceDriver *Plan::firstDevice() const try {
  checkProcess();
  for (const PlanGraph &graph : graphs)
    for (const PlanTask &task : graph.tasks) {
      if (DeviceDriver *placed = deviceOf(task))
        return placed;
      for (const abi::Loop *loop : loopsReachedBy(task.body))
        return &defaultDeviceFor(*loop);
    }
  return &selectDevice();
} catch (const Failure &) {
  return nullptr;
}

void Plan::checkGrid(const PlanTask &task, const WorkerGrid &grid) const {
  try {
    const DeviceDriver *device = deviceOf(task);
    tornado::checkGrid(grid, (device ? *device : selectDevice()).info);
  } catch (const Failure &) {
    // With no device, the task's loops run on the host.
    return;
  } catch (const Error &error) {
    throw Error(concat("task '", task.name, "': ", error.what()));
  }
}

/// Where the buffers are now whose results a renaming will drop. After a swap,
/// that may be any that is new.
static std::vector<Range>
findBereft(const PlanMemory &memory, const NamedRanges &names,
           const std::vector<std::pair<Range, Range>> &moves) {
  auto isIn = [](const NamedRanges &all, const NamedRanges &own, Range range) {
    return all.has(own.widen(range, UINT64_MAX));
  };
  auto isNew = [&](Range range) { return !isIn(memory.names(), names, range); };
  std::vector<Range> bereft;
  for (const auto &[old, now] : moves) {
    if (isIn(names, memory.names(), old) || !memory.hasOnlyCopy(old))
      continue;
    for (const Range other : moves | std::views::values)
      if (isNew(other) && (other == now || !isNew(now)))
        bereft.push_back(other);
  }
  return bereft;
}

void Plan::locateBuffers(bool isBetweenExecutions) {
  // Instrumented code that unknown code calls would flush what is held.
  const abi::U64 holds = std::exchange(tornado_thread.holds, 0);
  std::vector<std::pair<Range, Range>> moves;
  for (PlanGraph &graph : graphs)
    for (std::size_t index = 0; index < graph.ranges.size(); ++index) {
      const NamedBuffer &buffer = graph.source->directives[index].buffer;
      Range range = rangeOf(buffer.locate ? buffer.locate(buffer.container)
                                          : buffer.fixed);
      // What is in a GPU's own memory never moves.
      if (range != graph.ranges[index] && isOnDevice(range.begin))
        range = {};
      if (const Range old = std::exchange(graph.ranges[index], range);
          old != range)
        moves.emplace_back(old, range);
    }
  tornado_thread.holds = holds;
  if (!moves.empty())
    renameBuffers(moves, isBetweenExecutions);
}

/// `moves` has where some directives' buffers were, and where they are.
void Plan::renameBuffers(const std::vector<std::pair<Range, Range>> &moves,
                         bool isBetweenExecutions) {
  std::vector<NamedRanges::Buffer> buffers;
  std::vector<Range> uploaded, uploadedOnce;
  for (const PlanGraph &graph : graphs)
    for (std::size_t index = 0; index < graph.ranges.size(); ++index) {
      const Graph::Directive &directive = graph.source->directives[index];
      buffers.push_back({graph.ranges[index], directive.buffer.isWholeObject});
      if (directive.move != Graph::Move::ToDevice)
        continue;
      uploaded.push_back(graph.ranges[index]);
      if (directive.mode == DataTransferMode::FirstExecution)
        uploadedOnce.push_back(graph.ranges[index]);
    }
  memory.setUploads(RangeSet(std::move(uploaded)),
                    RangeSet(std::move(uploadedOnce)));
  NamedRanges names(std::move(buffers));
  // Two buffers may have swapped places.
  if (names.buffers == memory.names().buffers)
    return;
  for (const NamedRanges::Buffer &buffer : names.buffers)
    if (!findCudaBlock(buffer.range.begin))
      names.ordinary.add(buffer.range);
  const std::vector<Range> bereft = isBetweenExecutions
                                        ? findBereft(memory, names, moves)
                                        : std::vector<Range>();
  memory.rename(std::move(names), isBetweenExecutions);
  for (const Range range : bereft)
    memory.noteDropped(range);
  forgetLaunches();
}

void Plan::forgetLaunches() {
  forEachTask([](PlanTask &task) {
    task.launches.clear();
    task.isRehearsed = false;
  });
}

void Plan::freeMemory() {
  forgetLaunches();
  memory.clear();
  for (PlanGraph &graph : graphs)
    graph.hasRun = false;
  hasData = false;
}

Observer Plan::observerFor(Profile *profile) {
  return {.profile = profile,
          .threadInfo = settings.threadInfo || Options::get().threadInfo,
          .printedKernels = settings.printKernel ? &printedKernels : nullptr};
}

void Plan::precompile() {
  const HostStateGuard guard;
  Profile forTimeline;
  Observer observer = observerFor(&forTimeline);
  forEachTask([&](const PlanTask &task) {
    observer.task = &task.name;
    for (const abi::Loop *loop : loopsReachedBy(task.body)) {
      try {
        DeviceDriver *placed = deviceOf(task);
        DeviceDriver &device = placed ? *placed : defaultDeviceFor(*loop);
        checkProcess(loop);
        tornado::precompile(*loop,
                            {device, LoopState::of(*loop).kernels, observer,
                             task.grid ? &*task.grid : nullptr});
      } catch (const Failure &) {
        // The launch meets the same failure, and applies TORNADO_FALLBACK.
        continue;
      }
    }
  });
  noteDriverInUse();
  forTimeline.settle();
}

void Plan::checkLimit() {
  if (settings.hasBatches() || settings.memoryLimit == UINT64_MAX)
    return;
  std::vector<Range> ranges;
  for (const PlanGraph &graph : selectedGraphs())
    ranges.insert(ranges.end(), graph.ranges.begin(), graph.ranges.end());
  if (const std::uint64_t needed = totalSize(coalesce(std::move(ranges)));
      needed > settings.memoryLimit)
    throw OutOfMemoryError(needed, settings.memoryLimit);
}

static bool canRun(const PlanTask &task, const DeviceInfo &device) try {
  if (task.grid)
    checkGrid(*task.grid, device);
  return std::ranges::all_of(
      loopsReachedBy(task.body),
      [&](const abi::Loop *loop) { return canRun(*loop, device); });
} catch (const Error &) {
  return false;
}

DeviceTrials *Plan::startTrial() {
  if (!settings.reconfigures)
    return nullptr;
  auto found = trials.find(settings.onlyGraph);
  if (found == trials.end()) {
    std::vector<DeviceDriver *> candidates = allDevices();
    for (const PlanGraph &graph : selectedGraphs())
      for (const PlanTask &task : graph.tasks)
        if (!task.forced && !task.isPinned)
          std::erase_if(candidates, [&](const DeviceDriver *device) {
            return !canRun(task, device->info);
          });
    found = trials.emplace(settings.onlyGraph, std::move(candidates)).first;
  }
  DeviceDriver *previous = std::exchange(onTrial, found->second.device());
  if (previous && previous != onTrial && trials.size() == 1)
    memory.tableOf(*previous).evict([](const DeviceCopy &) { return true; });
  return &found->second;
}

ProfilerResult Plan::execute() {
  const Clock::time_point start = Clock::now();
  const Options &options = Options::get();
  if (NativeCall::isUnderWay())
    throw Error("a plan cannot execute inside a native call");
  residency::flush();
  locateBuffers(/*isBetweenExecutions=*/true);
  checkLimit();
  for (const PlanGraph &graph : selectedGraphs())
    for (const PlanTask &task : graph.tasks)
      if (task.grid && (!settings.reconfigures || task.isPinned || task.forced))
        checkGrid(task, *task.grid);

  const std::optional<ProfilerMode> profiler =
      std::max(settings.profiler, options.profiler);
  Profile profile;
  memory.observer =
      observerFor(profiler || !options.traceFile.empty() ? &profile : nullptr);
  DispatchMode mode = settings.dispatch;
  mode.threads |= options.concurrentDevices;
  mode.idleBytes =
      settings.memoryLimit == UINT64_MAX ? idleBytes : limitedIdleBytes;

  Execution execution(*this);
  DeviceTrials *trial = nullptr;
  execution.attempt([&] {
    memory.configure(mode, settings.memoryLimit);
    trial = startTrial();
  });
  hasData = true;
  execution.run();
  const std::chrono::nanoseconds time = Clock::now() - start;
  if (trial)
    trial->report(time, execution.hasFailed() || execution.hasFallenBack);
  memory.observer = {};
  if (execution.isLost)
    freeMemory();
  execution.rethrow();

  ExecutionLabel label{.number = ++executions};
  for (const PlanGraph &graph :
       profiler ? selectedGraphs() : std::span<PlanGraph>()) {
    label.graphs.push_back(graph.source->name);
    for (const PlanTask &task : graph.tasks)
      profile.taskNamed(task.name);
  }
  profile.settle();
  if (!profiler)
    return {};
  auto result = std::make_shared<const ExecutionProfile>(ExecutionProfile{
      profile.total, time, describeProfile(profile, &label, time)});
  publishProfile(result->log, profiler == ProfilerMode::Console);
  return ProfilerResult(result);
}

void Plan::fetch(const std::vector<Range> &ranges) {
  if (!hasData)
    throw Error("transferToHost: the plan's device memory has been freed; "
                "execute it again");
  residency::flush();
  locateBuffers(/*isBetweenExecutions=*/true);
  for (const Range range : ranges)
    if (!range.empty() && !memory.names().all.overlaps(range) &&
        !unnamed.overlaps(range))
      throw Error(
          concat("transferToHost: the plan does not use the ", range.size(),
                 " bytes at 0x", std::hex, range.begin,
                 "; pass a buffer that its graphs name, or a part of one"));
  for (const Range range : ranges)
    memory.checkNotDropped(range);
  const HostStateGuard guard;
  static const std::string &owner = *new std::string("transferToHost");
  Profile forTimeline;
  memory.observer = {
      .task = &owner,
      .profile = Options::get().traceFile.empty() ? nullptr : &forTimeline};
  Execution execution(*this);
  execution.attempt([&] {
    for (const Range range : ranges)
      memory.sendToHost(range);
    memory.dispatcher().finish();
    memory.distrustHost();
  });
  memory.observer = {};
  if (execution.isLost)
    freeMemory();
  execution.rethrow();
  forTimeline.settle();
}

} // namespace tornado::detail
