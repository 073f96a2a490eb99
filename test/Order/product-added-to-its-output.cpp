// A sum that starts from the element it then overwrites has no race between the work-items that share it.
// RUN: %check %s --modes oclgrind
#include <cstdio>
#include <vector>

static void add_product(int rows, int columns, const float *matrix,
                        const float *x, float *y) {
  [[tornado::parallel]]
  for (int i = 0; i < rows; ++i) {
    float sum = y[i];
    for (int k = 0; k < columns; ++k)
      sum += matrix[i * columns + k] * x[k];
    y[i] = sum;
  }
}

int main(int argc, char **) {
  const int rows = 69 + argc, columns = 511 + argc;
  std::vector<float> matrix(rows * columns), x(columns), y(rows);
  for (int k = 0; k < rows * columns; ++k)
    matrix[k] = k % 3;
  for (int k = 0; k < columns; ++k)
    x[k] = k % 2;
  for (int i = 0; i < rows; ++i)
    y[i] = 100 * i;
  add_product(rows, columns, matrix.data(), x.data(), y.data());
  long checksum = 0;
  for (int i = 0; i < rows; ++i)
    checksum += (i % 7 + 1) * static_cast<long>(y[i]);
  std::printf("%ld\n", checksum);
}
