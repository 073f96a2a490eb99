// These faults are found by three stages of the compiler.
// RUN: rm -f %t.o
// RUN: not tornado-cc -O2 -c %s -o %t.o 2>&1 | FileCheck %s --implicit-check-not=error:
// RUN: not test -e %t.o

int lookUp(int);

void f(int *a, int n, volatile int *port) {
  [[tornado::parallel]]
  for (int i = 1; i < n; ++i)
    a[i] = a[i - 1] + 1;
  // CHECK: order.cpp:[[@LINE-1]]:12: error: iteration 1 reads

  [[tornado::parallel]]
  for (int i = 0; i < n; ++i) {
    a[i] = lookUp(i);
    // CHECK: order.cpp:[[@LINE-1]]:12: error: {{.*}} not visible
    a[i] += *port;
    // CHECK: order.cpp:[[@LINE-1]]:13: error: {{.*}} volatile
  }

  [[tornado::parallel]]
  for (int i = 0; i < n; ++i)
    i += a[i];
  // CHECK: order.cpp:[[@LINE-1]]:{{[0-9]+}}: error: {{.*}}counter
}
// CHECK: 4 errors generated
