// RUN: tornado-cc -O2 %s -o %t
// RUN: %discrete TORNADO_FALLBACK=warn %t 2>&1 | FileCheck %s

int printf(const char *, ...);

// CHECK: runs on the host: iteration 1 reads the element of 'src' that iteration 0 writes through 'dst'
static void next(const int *src, int *dst, int n) {
  [[tornado::parallel]]
  for (int i = 0; i < n; ++i)
    dst[i] = src[i] + 1;
}

// CHECK-NEXT: result 99
int main(void) {
  static int a[100];
  next(a, a + 1, 99);
  printf("result %d\n", a[99]);
}
