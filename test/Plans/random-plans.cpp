// Random graphs under random options, against a sequential model of the
// transfer modes. Arguments: the first seed, and the number of seeds.
//
// RUN: tornado-cc -O2 -std=c++20 %s -o %t
// RUN: %twodevices %t 0 60 | FileCheck %s
// RUN: %twodevices %discrete %t 1200 60 | FileCheck %s
// ON-GPU: %t 0 60 | FileCheck %s
// CHECK: 60 plans agree with the model

#include "Inputs/RandomTasks.h"

#include <algorithm>
#include <cstdio>
#include <random>
#include <span>
#include <tornado/Tornado.h>

using namespace tornado;
using enum DataTransferMode;

namespace {

constexpr int arrayCount = 5;

/// What a graph says of an array.
struct Directives {
  bool isNamed = false;
  bool upFirst = false, upEvery = false, downFirst = false, downEvery = false;
};

struct Step {
  int kind, out, in;
};

struct ModelGraph {
  std::array<Directives, arrayCount> says = {};
  std::vector<Step> steps;
  bool hasRun = false;
};

class Trial {
public:
  explicit Trial(unsigned seed) : random(seed), plan(makeGraphs()) {}

  void run() {
    for (int round = 0; round < 8; ++round) {
      for (int changes = below(4); changes > 0; --changes)
        changeOption();
      edit();
      execute();
    }
    for (int array = 0; array < arrayCount; ++array)
      demand(array, 0, host[array].size());
  }

  std::string describe() const { return story + plan.getTraceExecutionPlan(); }

private:
  int below(std::size_t limit) { return random() % limit; }

  std::vector<ImmutableTaskGraph> makeGraphs() {
    const int size = 40 + below(below(2) ? 300 : 9000);
    for (Words &array : host) {
      array.resize(size + (below(2) ? below(size) : 0));
      std::ranges::generate(array, std::ref(random));
      largest = std::max(largest, array.size() * 4);
    }
    const int kinds =
        below(2) ? Tasks<true>::firstHostTask : std::size(Tasks<true>::all);
    std::vector<ImmutableTaskGraph> snapshots;
    graphs.resize(1 + below(3));
    for (ModelGraph &model : graphs) {
      const std::string name = "g" + std::to_string(snapshots.size());
      TaskGraph graph(name);
      for (int array = below(3); array < arrayCount; ++array)
        if (below(3))
          direct(graph, model.says[array], host[array]);
      for (int count = below(6); count > 0; --count) {
        const int out = below(arrayCount);
        const Step step{below(kinds), out,
                        (out + 1 + below(arrayCount - 1)) % arrayCount};
        graph.task(std::to_string(count), Tasks<true>::all[step.kind],
                   host[step.out], host[step.in], std::ref(live));
        model.steps.push_back(step);
        tasks.push_back(name + "." + std::to_string(count));
        story += tasks.back() + ": task " + std::to_string(step.kind) +
                 " from " + std::to_string(step.in) + " to " +
                 std::to_string(out) + "\n";
      }
      snapshots.push_back(graph.snapshot());
    }
    return snapshots;
  }

  void direct(TaskGraph &graph, Directives &says, Words &array) {
    const int up = below(3), down = below(4);
    says = {true, up == 0, up == 1, down == 0, down == 1};
    if (up < 2)
      graph.transferToDevice(up ? EveryExecution : FirstExecution, array);
    if (down < 3)
      graph.transferToHost(static_cast<DataTransferMode>(down),
                           std::span(array));
    else
      graph.persistOnDevice(array);
  }

  template <typename Test>
  bool anyGraph(int array, Test test) const {
    return std::ranges::any_of(graphs, [&](const ModelGraph &graph) {
      return test(graph, graph.says[array]);
    });
  }

  bool isNamed(int array) const {
    return anyGraph(array, [](auto &, auto &says) { return says.isNamed; });
  }

  bool isSelected(const ModelGraph &graph) const {
    return selected < 0 || &graph == &graphs[selected];
  }

  bool isUploaded(int array) const {
    return anyGraph(array, [&](auto &graph, auto &says) {
      return isSelected(graph) && says.upEvery;
    });
  }

  void changeOption() {
    const Device device = all[below(all.size())];
    const std::string task = tasks.empty() ? "g0" : tasks[below(tasks.size())];
    switch (below(17)) {
    case 0:
      plan.withDevice(device);
      break;
    case 1:
    case 2:
    case 3:
      plan.withDevice(task, device);
      break;
    case 4:
    case 5:
      plan.withConcurrentDevices();
      break;
    case 6:
      plan.withoutConcurrentDevices()
          .withoutMemoryLimit()
          .withDefaultScheduler();
      break;
    case 7:
      plan.withBatch(largest / (1 + below(6)) + 256);
      break;
    case 8:
      plan.withMemoryLimit(largest * (2 + below(3)) + 64);
      break;
    case 9:
      plan.withCUDAGraph();
      break;
    case 10:
      plan.withIntraPlanConcurrency();
      break;
    case 11:
      plan.withStagedTransfers()
          .withProfiler(ProfilerMode::Silent)
          .withPreCompilation();
      break;
    case 12:
      plan.withDynamicReconfiguration();
      break;
    case 13:
      plan.withGridScheduler(GridScheduler(task, makeGrid()));
      break;
    case 14:
      plan.withGraph(selected = below(graphs.size()));
      break;
    case 15:
      plan.withAllGraphs();
      selected = -1;
      break;
    default:
      below(2) ? plan.freeDeviceMemory() : plan.resetDevice();
      hasData = false;
      for (ModelGraph &graph : graphs)
        graph.hasRun = false;
    }
  }

