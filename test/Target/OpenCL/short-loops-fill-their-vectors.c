// A round of vectors that is longer than its loop would never run.
// RUN: tornado-cc -O2 --emit=opencl %s -o - | FileCheck %s
// CHECK-LABEL: void blocks_{{.*}}_cpu_plain(
// CHECK: vectorize_width(32) interleave_count(1)
// CHECK: vectorize_width(16) interleave_count(1)

void blocks(int *out, const signed char *a, const signed char *b, int n) {
  [[tornado::parallel]] for (int i = 0; i < n; ++i) {
    int first = 0, second = 0;
    for (int k = 0; k < 32; ++k)
      first += a[i * 80 + k] * b[k];
    for (int k = 0; k < 48; ++k)
      second += a[i * 80 + 32 + k] * b[k];
    out[i] = first - second;
  }
}
