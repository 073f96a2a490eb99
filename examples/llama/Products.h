// Applies matrices of weights, in any format, to rows of activations.

#ifndef TORNADO_EXAMPLES_LLAMA_PRODUCTS_H
#define TORNADO_EXAMPLES_LLAMA_PRODUCTS_H

#include "Weights.h"

#include <cmath>

namespace llama {

/// What a product does with the value that its output holds.
enum class Then : std::uint8_t { Replace, Add, Gate };

inline void finish(float &result, Then then, float sum) {
  if (then == Then::Add)
    sum += result;
  if (then == Then::Gate)
    sum *= result / (1 + std::exp(-result));
  result = sum;
}

void multiplyRow(float *out, Then then, const Matrix &matrix, const float *in);

/// Unless the weights are floats, both factors are rounded to 16 bits, which
/// tensor cores take. The rows of the output lie `pitch` elements apart.
void multiplyRows(float *out, std::size_t pitch, Then then,
                  const Matrix &matrix, const float *in, std::size_t count);

} // namespace llama

#endif // TORNADO_EXAMPLES_LLAMA_PRODUCTS_H
