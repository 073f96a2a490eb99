// The sizes and weights of a model: Llama, Mistral, Qwen2 or Qwen3.

#ifndef TORNADO_EXAMPLES_LLAMA_MODEL_H
#define TORNADO_EXAMPLES_LLAMA_MODEL_H

#include "Weights.h"

#include <vector>

namespace llama {

class Gguf;

using Token = std::uint32_t;

struct Layer {
  /// All that it has.
  std::vector<Matrix> matrices() const;

  std::span<const float> attentionNorm, feedForwardNorm;
  /// Between them, they give the queries, the keys and the values in turn.
  std::vector<Matrix> projections;
  /// One for each of their rows, or none.
  std::vector<float> biases;
  /// One for each row of the queries and keys, or none.
  std::vector<float> headGains;
  Matrix output, gate, up, down;
};

/// It points into the file's bytes.
struct Model {
  /// Throws a message unless the file has just what the forward pass uses.
  explicit Model(const Gguf &file);
  Model(const Model &) = delete;

  /// Copies neighbours of one format into one matrix, which saves launches.
  void joinProjections();

  std::size_t projectedWidth() const {
    return (heads + 2 * keyHeads) * headWidth;
  }

  std::size_t width, hiddenWidth, vocabulary, context;
  /// Several query heads share each head of keys and values.
  std::size_t heads, keyHeads, headWidth;
  float epsilon;
  /// The factor on the product of a query and a key.
  float attentionScale;
  /// In radians for each position, for each pair of a head's elements.
  std::vector<float> frequencies;
  /// A pair has an element from each half of a head, and not two neighbours.
  bool turnsHalves;

  Matrix embedding;
  std::vector<Layer> layers;
  std::span<const float> finalNorm;
  /// It may be the embedding.
  Matrix classifier;

private:
  std::vector<Matrix> join(std::span<const Matrix> matrices);

  std::vector<std::vector<std::byte>> joined;
};

} // namespace llama

#endif // TORNADO_EXAMPLES_LLAMA_MODEL_H
