// The state behind an ExecutionPlan.

#ifndef TORNADO_RUNTIME_PLAN_PLAN_H
#define TORNADO_RUNTIME_PLAN_PLAN_H

#include "Launch/LaunchCache.h"
#include "Plan/DeviceTrials.h"
#include "Plan/Graph.h"
#include "Plan/PlanMemory.h"
#include "Profile/Profile.h"
#include "tornado/Profiler.h"

namespace tornado {

struct PlanTask {
  detail::Task body;
  detail::TaskKind kind;
  /// "graph.task"
  std::string name;
  /// By the environment, which overrides the code.
  DeviceDriver *forced = nullptr;
  DeviceDriver *placed = nullptr;
  /// It was placed by name, so neither trials nor batches move it.
  bool isPinned = false;
  std::optional<WorkerGrid> grid = {};
  /// The kernel that the user wrote for it is known to suit its grid and
  /// device.
  bool isRehearsed = false;
  /// It has room for a task that runs every layer of a deep network.
  LaunchCache launches = LaunchCache(2048);
};

struct PlanGraph {
  std::shared_ptr<const detail::Graph> source;
  std::vector<PlanTask> tasks = {};
  /// Where each directive's buffer now is.
  std::vector<Range> ranges = {};
  bool hasRun = false;
};

struct PlanSettings {
  std::optional<std::size_t> onlyGraph;
  DispatchMode dispatch;
  bool reconfigures = false;
  std::uint64_t batchSize = UINT64_MAX;
  std::uint64_t memoryLimit = UINT64_MAX;
  std::optional<ProfilerMode> profiler;
  bool threadInfo = false;
  bool printKernel = false;

  bool hasBatches() const { return batchSize != UINT64_MAX; }
};

namespace detail {

class Plan {
public:
  explicit Plan(const std::vector<std::shared_ptr<const Graph>> &sources);

  /// Those of "graph" or "graph.task". Throws Error, listing the valid names.
  std::vector<PlanTask *> tasksNamed(const std::string &name);
  std::span<PlanGraph> selectedGraphs();
  /// Null stands for each loop's default.
  DeviceDriver *deviceOf(const PlanTask &task) const;
  /// That of the first task. Null if there is no device.
  DeviceDriver *firstDevice() const;
  /// Throws Error if a task's device cannot follow the grid.
  void checkGrid(const PlanTask &task, const WorkerGrid &grid) const;

  /// Finds where the named buffers now are.
  void locateBuffers(bool isBetweenExecutions);
  void forgetLaunches();
  void freeMemory();

  void precompile();
  ProfilerResult execute();
  void fetch(const std::vector<Range> &ranges);

  template <typename Action>
  void forEachTask(Action action) {
    for (PlanGraph &graph : graphs)
      for (PlanTask &task : graph.tasks)
        action(task);
  }

  std::vector<PlanGraph> graphs;
  PlanSettings settings;
  PlanMemory memory;
  /// For each selection of graphs, since only like executions compare.
  std::map<std::optional<std::size_t>, DeviceTrials> trials;
  std::set<const char *> printedKernels;
  /// What the last execution's loops used besides named buffers.
  RangeSet unnamed;

  std::deque<std::string> trace;
  std::uint64_t untraced = 0;

  std::recursive_mutex mutex;
  bool isExecuting = false;

private:
  Observer observerFor(Profile *profile);
  void renameBuffers(const std::vector<std::pair<Range, Range>> &moves,
                     bool isBetweenExecutions);
  void checkLimit();
  DeviceTrials *startTrial();

  DeviceDriver *onTrial = nullptr;
  std::uint64_t executions = 0;
  bool hasData = false;
};

} // namespace detail
} // namespace tornado

#endif // TORNADO_RUNTIME_PLAN_PLAN_H
