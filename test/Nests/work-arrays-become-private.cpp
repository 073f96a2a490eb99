// RUN: %check %s --modes reversed,cpu --launches 11
// RUN: %widest | FileCheck %s

#include "../Kernels/Inputs/Data.h"

// No formula shows that the passes fill `next`. The lines have gaps, which must
// keep their values.
// CHECK: transform: many
[[gnu::noinline]] static void transform(const int *from, int *to, int planes,
                                        int rows, int levels, int (*line)[2],
                                        int (*next)[2]) {
  const int length = 1 << levels;
  [[tornado::parallel]] for (int p = 0; p < planes; ++p)
    for (int r = 0; r < rows; ++r) {
      for (int i = 0; i < length; ++i)
        line[i][0] = from[(p * rows + r) * length + i];
      for (int level = 0; level < levels; ++level) {
        const int run = 1 << level;
        for (int block = 0; block < length / 2 >> level; ++block)
          for (int i = 0; i < run; ++i) {
            const int a = line[block * run + i][0],
                      b = line[block * run + i + length / 2][0];
            next[2 * block * run + i][0] = a + b;
            next[(2 * block + 1) * run + i][0] = a - b;
          }
        for (int i = 0; i < length; ++i)
          line[i][0] = next[i][0];
      }
      for (int i = 0; i < length; ++i)
        to[(p * rows + r) * length + i] = line[i][0];
    }
}

// The compiler cannot relate the two lengths.
// CHECK: smooth: many
[[gnu::noinline]] static void smooth(int (*grid)[60][12], int planes, int whole,
                                     int inner) {
  [[tornado::parallel]] for (int p = 0; p < planes; ++p) {
    int line[12];
    for (int r = 0; r < 60; ++r) {
      for (int i = 0; i < whole; ++i)
        line[i] = grid[p][r][i];
      for (int i = 1; i <= inner; ++i)
        grid[p][r][i] = line[i - 1] + line[i + 1];
    }
  }
}

// Its sweeps go down the columns, and its factors are too many for a stack.
// CHECK: sweep: many
[[gnu::noinline]] static void sweep(int (*grid)[70][80], int planes, int rows,
                                    int columns) {
  [[tornado::parallel]] for (int p = 0; p < planes; ++p) {
    int factors[70][80][3];
    for (int c = 0; c < columns; ++c) {
      factors[0][c][0] = factors[0][c][2] = 1;
      factors[rows - 1][c][1] = grid[p][0][c];
    }
    for (int r = 1; r < rows; ++r)
      for (int c = 0; c < columns; ++c) {
        factors[r][c][0] = (factors[r - 1][c][0] + grid[p][r][c]) % 17;
        factors[r][c][2] = factors[r - 1][c][2] ^ factors[r][c][0];
      }
    for (int r = rows - 2; r >= 0; --r)
      for (int c = 0; c < columns; ++c)
        grid[p][r][c] = factors[r][c][1] =
            (factors[r + 1][c][1] + factors[r][c][2]) % 101;
  }
}

[[gnu::noinline]] static void lookUp(int *out, int at) {
  [[tornado::parallel]] for (int i = 0; i < 40; ++i) {
    int table[100000];
    for (int k = 0; k < 100000; ++k)
      table[k] = k * i;
    out[i] = table[at + i];
  }
}

[[gnu::noinline]] static void unscramble(int *rows, int length, int *middle,
                                         bool isWanted) {
  [[tornado::parallel]] for (int r = 0; r < 50; ++r) {
    rows[r * 9 + 8] += r;
    if (!isWanted)
      continue;
    for (int i = 0; i < length; ++i)
      middle[(i ^ i >> 1) - 3] = rows[r * 9 + i];
    for (int i = 0; i < length; ++i)
      rows[r * 9 + i] = middle[i - 3];
  }
}

int main() {
  int *signal = numbers<int>(40 * 64 * 16, -9, 9),
      *spectrum = numbers<int>(40 * 64 * 16, 0, 0);
  int *line = numbers<int>(32, 1, 9), *next = numbers<int>(32, 1, 9);
  using Line = int (*)[2];
  transform(signal, spectrum, 40, 64, 4, Line(line), Line(next));
  transform(signal, signal, 40, 64, 3, Line(line), Line(next));
  transform(spectrum, spectrum, 40, 64, 4, Line(line), Line(next));
  transform(spectrum, signal, 1, 1, 2, Line(line), Line(next));
  print("signal", signal, 40 * 64 * 16);
  print("spectrum", spectrum, 40 * 64 * 16);
  unscramble(signal, 8, next + 5, true);
  unscramble(signal, 0, next + 5, true);
  unscramble(signal, 4, next + 3, false);
  print("unscrambled", signal, 450);
  print("line", line, 32);
  print("next", next, 32);

  int *grid = numbers<int>(40 * 70 * 80, 0, 99);
  smooth(reinterpret_cast<int (*)[60][12]>(grid), 40, 12, 10);
  smooth(reinterpret_cast<int (*)[60][12]>(grid), 40, 9, 5);
  sweep(reinterpret_cast<int (*)[70][80]>(grid), 40, 67, 79);
  print("grid", grid, 40 * 70 * 80);
  lookUp(grid, 7);
  print("found", grid, 40);
}
