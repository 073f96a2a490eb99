#include "Forward.h"

#include "Attention.h"

#include <algorithm>
#include <array>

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

namespace {

/// The rows that some matrices are applied to.
class Operand {
public:
  Operand(const Model &model, Batch &batch, size_t count, const float *in,
          std::span<const Matrix> matrices, std::span<const float> gains = {})
      : count(count), rows(in),
        row{{in, matrices[0].columns}, gains, model.epsilon, batch.bytes} {
    if (count == 1 && std::ranges::any_of(matrices, &Matrix::hasBlocks))
      quantize(row);
    if (count > 1 && !gains.empty()) {
      normalize(batch.normed.data(), in, count, gains, model.epsilon);
      rows = batch.normed.data();
    }
  }

  /// With no pitch, the rows of the output adjoin.
  void multiply(float *out, Then then, const Matrix &matrix,
                size_t pitch = 0) const {
    if (count == 1)
      multiplyRow(out, then, matrix, row);
    else
      multiplyRows(out, pitch ? pitch : matrix.rows, then, matrix, rows, count);
  }

  void gate(float *out, const Matrix &gate, const Matrix &up) const {
    if (count == 1 && gate.format == up.format)
      return gateRow(out, gate, up, row);
    multiply(out, Then::Replace, gate);
    multiply(out, Then::Gate, up);
  }

private:
  size_t count;
  const float *rows;
  Row row;
};

} // namespace

static void addProduct(const Model &model, Batch &batch, const Matrix &matrix,
                       const std::vector<float> &in) {
  Operand(model, batch, batch.count, in.data(), {&matrix, 1})
      .multiply(batch.stream.data(), Then::Add, matrix);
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
  const Operand normed(model, batch, batch.count, batch.stream.data(),
                       layer.projections, layer.attentionNorm);
  float *projected = batch.projected.data();
  for (const Matrix &matrix : layer.projections) {
    normed.multiply(projected, Then::Replace, matrix, model.projectedWidth());
    projected += matrix.rows;
  }
  mixValues(model, layer, cache, batch);
  addProduct(model, batch, layer.output, batch.mixed);
}

void feedForward(const Model &model, const Layer &layer, Batch &batch) {
  Operand(model, batch, batch.count, batch.stream.data(),
          std::array{layer.gate, layer.up}, layer.feedForwardNorm)
      .gate(batch.hidden.data(), layer.gate, layer.up);
  addProduct(model, batch, layer.down, batch.hidden);
}

void classify(const Model &model, Batch &batch) {
  if (batch.wanted == 0)
    return;
  const float *last = &batch.stream[(batch.count - batch.wanted) * model.width];
  Operand(model, batch, batch.wanted, last, {&model.classifier, 1},
          model.finalNorm)
      .multiply(batch.logits.data(), Then::Replace, model.classifier);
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
