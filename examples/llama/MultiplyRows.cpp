#include "Products.h"

namespace llama {

using std::size_t;

/// A model in BF16 may need that format's range.
template <typename Block>
static float rounded(float value) {
  if constexpr (std::is_same_v<Block, float>)
    return value;
  else if constexpr (std::is_same_v<Block, BFloat>)
    return std::bit_cast<float>((std::bit_cast<std::uint32_t>(value) +
                                 (std::isnan(value) ? 0 : 0x8000)) &
                                0xFFFF0000);
  else
    return static_cast<Half>(value);
}

void multiplyRows(float *out, size_t pitch, Then then, const Matrix &matrix,
                  const float *in, size_t count) {
  const size_t rows = matrix.rows, columns = matrix.columns;
  matrix.withWeights([=]<typename Block>(const Block *weights) {
    const size_t blocks = columns / weightsIn<Block>();
    [[tornado::parallel]]
    for (size_t t = 0; t < count; ++t) [[tornado::parallel]]
      for (size_t row = 0; row < rows; ++row) {
        float sum = 0;
        for (size_t i = 0; i < columns; ++i)
          sum += rounded<Block>(weightAt(weights + row * blocks, i)) *
                 rounded<Block>(in[t * columns + i]);
        finish(out[t * pitch + row], then, sum);
      }
  });
}

} // namespace llama
