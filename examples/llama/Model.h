// The sizes and weights of a model of the Llama architecture.

#ifndef TORNADO_EXAMPLES_LLAMA_MODEL_H
#define TORNADO_EXAMPLES_LLAMA_MODEL_H

#include "Weights.h"

#include <vector>

namespace llama {

class Gguf;

using Token = std::uint32_t;

struct Layer {
  std::span<const float> attentionNorm, feedForwardNorm;
  Matrix query, key, value, output, gate, up, down;
};

/// It points into the file's bytes.
struct Model {
  /// Throws a message unless the file has just what the forward pass uses.
  explicit Model(const Gguf &file);

  std::size_t width, hiddenWidth, vocabulary, context;
  /// Several query heads share each head of keys and values.
  std::size_t heads, keyHeads, headWidth;
  float epsilon;
  /// The factor on the product of a query and a key.
  float attentionScale;
  /// In radians for each position, for each pair of a head's elements.
  std::vector<float> frequencies;

  Matrix embedding;
  std::vector<Layer> layers;
  std::span<const float> finalNorm;
  /// It may be the embedding.
  Matrix classifier;
};

} // namespace llama

#endif // TORNADO_EXAMPLES_LLAMA_MODEL_H
