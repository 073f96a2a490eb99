// RUN: tornado-cc -O2 -Rpass=tornado -c %s -o %t.o 2>&1 | FileCheck %s

// CHECK: note: GPU accesses are not vectorised: {{.+}}
// CHECK: note: 'x' is read, {{.*}} the device may replay indices
void gather(const float *x, const int *index, float *y, int n) {
  [[tornado::parallel]]
  for (long i = 0; i < n; ++i)
    y[3 * i] = x[index[3 * i]];
}
