// The forward pass, over a batch of tokens at consecutive positions.

#ifndef TORNADO_EXAMPLES_LLAMA_FORWARD_H
#define TORNADO_EXAMPLES_LLAMA_FORWARD_H

#include "Model.h"
#include "Products.h"

namespace llama {

/// A layer's keys and values so far. A position has a row of keys and a column
/// of values, so that each is summed along its memory.
struct Cache {
  /// With such a number of positions, rows are aligned and loops keep their
  /// sizes from token to token.
  static std::size_t roundUp(std::size_t count) {
    return (count + 63) / 64 * 64;
  }

  std::size_t room;
  std::vector<Half> keys, values;
};

/// A loop that takes its position from data is the same launch at every step,
/// and need not be prepared again.
struct Input {
  Token token;
  std::uint32_t position;
};

/// The arrays have a row for each token, or for each that is wanted.
struct Batch {
  std::size_t position = 0, count = 0;
  /// For so many of its last tokens, the one that follows is wanted.
  std::size_t wanted = 0;
  /// Where losses are wanted, one more follows the batch's own.
  std::vector<Input> inputs;
  /// `stream` is what each block adds its result to. A row of `projected` has
  /// the heads of the queries, of the keys and of the values.
  std::vector<float> stream, normed, projected, mixed, hidden, logits, losses;
  std::vector<Half> queries;
  Bytes bytes;
  /// These have room for at least one token's.
  std::vector<float> scores, totals;
  std::vector<Half> odds;
};

void embed(const Model &model, Batch &batch);
void attend(const Model &model, const Layer &layer, Cache &cache, Batch &batch);
void feedForward(const Model &model, const Layer &layer, Batch &batch);
void classify(const Model &model, Batch &batch);
/// Finds the negated logarithm of the chance that each wanted token had.
void measureLosses(const Model &model, Batch &batch);

} // namespace llama

#endif // TORNADO_EXAMPLES_LLAMA_FORWARD_H
