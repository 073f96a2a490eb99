// RUN: %check %s --modes discrete --launches 3

#include "../Kernels/Inputs/Data.h"

constexpr int rows = 70, columns = 90, n = rows * columns;

int main() {
  const double *x = numbers<double>(n, -9, 9);
  const int *ranks = numbers<int>(n, 0, 50);
  int *alarms = numbers<int>(n, 0, 0);
  double level = 2;
  [[tornado::parallel]] for (int i = 0; i < n; ++i) {
    level = ranks[i] == 0 ? x[i] : level + 0.25 * (x[i] - level);
    if (level > 3.0001)
      alarms[i] = i;
  }
  print("alarms", alarms, n);

  double least = 0;
  int rank = 0, at = -1;
  [[tornado::parallel]] for (int row = 0; row < rows; ++row)
      [[tornado::parallel]]
    for (int column = 0; column < columns; ++column)
      if (const int i = row * columns + column;
          at < 0 || x[i] < least || (!(least < x[i]) && ranks[i] >= rank))
        least = x[i], rank = ranks[i], at = i;
  printf("%.6f %g %d %d\n", level, least, rank, at);
}
