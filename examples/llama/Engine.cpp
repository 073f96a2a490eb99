#include "Engine.h"

#include "Failure.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace llama {
namespace {

using enum tornado::DataTransferMode;
using Memory = std::span<const std::byte>;

/// A prompt goes through the model so many tokens at a time.
constexpr std::size_t batchTokens = 512;
/// Its attention takes at least so many at a time.
constexpr std::size_t attendingTokens = 128;

/// Each part is uploaded by a graph of its own, so that progress can be shown.
std::vector<std::vector<Memory>> weightsOf(const Model &model) {
  std::vector<std::vector<Memory>> parts{
      {model.embedding.bytes, std::as_bytes(model.finalNorm),
       std::as_bytes(std::span(model.frequencies))}};
  if (model.classifier.bytes.data() != model.embedding.bytes.data())
    parts.push_back({model.classifier.bytes});
  for (const Layer &layer : model.layers) {
    std::vector<Memory> &part = parts.emplace_back();
    for (const std::span<const float> vector :
         {layer.attentionNorm, layer.feedForwardNorm, std::span(layer.biases),
          std::span(layer.headGains)})
      if (!vector.empty())
        part.push_back(std::as_bytes(vector));
    for (const Matrix &matrix : layer.matrices())
      part.push_back(matrix.bytes);
  }
  return parts;
}

double sizeOf(const std::vector<Memory> &part) {
  double size = 0;
  for (const Memory bytes : part)
    size += bytes.size();
  return size;
}

double weightBytesOf(const Model &model) {
  double size = 0;
  for (const auto &part : weightsOf(model))
    size += sizeOf(part);
  return size;
}

} // namespace

Engine::Engine(const Model &model, const EngineSettings &settings,
               const Sampling &sampling)
    : model(model), settings(settings),
      caches(model.layers.size(), {Cache::roundUp(settings.context)}),
      sampler(sampling, model.vocabulary), plan(allocateAndPlan()) {
  if (settings.memoryLimit)
    plan.withMemoryLimit(*settings.memoryLimit);
  if (settings.cudaGraphs)
    plan.withCUDAGraph();
}

/// Calls `action` with each array that stays on the device, and its size.
template <typename Action>
void Engine::forEachArray(Action action) {
  const std::size_t context = Cache::roundUp(settings.context),
                    rows = std::min(batchTokens, context),
                    allHeads = model.heads * model.headWidth;
  const std::size_t scores =
      model.heads *
      std::max(rows * rows, std::min(attendingTokens, context) * context);
  action(batch.stream, rows * model.width);
  action(batch.normed, rows * model.width);
  action(batch.projected, rows * model.projectedWidth());
  action(batch.queries, rows * allHeads);
  action(batch.scores, scores);
  action(batch.odds, scores);
  action(batch.totals, rows * model.heads);
  action(batch.mixed, rows * allHeads);
  action(batch.hidden, rows * model.hiddenWidth);
  action(batch.logits, (settings.measuresLosses ? rows : 1) * model.vocabulary);
  action(batch.losses, rows);
  const std::size_t widest =
      std::max({model.width, allHeads, model.hiddenWidth});
  action(batch.bytes.quants, widest);
  for (std::vector<float> *array : {&batch.bytes.scales, &batch.bytes.squares})
    action(*array, (widest - 1) / Bytes::groupSize + 1);
  for (Cache &cache : caches)
    for (std::vector<Half> *array : {&cache.keys, &cache.values})
      action(*array, context * model.keyHeads * model.headWidth);
}

