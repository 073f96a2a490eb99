// Adjacent threads touch adjacent elements, whichever loop is outermost.
// RUN: tornado-cc -O2 --emit=opencl %s | FileCheck %s

// CHECK-LABEL: __kernel void rowsFirst_line{{[0-9]+}}(
// CHECK:       for (long x =
// CHECK-NEXT:    a[{{t[0-9]+}} + ({{first.*}} + x)] =
void rowsFirst(float *a, long rows, long columns) {
  [[tornado::parallel]]
  for (long r = 0; r < rows; ++r) [[tornado::parallel]]
    for (long c = 0; c < columns; ++c)
      a[r * columns + c] = 1;
}

// CHECK-LABEL: __kernel void columnsFirst_line{{[0-9]+}}(
// CHECK:       for (long x =
// CHECK-NEXT:    a[{{t[0-9]+}} + ({{first.*}} + x)] =
void columnsFirst(float *a, long rows, long columns) {
  [[tornado::parallel]]
  for (long c = 0; c < columns; ++c) [[tornado::parallel]]
    for (long r = 0; r < rows; ++r)
      a[r * columns + c] = 1;
}
