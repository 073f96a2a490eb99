// RUN: %check %s --modes reversed,cpu --launches 4
// RUN: %widest | FileCheck %s

#include "../Kernels/Inputs/Data.h"

/// `out` may be `in`, since each element is read only for its own store.
// CHECK: residual: many
[[gnu::noinline]] static void residual(int *out, const int *in, const int *u,
                                       int rows, int columns) {
  [[tornado::parallel]] for (int i = 0; i < rows; ++i)
    for (int j = 1; j < columns; ++j)
      out[i * columns + j] =
          in[i * columns + j] - u[i * columns + j] + u[i * columns + j - 1];
  print("residual", out, rows * columns);
}

/// With `in` just before `out`, each step reads the one before it.
[[gnu::noinline]] static void shifted(int *out, const int *in, int rows,
                                      int columns) {
  [[tornado::parallel]] for (int i = 0; i < rows; ++i)
    for (int j = 0; j < columns - 1; ++j)
      out[i * columns + j] = in[i * columns + j] % 97 + 1;
  print("shifted", in, rows * columns);
}

/// With no stride, every step of a row is at one element.
[[gnu::noinline]] static void repeated(int *out, const int *in, int rows,
                                       int steps, int stride) {
  [[tornado::parallel]] for (int i = 0; i < rows; ++i)
    for (int j = 0; j < steps; ++j)
      out[i * steps + j * stride] = in[i * steps + j * stride] * 3 % 1009;
  print("repeated", out, rows * steps);
}

/// The read comes after a store that it does not lead to.
[[gnu::noinline]] static void overwritten(int *out, const int *in, int *kept,
                                          int rows, int columns) {
  [[tornado::parallel]] for (int i = 0; i < rows; ++i)
    for (int j = 0; j < columns; ++j) {
      out[i * columns + j] = j;
      kept[i * columns + j] = in[i * columns + j];
    }
  print("overwritten", kept, rows * columns);
}

int main() {
  volatile int zero = 0;
  const int rows = 3 + zero, columns = 40009 + zero, size = rows * columns;
  int *field = numbers<int>(size, 1, 999), *other = numbers<int>(size, 1, 99);
  residual(field, field, other, rows, columns);
  shifted(field + 1, field, rows, columns);
  repeated(field, field, rows, columns, zero);
  overwritten(field, field, other, rows, columns);
}
