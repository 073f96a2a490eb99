// Applies matrices of weights, in any format, to rows of activations.

#ifndef TORNADO_EXAMPLES_LLAMA_PRODUCTS_H
#define TORNADO_EXAMPLES_LLAMA_PRODUCTS_H

#include "Weights.h"

#include <cmath>
#include <vector>

namespace llama {

/// What a product does with the value that its output holds.
enum class Then : std::uint8_t { Replace, Add, Gate };

inline float gated(float value, float gate) {
  return value * gate / (1 + std::exp(-gate));
}

inline void finish(float &result, Then then, float sum) {
  if (then == Then::Add)
    sum += result;
  if (then == Then::Gate)
    sum = gated(sum, result);
  result = sum;
}

/// A token's activations as bytes, which the integers of blocks are multiplied
/// by.
struct Bytes {
  static constexpr std::size_t groupSize = 32;
  std::vector<std::int8_t> quants;
  /// For each group. The squares are those of the values before their gains.
  std::vector<float> scales, squares;
};

/// One token's activations. If they have gains, a product first scales them to
/// a mean square of one, and then by those.
struct Row {
  std::span<const float> values, gains;
  float epsilon;
  Bytes &bytes;
};

/// A product with blocks needs this first.
void quantize(const Row &in);
void multiplyRow(float *out, Then then, const Matrix &matrix, const Row &in);
/// Does the work of `Replace` and `Gate`, for matrices of one format and a row
/// with gains.
void gateRow(float *out, const Matrix &gate, const Matrix &up, const Row &in);

/// Unless the weights are floats, both factors are rounded to 16 bits, which
/// tensor cores take. The rows of the output lie `pitch` elements apart.
void multiplyRows(float *out, std::size_t pitch, Then then,
                  const Matrix &matrix, const float *in, std::size_t count);

} // namespace llama

#endif // TORNADO_EXAMPLES_LLAMA_PRODUCTS_H
