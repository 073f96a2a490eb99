// A short sum of bytes takes four at a time. The first Pascal GPUs cannot, so
// they get an image of their own.
// RUN: tornado-cc -O2 --emit=ptx %s | FileCheck %s

// CHECK: .target sm_60
// CHECK-NOT: dp4a
// CHECK: .target sm_61
// CHECK: .entry apply_{{.*}}_team_rows(
// CHECK: ld.global{{.*}}.v4.b32
// CHECK: dp4a.u32.s32

void apply(float *y, const unsigned char *w, const float *scales,
           const signed char *x, unsigned long rows, unsigned long groups) {
  [[tornado::parallel]] for (unsigned long row = 0; row < rows; ++row) {
    float sum = 0;
    for (unsigned long group = 0; group < groups; ++group) {
      const unsigned long own = row * groups + group;
      int products = 0;
      for (unsigned long i = 0; i < 32; ++i)
        products += (w[32 * own + i] - 128) * x[32 * group + i];
      sum += scales[own] * (float)products;
    }
    y[row] = sum;
  }
}
