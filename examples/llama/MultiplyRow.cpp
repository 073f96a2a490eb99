#include "Products.h"

namespace llama {

using std::size_t;

void multiplyRow(float *out, Then then, const Matrix &matrix, const float *in) {
  const size_t rows = matrix.rows, columns = matrix.columns;
  matrix.withWeights([=]<typename Block>(const Block *weights) {
    const size_t blocks = columns / weightsIn<Block>();
    [[tornado::parallel]]
    for (size_t row = 0; row < rows; ++row) {
      float sum = 0;
      for (size_t i = 0; i < columns; ++i)
        sum += weightAt(weights + row * blocks, i) * in[i];
      finish(out[row], then, sum);
    }
  });
}

} // namespace llama
