// The forward pass, over a batch of tokens at consecutive positions.

#ifndef TORNADO_EXAMPLES_LLAMA_FORWARD_H
#define TORNADO_EXAMPLES_LLAMA_FORWARD_H

#include "Model.h"

namespace llama {

/// A layer's keys and values, with a row for each position so far.
struct Cache {
  std::vector<float> keys, values;
};

/// The arrays have a row for each token, but for the logits.
struct Batch {
  std::size_t position = 0, count = 0;
  /// It ends the input, so the next token is wanted.
  bool isLast = false;
  std::vector<Token> tokens;
  /// `stream` is what each block adds its result to.
  std::vector<float> stream, normed, queries, keys, values, scores, mixed;
  std::vector<float> hidden, logits;
};

void embed(const Model &model, Batch &batch);
void attend(const Model &model, const Layer &layer, Cache &cache, Batch &batch);
void feedForward(const Model &model, const Layer &layer, Batch &batch);
/// Finds the logits of the token that follows the last batch.
void classify(const Model &model, Batch &batch);

} // namespace llama

#endif // TORNADO_EXAMPLES_LLAMA_FORWARD_H