  /// Few local sizes, since PoCL builds each kernel anew for each.
  WorkerGrid makeGrid() {
    WorkerGrid grid = below(2) ? WorkerGrid(WorkerGrid1D(1 + below(500)))
                               : WorkerGrid2D(1 + below(40), 1 + below(40));
    grid.setLocalWork(6);
    return grid;
  }

  /// Only where the manual says whether the plan sees the edit.
  void edit() {
    for (int array = 0; array < arrayCount; ++array)
      if (!isNamed(array) || isUploaded(array) ||
          anyGraph(array, [](auto &graph, auto &says) {
            return graph.hasRun && says.upFirst;
          }))
        for (const std::size_t at :
             {std::size_t(11), random() % host[array].size()})
          host[array][at] = random();
    live = random();
  }

  void execute() {
    std::array<Words, arrayCount> expected = host;
    std::uint32_t expectedLive = live;
    try {
      result = plan.execute();
    } catch (const OutOfMemoryError &) {
      require(host == expected, "a refused execution changed an array");
      plan.withBatch(largest / 2 + 256);
      result = plan.execute();
    }
    for (int array = 0; array < arrayCount; ++array)
      if (!hasData || !isNamed(array) || isUploaded(array))
        held[array] = expected[array];
    hasData = true;
    const std::array<bool, arrayCount> isOpen = model(expected, expectedLive);
    require(live == expectedLive, "the live scalar differs");
    for (int array = 0; array < arrayCount; ++array)
      require(isNamed(array) ? isOpen[array] || host[array] == expected[array]
                             : host[array] == held[array],
              "array " + std::to_string(array) + " differs");
    if (const int array = below(arrayCount), first = below(20); below(2))
      demand(array, first, below(host[array].size() - first));
  }

  /// Says of which arrays host code may have brought back some part.
  std::array<bool, arrayCount> model(std::array<Words, arrayCount> &expected,
                                     std::uint32_t &scalar) {
    std::array<bool, arrayCount> isOpen = {};
    for (ModelGraph &graph : graphs) {
      if (!isSelected(graph))
        continue;
      for (const auto [kind, out, in] : graph.steps) {
        Tasks<false>::all[kind](held[out], held[in], scalar);
        if (kind == Tasks<false>::unknownTask)
          isOpen.fill(true);
        if (kind >= Tasks<false>::firstHostTask)
          isOpen[out] = isOpen[in] = true;
      }
      for (int array = 0; array < arrayCount; ++array)
        if (const Directives &says = graph.says[array];
            says.downEvery || (says.downFirst && !graph.hasRun)) {
          expected[array] = held[array];
          isOpen[array] = false;
        }
      graph.hasRun = true;
    }
    return isOpen;
  }

  void demand(int array, std::size_t first, std::size_t count) {
    if (!isNamed(array))
      return;
    Words expected = host[array];
    std::copy_n(&held[array][first], count, &expected[first]);
    result.transferToHost(std::span(host[array]).subspan(first, count));
    require(host[array] == expected,
            "demanded array " + std::to_string(array) + " differs");
  }

  static void require(bool holds, const std::string &problem) {
    if (!holds)
      throw std::logic_error(problem);
  }

  std::mt19937 random;
  const std::vector<Device> all = devices();
  /// The user's arrays, and what the plan should have of each.
  std::array<Words, arrayCount> host, held;
  std::uint32_t live = 0;
  std::size_t largest = 0;
  std::vector<ModelGraph> graphs;
  std::vector<std::string> tasks;
  std::string story;
  int selected = -1;
  bool hasData = false;
  ExecutionPlan plan;
  ExecutionResult result;
};

} // namespace

int main(int count, char **words) try {
  const unsigned first = count > 2 ? std::stoul(words[1]) : 0,
                 seeds = count > 2 ? std::stoul(words[2]) : 100;
  unsigned agreed = 0;
  for (unsigned seed = first; seed < first + seeds; ++seed) {
    Trial trial(seed);
    try {
      trial.run();
      ++agreed;
    } catch (const std::exception &error) {
      std::printf("seed %u: %s\n%s", seed, error.what(),
                  trial.describe().c_str());
    }
  }
  std::printf("%u plans agree with the model\n", agreed);
  return agreed != seeds;
} catch (const std::exception &error) {
  std::puts(error.what());
  return 2;
}
