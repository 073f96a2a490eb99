// Narrow, constant and invariant candidates, flags that start from any value,
// and reductions that pass through several annotated loops.
// RUN: %check %s --opt 0 --opt 2 --modes discrete --launches 4

#include <cstdio>

static bool isMarked(int value) {
  int digits[4] = {};
  digits[value % 4] = value;
  return digits[value / 4 % 4] == 15;
}

[[gnu::noinline]] static void reduce(const unsigned long *data, int n,
                                     short *best, int *any, bool *seen,
                                     float *total) {
  long where = -1;
  short least = 5;
  bool allNegative = true, marked = false;
  int first = -1, floor = 9;
  [[tornado::parallel]] for (int i = 0; i < n; ++i) {
    const auto candidate = static_cast<short>(data[i] * 12 % 19);
    if (candidate > *best) {
      where = i;
      *best = candidate;
    }
    const short isOdd = data[i] % 2 == 1;
    least = isOdd < least ? isOdd : least;
    allNegative = allNegative && static_cast<int>(~data[i]) < 0;
    marked = marked || isMarked(i);
    if (3 <= floor) {
      floor = 3;
      first = i;
    }
  }
  std::printf("%ld %d %d %d %d %d\n", where, *best, least, allNegative, marked,
              first);

  [[tornado::parallel]] for (int i = 0; i < n; ++i) {
    *any = *any || data[i] == 1000;
    *seen = data[i] == 9 || *seen;
    *total += data[i] % 3 ? static_cast<float>(data[i] / (data[i] % 3)) : 1;
  }
  std::printf("%d %d %g\n", *any, *seen, *total);
}

int main() {
  unsigned long data[40];
  for (int i = 0; i < 40; ++i)
    data[i] = i * i % 23;
  short best = -1;
  int any = 7;
  bool seen = false;
  float total = 0;
  reduce(data, 40, &best, &any, &seen, &total);

  unsigned char low = 200;
  int at = -1, rows[5] = {};
  bool all = true;
  [[tornado::parallel]] for (int i = 0; i < 5; ++i) {
    const auto candidate = static_cast<unsigned char>(data[i + 3]);
    [[tornado::parallel]] for (int j = 0; j < 4; ++j) [[tornado::parallel]]
      for (int k = 0; k <= j; ++k) {
        if (candidate <= low) {
          low = candidate;
          at = 100 * i + 10 * j + k;
        }
        all = all && data[j + k] != 2;
      }
    rows[i] = i;
  }
  std::printf("%d %d %d %d\n", low, at, all, rows[4]);
}
