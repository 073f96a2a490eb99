#include "Forward.h"

#include <algorithm>
#include <cmath>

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

/// What a product does with the value that its output holds.
enum class Then : std::uint8_t { Replace, Add, Gate };

/// Applies the matrix to each of `count` rows.
static void multiply(float *out, Then then, const Matrix &matrix,
                     const float *in, size_t count) {
  const size_t rows = matrix.rows, columns = matrix.columns;
  matrix.withWeights([=](const auto *weights) {
    [[tornado::parallel]]
    for (size_t t = 0; t < count; ++t) [[tornado::parallel]]
      for (size_t row = 0; row < rows; ++row) {
        float sum = 0;
        for (size_t i = 0; i < columns; ++i)
          sum += weightAt(weights, row * columns + i) * in[t * columns + i];
        float &result = out[t * rows + row];
        if (then == Then::Add)
          sum += result;
        if (then == Then::Gate)
          sum *= result / (1 + std::exp(-result));
        result = sum;
      }
  });
}

/// Turns each pair of a query's or key's elements by an angle that tells the
/// position, and appends the keys and values to the cache.
static void place(const Model &model, Cache &cache, Batch &batch) {
  const size_t width = model.headWidth, keyHeads = model.keyHeads;
  const size_t group = model.heads / keyHeads;
  const size_t start = batch.position * keyHeads * width;
  [[tornado::parallel]]
  for (size_t t = 0; t < batch.count; ++t) [[tornado::parallel]]
    for (size_t head = 0; head < keyHeads; ++head) [[tornado::parallel]]
      for (size_t pair = 0; pair < width / 2; ++pair) {
        const float angle = (batch.position + t) * model.frequencies[pair];
        const float cos = std::cos(angle), sin = std::sin(angle);
        auto turn = [=](float *out, const float *in) {
          const float x = in[0], y = in[1];
          out[0] = x * cos - y * sin;
          out[1] = x * sin + y * cos;
        };
        const size_t row = t * keyHeads + head, at = row * width + 2 * pair;
        turn(&cache.keys[start + at], &batch.keys[at]);
        cache.values[start + at] = batch.values[at];
        cache.values[start + at + 1] = batch.values[at + 1];
        for (size_t member = 0; member < group; ++member) {
          float *query = &batch.queries[(row * group + member) * width];
          turn(&query[2 * pair], &query[2 * pair]);
        }
      }
}

static void softmax(float *rows, size_t count, size_t width) {
  [[tornado::parallel]]
  for (size_t row = 0; row < count; ++row) {
    float *scores = &rows[row * width];
    float top = -INFINITY, total = 0;
    for (size_t i = 0; i < width; ++i)
      top = std::fmax(top, scores[i]);
    for (size_t i = 0; i < width; ++i)
      total += std::exp(scores[i] - top);
    for (size_t i = 0; i < width; ++i)
      scores[i] = std::exp(scores[i] - top) / total;
  }
}

/// Gives each head a mix of the values up to its token, weighted by how well
/// their keys match its query.
static void mixValues(const Model &model, const Cache &cache, Batch &batch) {
  const size_t heads = model.heads, width = model.headWidth;
  const size_t group = heads / model.keyHeads, pitch = model.keyHeads * width;
  // Rounded up, so that these loops keep their sizes from token to token.
  const size_t seen = std::min((batch.position + batch.count + 63) / 64 * 64,
                               cache.keys.size() / pitch);
  const float scale = model.attentionScale;

  [[tornado::parallel]]
  for (size_t t = 0; t < batch.count; ++t) [[tornado::parallel]]
    for (size_t head = 0; head < heads; ++head) [[tornado::parallel]]
      for (size_t past = 0; past < seen; ++past) {
        float match = 0;
        for (size_t i = 0; i < width; ++i)
          match += batch.queries[(t * heads + head) * width + i] *
                   cache.keys[past * pitch + head / group * width + i];
        batch.scores[(t * heads + head) * seen + past] =
            past <= batch.position + t ? match * scale : -INFINITY;
      }

  softmax(batch.scores.data(), batch.count * heads, seen);

  [[tornado::parallel]]
  for (size_t t = 0; t < batch.count; ++t) [[tornado::parallel]]
    for (size_t head = 0; head < heads; ++head) [[tornado::parallel]]
      for (size_t i = 0; i < width; ++i) {
        float sum = 0;
        for (size_t past = 0; past < seen; ++past)
          sum += batch.scores[(t * heads + head) * seen + past] *
                 cache.values[past * pitch + head / group * width + i];
        batch.mixed[(t * heads + head) * width + i] = sum;
      }
}

void embed(const Model &model, Batch &batch) {
  model.embedding.withWeights([&](const auto *weights) {
    [[tornado::parallel]]
    for (size_t t = 0; t < batch.count; ++t) [[tornado::parallel]]
      for (size_t i = 0; i < model.width; ++i)
        batch.stream[t * model.width + i] =
            weightAt(weights, batch.tokens[t] * model.width + i);
  });
}

void attend(const Model &model, const Layer &layer, Cache &cache,
            Batch &batch) {
  const size_t count = batch.count;
  float *stream = batch.stream.data(), *normed = batch.normed.data();
  normalize(normed, stream, count, layer.attentionNorm, model.epsilon);
  multiply(batch.queries.data(), Then::Replace, layer.query, normed, count);
  multiply(batch.keys.data(), Then::Replace, layer.key, normed, count);
  multiply(batch.values.data(), Then::Replace, layer.value, normed, count);
  place(model, cache, batch);
  mixValues(model, cache, batch);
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
  if (!batch.isLast)
    return;
  const float *last = &batch.stream[(batch.count - 1) * model.width];
  normalize(batch.normed.data(), last, 1, model.finalNorm, model.epsilon);
  multiply(batch.logits.data(), Then::Replace, model.classifier,
           batch.normed.data(), 1);
}

} // namespace llama
