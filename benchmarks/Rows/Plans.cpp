// What the options of a plan gain. tornado-cc builds this file.

#include "Rows.h"
#include "loops.h"
#include "tornado/Tornado.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace tornado::bench {

using enum DataTransferMode;

/// A graph's plan with an option, against one without.
static Timing compare(const Trial &trial, const TaskGraph &graph,
                      ExecutionPlan &(ExecutionPlan::*option)(),
                      const std::function<void()> &reset,
                      const std::function<void()> &check, int runs) {
  ExecutionPlan with(graph.snapshot()), without(graph.snapshot());
  (with.*option)();
  for (ExecutionPlan *plan : {&with, &without}) {
    reset();
    plan->execute();
    check();
  }
  return trial.alternate([&] { return wallClock([&] { with.execute(); }); },
                         [&] { return wallClock([&] { without.execute(); }); },
                         runs);
}

static std::uint32_t scrambled(std::uint32_t word, int rounds) {
  for (int round = 0; round < rounds; ++round)
    word = (word ^ word >> 15) * 2654435761U + 1;
  return word;
}

static void scramble(Words &out, const Words &in, int rounds) {
  [[tornado::parallel]] for (std::size_t i = 0; i < out.size(); ++i)
    out[i] = scrambled(in[i], rounds);
}

Timing planGraph(Trial &trial) {
  constexpr int kernels = 200, size = 1024;
  const Words first = trial.randomWords(size);
  std::array<Words, 2> words{first, first};
  TaskGraph graph("chain");
  graph.transferToDevice(EveryExecution, words[0])
      .persistOnDevice(words[1])
      .transferToHost(EveryExecution, words[0]);
  for (int step = 0; step < kernels; ++step)
    graph.task(std::to_string(step), scramble, words[1 - step % 2],
               words[step % 2], 1);
  const auto check = [&] {
    for (int i = 0; i < size; ++i)
      expectNear(i, words[0][i], scrambled(first[i], kernels), 0);
  };
  return compare(
      trial, graph, &ExecutionPlan::withCUDAGraph,
      [&] { std::ranges::copy(first, words[0].begin()); }, check, 101);
}

static Timing chains(Trial &trial, ExecutionPlan &(ExecutionPlan::*option)(),
                     int size, int rounds) {
  std::array<Words, 4> in, out;
  TaskGraph graph("chains");
  for (std::size_t chain = 0; chain < in.size(); ++chain) {
    out[chain] = in[chain] = trial.randomWords(trial.size(size, size));
    graph.transferToDevice(EveryExecution, in[chain])
        .task(std::to_string(chain), scramble, out[chain], in[chain], rounds)
        .transferToHost(EveryExecution, out[chain]);
  }
  const auto reset = [&] {
    for (Words &words : out)
      std::ranges::fill(words, 0);
  };
  const auto check = [&] {
    for (std::size_t chain = 0; chain < in.size(); ++chain)
      for (std::size_t i = 0; i < in[chain].size(); i += 1 + rounds)
        expectNear(i, out[chain][i], scrambled(in[chain][i], rounds), 0);
  };
  return compare(trial, graph, option, reset, check, 15);
}

Timing planStreams(Trial &trial, int rounds) {
  return chains(trial, &ExecutionPlan::withIntraPlanConcurrency, 1 << 26,
                rounds);
}

Timing planStaged(Trial &trial) {
  return chains(trial, &ExecutionPlan::withStagedTransfers, 1 << 21, 1);
}

Timing planBatch(Trial &trial) {
  constexpr int whole = (std::int64_t{16} << 30) / 3 / sizeof(float);
  const int n = trial.size(whole, whole);
  const float s = 1.7f;
  const Floats b = trial.randomFloats(n), c = trial.randomFloats(n);
  Floats a(n);
  TaskGraph graph("triad");
  graph.transferToDevice(EveryExecution, b, c)
      .task("triad", loops::triad, a.data(), b.data(), c.data(), s, n)
      .transferToHost(EveryExecution, a);
  ExecutionPlan plan(graph.snapshot());
  plan.withMemoryLimit("1GB").withBatch("100MB").execute();
  for (int i = 0; i < n; ++i)
    expectNear(i, a[i], b[i] + double{s} * c[i], (1 + s) * 0x1p-23);
  const std::unique_ptr<Contender> peer = trial.peer();
  const TimedRun copy = [&] { return peer->pinnedCopy(3 * sizeof(float) * n); };
  return trial.alternate([&] { return wallClock([&] { plan.execute(); }); },
                         peer ? copy : nullptr, 5);
}

} // namespace tornado::bench
