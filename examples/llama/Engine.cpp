#include "Engine.h"

#include "Failure.h"

#include <algorithm>
#include <cmath>

namespace llama {
namespace {

using enum tornado::DataTransferMode;
using Bytes = std::span<const std::byte>;

/// A prompt goes through the model so many tokens at a time.
constexpr std::size_t batchTokens = 128;

/// Each part is uploaded by a graph of its own, so that progress can be shown.
std::vector<std::vector<Bytes>> weightsOf(const Model &model) {
  std::vector<std::vector<Bytes>> parts{
      {model.embedding.bytes, std::as_bytes(model.finalNorm),
       std::as_bytes(std::span(model.frequencies))}};
  if (model.classifier.bytes.data() != model.embedding.bytes.data())
    parts.push_back({model.classifier.bytes});
  for (const Layer &layer : model.layers)
    parts.push_back({std::as_bytes(layer.attentionNorm),
                     std::as_bytes(layer.feedForwardNorm), layer.query.bytes,
                     layer.key.bytes, layer.value.bytes, layer.output.bytes,
                     layer.gate.bytes, layer.up.bytes, layer.down.bytes});
  return parts;
}

double sizeOf(const std::vector<Bytes> &part) {
  double size = 0;
  for (const Bytes bytes : part)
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
    : model(model), settings(settings), caches(model.layers.size()),
      sampler(sampling, model.vocabulary), plan(allocateAndPlan()) {
  if (settings.memoryLimit)
    plan.withMemoryLimit(*settings.memoryLimit);
  if (settings.cudaGraphs)
    plan.withCUDAGraph();
}

std::vector<tornado::ImmutableTaskGraph> Engine::allocateAndPlan() {
  const std::size_t rows = std::min(batchTokens, settings.context),
                    allHeads = model.heads * model.headWidth,
                    keyWidth = model.keyHeads * model.headWidth;
  batch.tokens.resize(rows);
  std::vector<std::pair<std::vector<float> *, std::size_t>> arrays{
      {&batch.stream, rows * model.width},
      {&batch.normed, rows * model.width},
      {&batch.queries, rows * allHeads},
      {&batch.keys, rows * keyWidth},
      {&batch.values, rows * keyWidth},
      {&batch.scores, rows * model.heads * settings.context},
      {&batch.mixed, rows * allHeads},
      {&batch.hidden, rows * model.hiddenWidth},
      {&batch.logits, model.vocabulary}};
  for (Cache &cache : caches)
    for (std::vector<float> *array : {&cache.keys, &cache.values})
      arrays.emplace_back(array, settings.context * keyWidth);

  const double weights = weightBytesOf(model);
  double needed = weights + rows * sizeof(Token) +
                  model.vocabulary * sizeof(Sampler::Candidate);
  for (const auto &[array, size] : arrays)
    needed += 1.0 * size * sizeof(float);
  if (settings.memoryLimit && needed > *settings.memoryLimit)
    fail("the model needs ", std::ceil(needed / 1e5) / 10, " MB (",
         std::ceil(weights / 1e5) / 10,
         " MB of weights, and the rest for a context of ", settings.context,
         " tokens), but --gpu-memory allows ", *settings.memoryLimit / 1e6,
         " MB; raise it, lower --context, or use a smaller format");

  std::vector<tornado::ImmutableTaskGraph> graphs;
  for (const auto &part : weightsOf(model)) {
    tornado::TaskGraph graph("weights" + std::to_string(graphs.size()));
    for (const Bytes bytes : part)
      graph.transferToDevice(FirstExecution, bytes);
    graphs.push_back(graph.snapshot());
  }
  tornado::TaskGraph forward = forwardGraph();
  for (const auto &[array, size] : arrays) {
    array->resize(size);
    forward.persistOnDevice(*array);
  }
  graphs.push_back(forward.snapshot());
  return graphs;
}

tornado::TaskGraph Engine::forwardGraph() {
  tornado::TaskGraph graph("llama");
  graph.transferToDevice(EveryExecution, batch.tokens)
      .task("embed", embed, model, batch);
  for (std::size_t index = 0; index < caches.size(); ++index) {
    const Layer &layer = model.layers[index];
    const std::string number = std::to_string(index);
    graph.task("attend" + number, attend, model, layer, caches[index], batch)
        .task("feedForward" + number, feedForward, model, layer, batch);
  }
  return graph.task("classify", classify, model, batch)
      .task("sample", Sampler::narrow, sampler, batch)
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

Token Engine::feed(std::span<const Token> tokens) {
  for (; !tokens.empty(); tokens = tokens.subspan(batch.count)) {
    batch.count = std::min(tokens.size(), batch.tokens.size());
    batch.isLast = batch.count == tokens.size();
    std::ranges::copy(tokens.first(batch.count), batch.tokens.begin());
    result = plan.execute();
    batch.position += batch.count;
    if (settings.onProfile)
      settings.onProfile(result.getProfilerResult());
  }
  if (const auto shortlist = sampler.shortlist(); !shortlist.empty())
    result.transferToHost(shortlist);
  return sampler.draw();
}

std::span<const float> Engine::logits() {
  result.transferToHost(batch.logits);
  return batch.logits;
}

} // namespace llama
