// RUN: not tornado-cc -O0 -c %s -o %t.o 2>&1 | FileCheck %s --implicit-check-not=note:
// RUN: not tornado-cc -O2 -c %s -o %t.o 2>&1 | FileCheck %s --implicit-check-not=note:

int lookUp(int);

// CHECK: chain.cpp:[[#INNER:@LINE+1]]:34: error: a parallel loop cannot call 'lookUp(int)'
static int inner(int x) { return lookUp(x) + 1; }

// CHECK: chain.cpp:[[@LINE+1]]:34: note: called from here
static int outer(int x) { return inner(x) * 2; }

void f(int *a, int n) {
  [[tornado::parallel]]
  for (int i = 0; i < n; ++i)
    a[i] = outer(i);
  // CHECK: chain.cpp:[[@LINE-1]]:12: note: called from here
  // CHECK: chain.cpp:[[@LINE-3]]:3: note: in this parallel loop
  // CHECK: chain.cpp:[[#INNER]]:34: note: define the function
}
