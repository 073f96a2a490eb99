// The public face of a plan: checks each call, and records it in the trace.

#include "tornado/ExecutionPlan.h"

#include "Drivers/Host/Process.h"
#include "Drivers/Registry.h"
#include "Plan/Plan.h"
#include "Residency/Signals.h"

#include <cmath>

namespace tornado {

using detail::Plan;
using std::chrono::nanoseconds;

namespace {

/// A program may select a graph before each of millions of executions.
constexpr std::size_t maxTraceLines = 1000;

/// Exclusive use of a plan.
class PlanLock {
public:
  explicit PlanLock(std::shared_ptr<Plan> given) : plan(std::move(given)) {
    if (!plan)
      throw Error(
          "this plan has been moved from; use the one that it was moved to");
    lock = std::unique_lock(plan->mutex);
    if (plan->isExecuting)
      throw Error("a task has called its own plan; call it between executions");
    if (isForkedFromDriverUser() && plan->memory.hasDevices())
      throw Error("this plan has used a device before fork(); make a new one "
                  "in the child");
    plan->isExecuting = true;
  }
  ~PlanLock() { plan->isExecuting = false; }

  Plan &operator*() const { return *plan; }
  Plan *operator->() const { return plan.get(); }

private:
  RuntimeScope scope;
  std::shared_ptr<Plan> plan;
  std::unique_lock<std::recursive_mutex> lock;
};

/// The drivers may be gone, or may belong to the parent process.
void destroy(Plan *plan) {
  if (!(isExiting() || isForkedFromDriverUser()) ||
      !plan->memory.hasDevices()) {
    const HostStateGuard guard;
    delete plan;
    return;
  }
  static std::mutex mutex;
  static auto *const abandoned = new std::vector<Plan *>;
  const std::scoped_lock lock(mutex);
  abandoned->push_back(plan);
}

} // namespace

ExecutionPlan::ExecutionPlan(const std::vector<ImmutableTaskGraph> &graphs) {
  std::vector<std::shared_ptr<const detail::Graph>> sources;
  sources.reserve(graphs.size());
  for (const ImmutableTaskGraph &snapshot : graphs)
    sources.push_back(snapshot.graph);
  plan = std::shared_ptr<Plan>(new Plan(sources), destroy);
}

template <typename Change>
ExecutionPlan &ExecutionPlan::change(const std::string &call, Change apply) {
  const PlanLock locked(plan);
  apply(*locked);
  locked->trace.push_back(call);
  if (locked->trace.size() > maxTraceLines) {
    locked->trace.erase(locked->trace.begin() + maxTraceLines / 2);
    ++locked->untraced;
  }
  return *this;
}

std::string ExecutionPlan::getTraceExecutionPlan() const {
  const PlanLock locked(plan);
  std::string text =
      "ExecutionPlan(" +
      listOf(locked->graphs,
             [](const PlanGraph &graph) { return graph.source->name; }) +
      ")\n";
  for (std::size_t line = 0; line < locked->trace.size(); ++line) {
    if (line == maxTraceLines / 2 && locked->untraced)
      text += concat("  ... ", locked->untraced, " more\n");
    text += "  -> " + locked->trace[line] + "\n";
  }
  return text;
}

ExecutionResult ExecutionPlan::execute() {
  ExecutionResult result;
  result.plan = plan;
  result.profile = PlanLock(plan)->execute();
  result.isFromExecution = true;
  return result;
}

ExecutionPlan &ExecutionPlan::withPreCompilation() {
  return change("withPreCompilation()", [](Plan &own) { own.precompile(); });
}

ExecutionPlan &ExecutionPlan::withWarmUpIterations(std::int64_t count) {
  const std::string call = concat("withWarmUpIterations(", count, ")");
  if (count < 0)
    throw Error(call + ": use zero or more iterations");
  return change(call, [&](Plan &own) {
    for (std::int64_t done = 0; done < count; ++done)
      own.execute();
  });
}

ExecutionPlan &
ExecutionPlan::withWarmUpTime(std::chrono::duration<double> time) {
  const std::string call =
      concat("withWarmUpTime(", time.count() * 1000, " ms)");
  if (time.count() < 0 || !std::isfinite(time.count()))
    throw Error(call + ": use a time of zero or more");
  return change(call, [&](Plan &own) {
    for (const Clock::time_point start = Clock::now();
         Clock::now() - start < time;)
      own.execute();
  });
}

ExecutionPlan &ExecutionPlan::withGraph(std::int64_t index) {
  const std::string call = "withGraph(" + std::to_string(index) + ")";
  return change(call, [&](Plan &own) {
    if (index < 0 || index >= std::ssize(own.graphs))
      throw Error(call + ": use one of " +
                  listOf(own.graphs, [&](const PlanGraph &graph) {
                    return concat(&graph - own.graphs.data(), " (",
                                  graph.source->name, ")");
                  }));
    own.settings.onlyGraph = index;
  });
}

ExecutionPlan &ExecutionPlan::withAllGraphs() {
  return change("withAllGraphs()",
                [](Plan &own) { own.settings.onlyGraph.reset(); });
}

Device ExecutionPlan::getDevice(int backend, int index) {
  return Device(deviceAt(backend, index));
}

ExecutionPlan &ExecutionPlan::withDevice(Device device) {
  return change("withDevice(" + device.id() + ")", [&](Plan &own) {
    own.settings.reconfigures = false;
    own.forEachTask([&](PlanTask &task) {
      task.placed = device.driver;
      task.isPinned = false;
    });
  });
}

ExecutionPlan &ExecutionPlan::withDevice(const std::string &name,
                                         Device device) {
  return change("withDevice(" + name + ", " + device.id() + ")",
                [&](Plan &own) {
                  for (PlanTask *task : own.tasksNamed(name)) {
                    task->placed = device.driver;
                    task->isPinned = true;
                  }
                });
}

ExecutionPlan &ExecutionPlan::withConcurrentDevices() {
  return change("withConcurrentDevices()",
                [](Plan &own) { own.settings.dispatch.threads = true; });
}

ExecutionPlan &ExecutionPlan::withoutConcurrentDevices() {
  return change("withoutConcurrentDevices()",
                [](Plan &own) { own.settings.dispatch.threads = false; });
}

ExecutionPlan &ExecutionPlan::withDynamicReconfiguration() {
  return change("withDynamicReconfiguration()", [](Plan &own) {
    if (!std::exchange(own.settings.reconfigures, true))
      own.trials.clear();
  });
}

ExecutionPlan &
ExecutionPlan::withGridScheduler(const GridScheduler &scheduler) {
  const std::string names =
      listOf(scheduler.grids, [](const auto &entry) { return entry.first; });
  return change("withGridScheduler(" + names + ")", [&](Plan &own) {
    for (const auto &[name, grid] : scheduler.grids)
      for (const PlanTask *task : own.tasksNamed(name))
        own.checkGrid(*task, grid);
    for (const auto &[name, grid] : scheduler.grids)
      for (PlanTask *task : own.tasksNamed(name)) {
        task->grid = grid;
        task->launches.clear();
        task->isRehearsed = false;
      }
  });
}

ExecutionPlan &ExecutionPlan::withDefaultScheduler() {
  return change("withDefaultScheduler()", [](Plan &own) {
    own.forEachTask([](PlanTask &task) { task.grid.reset(); });
    own.forgetLaunches();
  });
}

ExecutionPlan &ExecutionPlan::withBatch(const ByteSize &size) {
  return change(concat("withBatch(", size.bytes(), ")"),
                [&](Plan &own) { own.settings.batchSize = size.bytes(); });
}

ExecutionPlan &ExecutionPlan::withMemoryLimit(const ByteSize &size) {
  return change(concat("withMemoryLimit(", size.bytes(), ")"),
                [&](Plan &own) { own.settings.memoryLimit = size.bytes(); });
}

ExecutionPlan &ExecutionPlan::withoutMemoryLimit() {
  return change("withoutMemoryLimit()",
                [](Plan &own) { own.settings.memoryLimit = UINT64_MAX; });
}

std::uint64_t ExecutionPlan::getCurrentDeviceMemoryUsage() const {
  return PlanLock(plan)->memory.usedBytes();
}

ExecutionPlan &ExecutionPlan::freeDeviceMemory() {
  return change("freeDeviceMemory()", [](Plan &own) { own.freeMemory(); });
}

ExecutionPlan &ExecutionPlan::resetDevice() {
  return change("resetDevice()", [](Plan &own) {
    own.freeMemory();
    own.trials.clear();
    own.printedKernels.clear();
  });
}

ExecutionPlan &ExecutionPlan::withCUDAGraph() {
  return change("withCUDAGraph()",
                [](Plan &own) { own.settings.dispatch.replay = true; });
}

ExecutionPlan &ExecutionPlan::withIntraPlanConcurrency() {
  return change("withIntraPlanConcurrency()",
                [](Plan &own) { own.settings.dispatch.streams = true; });
}

ExecutionPlan &ExecutionPlan::withStagedTransfers() {
  return change("withStagedTransfers()",
                [](Plan &own) { own.settings.dispatch.stagesEagerly = true; });
}

ExecutionPlan &ExecutionPlan::withProfiler(ProfilerMode mode) {
  if (mode > ProfilerMode::Console)
    throw Error(concat("withProfiler(", static_cast<int>(mode),
                       "): use Silent or Console"));
  return change(mode == ProfilerMode::Silent ? "withProfiler(Silent)"
                                             : "withProfiler(Console)",
                [&](Plan &own) { own.settings.profiler = mode; });
}

ExecutionPlan &ExecutionPlan::withoutProfiler() {
  return change("withoutProfiler()",
                [](Plan &own) { own.settings.profiler.reset(); });
}

ExecutionPlan &ExecutionPlan::withThreadInfo() {
  return change("withThreadInfo()",
                [](Plan &own) { own.settings.threadInfo = true; });
}

ExecutionPlan &ExecutionPlan::withPrintKernel() {
  return change("withPrintKernel()", [](Plan &own) {
    if (!std::exchange(own.settings.printKernel, true))
      own.forgetLaunches();
  });
}

void ExecutionResult::fetch(
    std::initializer_list<detail::Bytes> buffers) const {
  std::shared_ptr<Plan> own = plan.lock();
  if (!own)
    throw Error(isFromExecution ? "transferToHost: the plan has been "
                                  "destroyed; copy the data before that"
                                : "transferToHost: no execution gave this "
                                  "result; use one from execute()");
  std::vector<Range> ranges;
  std::ranges::transform(buffers, std::back_inserter(ranges), rangeOf);
  PlanLock(std::move(own))->fetch(ranges);
}

} // namespace tornado
