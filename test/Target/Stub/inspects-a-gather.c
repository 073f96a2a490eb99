// RUN: tornado-cc -O2 --emit=stub %s | FileCheck %s

// CHECK-DAG: {"'column'", {{.*}} Steers
// CHECK-DAG: {"'x'", {{.*}} Mode::Read, Inspected,
// CHECK:     .inspect = inspect,
void gather(const float *x, const int *column, float *y, int n) {
  [[tornado::parallel]]
  for (int i = 0; i < n; ++i)
    y[i] = x[column[i]];
}
