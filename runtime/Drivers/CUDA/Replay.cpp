#include "Drivers/CUDA/Replay.h"

#include "Support/Failure.h"

#include <optional>
#include <utility>

namespace tornado::cuda {
namespace {

/// The device works on one graph while the host collects the next. It waits for
/// the first, so runs start short, and grow slowly enough for it to stay busy.
constexpr std::size_t firstRun = 1, maxRun = 64;
/// A round that is no longer than this goes as one run.
constexpr std::size_t shortRound = 8;
/// Most periods divide it, so that each run is like the last.
constexpr std::size_t unaskedRun = 24;
/// A shorter run is quicker launch by launch.
constexpr std::size_t minRun = 3;
constexpr std::size_t maxGraphs = 256, maxUnaskedGraphs = 32;

/// Valid until the next call on this thread.
KernelNodeParameters parametersOf(Command &command) {
  thread_local std::array<void *, Command::maxWords + 1> pointers;
  // The driver takes no count, and should not find an earlier launch's words.
  *std::ranges::transform(command.words, pointers.begin(),
                          [](std::uint64_t &word) { return &word; })
       .out = nullptr;
  KernelNodeParameters parameters{.function = command.function,
                                  .sharedBytes = command.sharedBytes,
                                  .arguments = pointers.data()};
  std::ranges::copy(command.geometry.groups, parameters.grid);
  std::ranges::copy(command.geometry.groupSize, parameters.block);
  return parameters;
}

} // namespace

void Command::send(Stream stream) {
  if (!function)
    return check(api().cuEventRecord(event, stream), "recording an event");
  if (startsEarly) {
    static constexpr EarlyLaunch early;
    const KernelNodeParameters own = parametersOf(*this);
    const LaunchSettings settings{{own.grid[0], own.grid[1], own.grid[2]},
                                  {own.block[0], own.block[1], own.block[2]},
                                  sharedBytes,
                                  stream,
                                  &early,
                                  1};
    return check(
        api().cuLaunchKernelEx(&settings, function, own.arguments, nullptr),
        "the launch");
  }
  const auto &[groups, size] = geometry;
  check(api().cuLaunchKernel(function, groups[0], groups[1], groups[2], size[0],
                             size[1], size[2], sharedBytes, stream,
                             parametersOf(*this).arguments, nullptr),
        "the launch");
}

/// A chain with a node for each command.
class Replay::KeptGraph {
public:
  KeptGraph(Context &context, std::span<Command> run)
      : commands(run.begin(), run.end()), nodes(run.size()),
        graph(context, "creating a graph", api().cuGraphDestroy,
              api().cuGraphCreate, 0U) {
    Graph made = graph.get();
    for (std::size_t at = 0; at < run.size(); ++at) {
      const bool overlaps =
          at && run[at - 1].function && run[at].function && run[at].startsEarly;
      const GraphNode *before = at && !overlaps ? &nodes[at - 1] : nullptr;
      const KernelNodeParameters parameters = parametersOf(run[at]);
      check(run[at].function
                ? api().cuGraphAddKernelNode(&nodes[at], made, before,
                                             before != nullptr, &parameters)
                : api().cuGraphAddEventRecordNode(&nodes[at], made, before,
                                                  before != nullptr,
                                                  run[at].event),
            "adding to a graph");
      if (const EarlyEdge edge; overlaps)
        check(api().cuGraphAddDependencies_v2(made, &nodes[at - 1], &nodes[at],
                                              &edge, 1),
              "adding to a graph");
    }
    executable.emplace(context, "building a graph", api().cuGraphExecDestroy,
                       api().cuGraphInstantiateWithFlags, made, 0ULL);
  }

  bool hasKernelsOf(std::span<const Command> run) const {
    return std::ranges::equal(commands, run,
                              [](const Command &own, const Command &other) {
                                return own.function == other.function &&
                                       own.startsEarly == other.startsEarly;
                              });
  }

  bool is(std::span<const Command> run) const {
    return std::ranges::equal(commands, run);
  }

  bool hasRetiredKernel() const {
    return std::ranges::any_of(commands, [](const Command &command) {
      return command.module && command.module->isRetired;
    });
  }

