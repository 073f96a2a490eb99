// Runs a model as an execution plan, which keeps the weights and the cache on
// the device.

#ifndef TORNADO_EXAMPLES_LLAMA_ENGINE_H
#define TORNADO_EXAMPLES_LLAMA_ENGINE_H

#include "Sampler.h"

#include <tornado/Tornado.h>

#include <functional>
#include <optional>

namespace llama {

struct EngineSettings {
  /// The most tokens that it can hold.
  std::size_t context = 0;
  std::optional<std::uint64_t> memoryLimit;
  bool cudaGraphs = false;
  /// It then serves `lossOf`, and not `feed`.
  bool measuresLosses = false;
  /// If set, gets the profile of each pass.
  std::function<void(const tornado::ProfilerResult &)> onProfile;
};

class Engine {
public:
  /// Throws a message if the model does not fit the limit.
  Engine(const Model &model, const EngineSettings &settings,
         const Sampling &sampling);

  /// Uploads the weights, and reports the share that is done.
  void load(const std::function<void(double)> &onProgress);

  /// Appends tokens, which must fit, and picks the one that follows them.
  Token feed(std::span<const Token> tokens);
  /// Those from which that token was picked.
  std::span<const float> logits();
  /// Appends all tokens but the last, and sums the losses of the last `count`.
  double lossOf(std::span<const Token> tokens, std::size_t count);

  std::size_t context() const { return settings.context; }
  std::size_t room() const { return settings.context - batch.position; }
  /// Forgets all but the first `count` tokens.
  void rewind(std::size_t count) { batch.position = count; }

private:
  std::vector<tornado::ImmutableTaskGraph> allocateAndPlan();
  template <typename Action>
  void forEachArray(Action action);
  tornado::TaskGraph forwardGraph();
  void runBatch(std::span<const Token> tokens, std::size_t wanted);

  const Model &model;
  EngineSettings settings;
  Batch batch;
  std::vector<Cache> caches;
  Sampler sampler;
  tornado::ExecutionPlan plan;
  tornado::ExecutionResult result;
};

} // namespace llama

#endif // TORNADO_EXAMPLES_LLAMA_ENGINE_H
