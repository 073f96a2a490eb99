#include "Attention.h"

#include <algorithm>
#include <cmath>

namespace llama {

using std::size_t;

static void addBiases(const Layer &layer, Batch &batch) {
  const size_t width = layer.biases.size();
  [[tornado::parallel]]
  for (size_t t = 0; t < batch.count; ++t) [[tornado::parallel]]
    for (size_t i = 0; i < width; ++i)
      batch.projected[t * width + i] += layer.biases[i];
}

/// Scales each head of the queries and keys to a mean square of one, and then
/// by its gains.
static void normalizeHeads(const Model &model, const Layer &layer,
                           Batch &batch) {
  const size_t width = model.headWidth, pitch = model.projectedWidth();
  const size_t heads = layer.headGains.size() / width;
  [[tornado::parallel]]
  for (size_t t = 0; t < batch.count; ++t) [[tornado::parallel]]
    for (size_t head = 0; head < heads; ++head) {
      float *own = &batch.projected[t * pitch + head * width];
      float squares = 0;
      for (size_t i = 0; i < width; ++i)
        squares += own[i] * own[i];
      const float scale = 1 / std::sqrt(squares / width + model.epsilon);
      for (size_t i = 0; i < width; ++i)
        own[i] *= scale * layer.headGains[head * width + i];
    }
}

/// Turns each pair of a query's or key's elements by an angle that tells the
/// position. A pair ends up side by side, which changes no match.
static void place(const Model &model, Cache &cache, Batch &batch) {
  const size_t width = model.headWidth, pitch = model.projectedWidth();
  const size_t heads = model.heads, keyHeads = model.keyHeads,
               group = heads / keyHeads;
  const size_t step = model.turnsHalves ? 1 : 2,
               gap = model.turnsHalves ? width / 2 : 1;
  // No two tokens have one position.
  [[tornado::parallel(unchecked)]]
  for (size_t t = 0; t < batch.count; ++t) [[tornado::parallel(unchecked)]]
    for (size_t head = 0; head < keyHeads; ++head)
        [[tornado::parallel(unchecked)]]
      for (size_t pair = 0; pair < width / 2; ++pair)
          [[tornado::parallel(unchecked)]]
        for (size_t side = 0; side < 2; ++side) {
          const size_t position = batch.inputs[t].position;
          const float angle = position * model.frequencies[pair];
          const float cos = std::cos(angle), sin = std::sin(angle);
          const float *row = &batch.projected[t * pitch];
          auto turned = [&](size_t source) {
            const float x = row[source * width + pair * step],
                        y = row[source * width + pair * step + gap];
            return static_cast<Half>(side ? x * sin + y * cos
                                          : x * cos - y * sin);
          };
          const size_t i = 2 * pair + side, at = head * width + i;
          cache.keys[position * keyHeads * width + at] = turned(heads + head);
          cache.values[at * cache.room + position] =
              static_cast<Half>(row[(heads + keyHeads) * width + at]);
          for (size_t member = 0; member < group; ++member) {
            const size_t own = head * group + member;
            batch.queries[(t * heads + own) * width + i] = turned(own);
          }
        }
}

/// The odds are left undivided, since halves are too coarse for small shares.
static void softmax(Batch &batch, size_t rows, size_t width) {
  [[tornado::parallel]]
  for (size_t row = 0; row < rows; ++row) {
    const float *scores = &batch.scores[row * width];
    float top = -INFINITY, total = 0;
    for (size_t i = 0; i < width; ++i)
      top = std::fmax(top, scores[i]);
    for (size_t i = 0; i < width; ++i) {
      const float odds = std::exp(scores[i] - top);
      batch.odds[row * width + i] = static_cast<Half>(odds);
      total += odds;
    }
    batch.totals[row] = total;
  }
}

/// For `count` of the batch's tokens, which see up to `seen` positions.
static void mixSome(const Model &model, const Cache &cache, Batch &batch,
                    size_t first, size_t count, size_t seen) {
  const size_t keyHeads = model.keyHeads, width = model.headWidth;
  const size_t group = model.heads / keyHeads, pitch = keyHeads * width;
  const Input *inputs = &batch.inputs[first];
  const Half *queries = &batch.queries[first * model.heads * width];
  float *mixed = &batch.mixed[first * model.heads * width];

  [[tornado::parallel]]
  for (size_t t = 0; t < count; ++t) [[tornado::parallel]]
    for (size_t head = 0; head < keyHeads; ++head) [[tornado::parallel]]
      for (size_t member = 0; member < group; ++member) [[tornado::parallel]]
        for (size_t past = 0; past < seen; ++past) {
          const size_t row = (t * keyHeads + head) * group + member;
          float match = 0;
          for (size_t i = 0; i < width; ++i)
            match += float{queries[row * width + i]} *
                     float{cache.keys[past * pitch + head * width + i]};
          batch.scores[row * seen + past] = past <= inputs[t].position
                                                ? match * model.attentionScale
                                                : -INFINITY;
        }

  softmax(batch, count * model.heads, seen);

  [[tornado::parallel]]
  for (size_t t = 0; t < count; ++t) [[tornado::parallel]]
    for (size_t head = 0; head < keyHeads; ++head) [[tornado::parallel]]
      for (size_t member = 0; member < group; ++member) [[tornado::parallel]]
        for (size_t i = 0; i < width; ++i) {
          const size_t row = (t * keyHeads + head) * group + member;
          float sum = 0;
          for (size_t past = 0; past < seen; ++past)
            sum += float{batch.odds[row * seen + past]} *
                   float{cache.values[(head * width + i) * cache.room + past]};
          mixed[row * width + i] = sum / batch.totals[row];
        }
}

void mixValues(const Model &model, const Layer &layer, Cache &cache,
               Batch &batch) {
  if (!layer.biases.empty())
    addBiases(layer, batch);
  if (!layer.headGains.empty())
    normalizeHeads(model, layer, batch);
  place(model, cache, batch);
  const size_t seen = Cache::roundUp(batch.position + batch.count);
  const size_t most = batch.scores.size() / (model.heads * seen);
  for (size_t first = 0; first < batch.count; first += most)
    mixSome(model, cache, batch, first, std::min(most, batch.count - first),
            seen);
}

} // namespace llama