  void launch(std::span<Command> run, Stream stream) {
    for (std::size_t at = 0; at < run.size(); ++at) {
      if (run[at] == commands[at])
        continue;
      const KernelNodeParameters parameters = parametersOf(run[at]);
      check(run[at].function ? api().cuGraphExecKernelNodeSetParams(
                                   executable->get(), nodes[at], &parameters)
                             : api().cuGraphExecEventRecordNodeSetEvent(
                                   executable->get(), nodes[at], run[at].event),
            "updating a graph");
      commands[at] = run[at];
    }
    check(api().cuGraphLaunch(executable->get(), stream), "launching a graph");
  }

  std::uint64_t lastRound = 0;

private:
  std::vector<Command> commands;
  std::vector<GraphNode> nodes;
  Owned<Graph> graph;
  std::optional<Owned<GraphExec>> executable;
};

Replay::Replay(Context &context, Stream stream, Mode mode)
    : context(context), stream(stream), mode(mode),
      limit(mode == Unasked ? unaskedRun : shortRound) {}
Replay::~Replay() = default;

void Replay::rewind() {
  std::erase_if(graphs, [&](const auto &graph) {
    return graph->lastRound != round && graph->hasRetiredKernel();
  });
  ++round;
  limit = std::exchange(roundLength, 0) > shortRound ? firstRun : shortRound;
}

Command &Replay::hold() {
  if (length >= limit) {
    flush();
    if (mode == InRounds)
      limit = std::min(limit + std::max<std::size_t>(limit / 3, 2), maxRun);
  }
  if (length == held.size())
    held.emplace_back();
  held[length].event = nullptr;
  ++roundLength;
  return held[length++];
}

/// The graphs of the last round come up in their order, so each run meets its
/// own. Once there are too many, a run takes over one with the same kernels.
Replay::KeptGraph &Replay::graphFor(std::span<Command> run) {
  const bool isFull = graphs.size() == maxGraphs;
  auto found = std::ranges::find_if(graphs, [&](const auto &graph) {
    return (isFull || graph->lastRound != round) && graph->hasKernelsOf(run);
  });
  if (found == graphs.end()) {
    if (isFull)
      graphs.erase(graphs.begin());
    graphs.push_back(std::make_unique<KeptGraph>(context, run));
  } else {
    std::rotate(found, found + 1, graphs.end());
  }
  graphs.back()->lastRound = round;
  return *graphs.back();
}

/// A graph costs as much to build as its launches do several times over.
Replay::KeptGraph *Replay::graphIfRepeated(std::span<Command> run) {
  auto found = std::ranges::find_if(
      graphs, [&](const auto &graph) { return graph->is(run); });
  if (found == graphs.end())
    found = std::ranges::find_if(
        graphs, [&](const auto &graph) { return graph->hasKernelsOf(run); });
  if (found != graphs.end()) {
    std::rotate(found, found + 1, graphs.end());
    return graphs.back().get();
  }
  std::uint64_t hash = 0;
  for (const Command &command : run)
    hash = hash * 31 + hostAddress(command.function);
  if (std::erase(seen, hash) == 0) {
    if (seen.size() == maxUnaskedGraphs)
      seen.erase(seen.begin());
    seen.push_back(hash);
    return nullptr;
  }
  std::erase_if(graphs,
                [](const auto &graph) { return graph->hasRetiredKernel(); });
  if (graphs.size() == maxUnaskedGraphs)
    graphs.erase(graphs.begin());
  try {
    return graphs.emplace_back(std::make_unique<KeptGraph>(context, run)).get();
  } catch (const NoRoom &) {
    return nullptr;
  }
}

void Replay::flush() try {
  const std::span<Command> run(held.data(), std::exchange(length, 0));
  if (run.size() >= minRun)
    if (KeptGraph *graph =
            mode == Unasked ? graphIfRepeated(run) : &graphFor(run))
      return graph->launch(run, stream);
  for (Command &command : run)
    command.send(stream);
} catch (const Failure &failure) {
  throw DataLost(concat("launches that were held back for a CUDA graph are "
                        "lost: ",
                        failure.what()));
}

} // namespace tornado::cuda
