#include "Forward.h"

#include "Attention.h"
#include "Products.h"

#include <algorithm>

namespace llama {

using std::size_t;

/// Scales each of `count` rows to a mean square of one, and then by `gains`.
static void normalize(float *out, const float *in, size_t count,
                      std::span<const float> gains, float epsilon) {
  const size_t width = gains.size();
  [[tornado::parallel]]
  for (size_t t = 0; t < count; ++t) {
    float squares = 0;
    for (size_t i = 0; i < width; ++i)
      squares += in[t * width + i] * in[t * width + i];
    const float scale = 1 / std::sqrt(squares / width + epsilon);
    for (size_t i = 0; i < width; ++i)
      out[t * width + i] = in[t * width + i] * scale * gains[i];
  }
}

/// With no pitch, the rows of the output adjoin.
static void multiply(float *out, Then then, const Matrix &matrix,
                     const float *in, size_t count, size_t pitch = 0) {
  if (count == 1)
    multiplyRow(out, then, matrix, in);
  else
    multiplyRows(out, pitch ? pitch : matrix.rows, then, matrix, in, count);
}

void embed(const Model &model, Batch &batch) {
  model.embedding.withWeights([&]<typename Block>(const Block *weights) {
    const size_t blocks = model.width / weightsIn<Block>();
    // With this bound a launch knows its extents, whatever the tokens are.
    const size_t last = model.vocabulary - 1;
    [[tornado::parallel]]
    for (size_t t = 0; t < batch.count; ++t) [[tornado::parallel]]
      for (size_t i = 0; i < model.width; ++i)
        batch.stream[t * model.width + i] = weightAt(
            weights + std::min<size_t>(batch.inputs[t].token, last) * blocks,
            i);
  });
}

void attend(const Model &model, const Layer &layer, Cache &cache,
            Batch &batch) {
  const size_t count = batch.count;
  float *stream = batch.stream.data(), *normed = batch.normed.data();
  normalize(normed, stream, count, layer.attentionNorm, model.epsilon);
  float *projected = batch.projected.data();
  for (const Matrix &matrix : layer.projections) {
    multiply(projected, Then::Replace, matrix, normed, count,
             model.projectedWidth());
    projected += matrix.rows;
  }
  mixValues(model, layer, cache, batch);
  multiply(stream, Then::Add, layer.output, batch.mixed.data(), count);
}

void feedForward(const Model &model, const Layer &layer, Batch &batch) {
  const size_t count = batch.count;
  float *stream = batch.stream.data(), *normed = batch.normed.data();
  normalize(normed, stream, count, layer.feedForwardNorm, model.epsilon);
  multiply(batch.hidden.data(), Then::Replace, layer.gate, normed, count);
  multiply(batch.hidden.data(), Then::Gate, layer.up, normed, count);
  multiply(stream, Then::Add, layer.down, batch.hidden.data(), count);
}

void classify(const Model &model, Batch &batch) {
  if (batch.wanted == 0)
    return;
  const float *last = &batch.stream[(batch.count - batch.wanted) * model.width];
  normalize(batch.normed.data(), last, batch.wanted, model.finalNorm,
            model.epsilon);
  multiply(batch.logits.data(), Then::Replace, model.classifier,
           batch.normed.data(), batch.wanted);
}

void measureLosses(const Model &model, Batch &batch) {
  const Input *followers = batch.inputs.data() + batch.count - batch.wanted + 1;
  [[tornado::parallel]]
  for (size_t t = 0; t < batch.wanted; ++t) {
    const float *logits = &batch.logits[t * model.vocabulary];
    float top = -INFINITY, total = 0, right = 0;
    for (size_t token = 0; token < model.vocabulary; ++token)
      top = std::fmax(top, logits[token]);
    for (size_t token = 0; token < model.vocabulary; ++token) {
      total += std::exp(logits[token] - top);
      right += token == followers[t].token ? logits[token] : 0;
    }
    batch.losses[t] = std::log(total) + top - right;
  }
}

} // namespace llama