std::vector<tornado::ImmutableTaskGraph> Engine::allocateAndPlan() {
  batch.inputs.resize(std::min(batchTokens, settings.context) + 1);
  const double weights = weightBytesOf(model);
  double needed = weights + batch.inputs.size() * sizeof(Input) +
                  model.vocabulary * sizeof(Sampler::Candidate);
  forEachArray([&](const auto &array, std::size_t size) {
    needed += 1.0 * size * sizeof array[0];
  });
  if (settings.memoryLimit && needed > *settings.memoryLimit)
    fail("the model needs ", std::ceil(needed / 1e5) / 10, " MB (",
         std::ceil(weights / 1e5) / 10,
         " MB of weights, and the rest for a context of ", settings.context,
         " tokens), but --gpu-memory allows ", *settings.memoryLimit / 1e6,
         " MB; raise it, lower --context, or use a smaller format");

  std::vector<tornado::ImmutableTaskGraph> graphs;
  for (const auto &part : weightsOf(model)) {
    tornado::TaskGraph graph("weights" + std::to_string(graphs.size()));
    for (const Memory bytes : part)
      graph.transferToDevice(FirstExecution, bytes);
    graphs.push_back(graph.snapshot());
  }
  tornado::TaskGraph forward = forwardGraph();
  forEachArray([&](auto &array, std::size_t size) {
    array.resize(size);
    forward.persistOnDevice(array);
  });
  graphs.push_back(forward.snapshot());
  return graphs;
}

tornado::TaskGraph Engine::forwardGraph() {
  tornado::TaskGraph graph("llama");
  graph.transferToDevice(EveryExecution, batch.inputs)
      .task("embed", embed, model, batch);
  for (std::size_t index = 0; index < caches.size(); ++index) {
    const Layer &layer = model.layers[index];
    const std::string number = std::to_string(index);
    graph.task("attend" + number, attend, model, layer, caches[index], batch)
        .task("feedForward" + number, feedForward, model, layer, batch);
  }
  graph.task("classify", classify, model, batch);
  if (settings.measuresLosses)
    return graph.task("measure", measureLosses, model, batch);
  return graph.task("sample", Sampler::narrow, sampler, batch)
      .transferToHost(UnderDemand, sampler.candidates);
}

void Engine::load(const std::function<void(double)> &onProgress) {
  const auto parts = weightsOf(model);
  const double total = weightBytesOf(model);
  double done = 0;
  for (std::size_t index = 0; index < parts.size(); ++index) {
    onProgress(done / total);
    plan.withGraph(index).execute();
    done += sizeOf(parts[index]);
  }
  onProgress(1);
  plan.withGraph(parts.size());
  if (settings.onProfile)
    plan.withProfiler(tornado::ProfilerMode::Silent);
}

/// The last `wanted` of the tokens get logits.
void Engine::runBatch(std::span<const Token> tokens, std::size_t wanted) {
  batch.count = std::min(tokens.size(), batchTokens);
  batch.wanted = std::min(
      batch.count, wanted - std::min(wanted, tokens.size() - batch.count));
  for (std::size_t at = 0; at < batch.count; ++at)
    batch.inputs[at] = {tokens[at],
                        static_cast<std::uint32_t>(batch.position + at)};
  result = plan.execute();
  batch.position += batch.count;
  if (settings.onProfile)
    settings.onProfile(result.getProfilerResult());
}

double Engine::lossOf(std::span<const Token> tokens, std::size_t count) {
  double total = 0;
  for (; tokens.size() > 1; tokens = tokens.subspan(batch.count)) {
    const std::size_t follower = std::min(tokens.size() - 1, batchTokens);
    batch.inputs[follower].token = tokens[follower];
    runBatch(tokens.first(tokens.size() - 1), count);
    const std::span losses(batch.losses.data(), batch.wanted);
    if (!losses.empty())
      result.transferToHost(losses);
    total = std::accumulate(losses.begin(), losses.end(), total);
  }
  if (!std::isfinite(total))
    failAsNotANumber();
  return total;
}

Token Engine::feed(std::span<const Token> tokens) {
  for (; !tokens.empty(); tokens = tokens.subspan(batch.count))
    runBatch(tokens, 1);
  if (const auto shortlist = sampler.shortlist(); !shortlist.empty())
    result.transferToHost(shortlist);
  return sampler.draw();
}

std::span<const float> Engine::logits() {
  result.transferToHost(batch.logits);
  return batch.logits;
}

} // namespace llama
