// RUN: env TORNADO_VARIANT=0 %check %s --modes oclgrind \
// RUN:   --kernels balanced,balanced_reset,balanced_claims,balanced_pieces,balanced_totals
// RUN: env TORNADO_VARIANT=0 %check %s --modes discrete,reversed -- -DOVERFLOW

#include "Inputs/Data.h"

/// Each row but a few has under 5 elements.
static int *startsOf(int rows, int longest) {
  int *start = numbers<int>(rows + 1, 0, 4);
  start[3] = longest;
  start[rows / 2] = 1024;
  start[rows] = 1025;
  start[0] = 0;
  for (int row = 0; row < rows; ++row)
    start[row + 1] += start[row];
  return start;
}

[[gnu::noinline]] static void gather(int rows) {
  const int *start = startsOf(rows, 2500),
            *column = numbers<int>(start[rows], 0, rows - 1);
  const float *x = numbers<float>(rows, 1, 9);
  float *y = numbers<float>(rows, 1, 9);
  long all = 0;
  [[tornado::parallel]] for (int r = 0; r < rows; ++r) {
    float sum = y[r];
    int least = rows;
    for (int e = start[r]; e < start[r + 1]; ++e) {
      sum += x[column[e]];
      least = smaller(least, column[e]);
    }
    y[r] = sum;
    all += least;
  }
  print("gathered", y, rows);
  printf("%ld\n", all);
}

/// The rows overlap, so they have far more steps than their array suggests.
[[gnu::noinline]] static void sumSuffixes(int rows, int length) {
  const int *first = numbers<int>(rows, 0, 9), *x = numbers<int>(length, -9, 9);
  int *y = numbers<int>(rows, 1, 9);
  [[tornado::parallel]] for (int r = 0; r < rows; ++r) {
    int sum = 0;
    for (int e = first[r]; e < length; ++e)
      sum += x[e] ^ r;
    y[r] = sum;
  }
  print("suffixes", y, rows);
}

/// The pieces update elements that other rows update too.
[[gnu::noinline]] static void scatter(int rows) {
  const int *start = startsOf(rows, 2500),
            *column = numbers<int>(start[rows], 0, 6);
  int *y = numbers<int>(7, 1, 9);
  [[tornado::parallel]] for (int r = 0; r < rows; ++r)
    for (int e = start[r]; e < start[r + 1]; ++e)
      y[column[e]] += r + 1;
  print("scattered", y, 7);
}

/// The pieces have no sums. Neither bound of the inner loop is fixed.
[[gnu::noinline]] static void fillBand(long rows, long n, long reach) {
  int *y = numbers<int>(rows * n, 1, 9);
  [[tornado::parallel]] for (long r = rows - 1; r >= 0; --r)
    for (long c = smaller(r * r + 4, n) - 1; c >= (r > reach ? r - reach : 0);
         --c)
      y[r * n + c] = r ^ c;
  print("band", y, rows * n);
}

int main(int one, char **) {
  fillBand(40 + one, 1500 + one, 2 + one);
  scatter(150);
  gather(150);
#ifdef OVERFLOW
  sumSuffixes(700, 3000);
#endif
}
