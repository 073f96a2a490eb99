// A run's nibbles come in one load, and become floats with no conversion. Their
// product with a half is exact, so it is fused with the subtraction.
// RUN: tornado-cc -O2 --emit=ptx %s | FileCheck %s

// CHECK-LABEL: .entry apply_{{.*}}_team_rows(
// CHECK: ld.global{{.*}}.v4.b32
// CHECK: prmt.b32
// CHECK-NOT: {{cvt.rn.f32.[us]|mul.rn.f32}}
// CHECK: fma.rn.f32

struct Block {
  _Float16 scale, offset[7];
  unsigned char nibbles[16];
};

void apply(float *y, const struct Block *w, const float *x, unsigned long rows,
           unsigned long blocks) {
  [[tornado::parallel]] for (unsigned long row = 0; row < rows; ++row) {
    float sum = 0;
    for (unsigned long i = 0; i < 32 * blocks; ++i) {
      const struct Block *own = &w[row * blocks + i / 32];
      const int nibble = own->nibbles[i % 16] >> (i / 16 % 2 * 4) & 15;
      sum += ((float)own->scale * (float)nibble - (float)own->offset[0]) * x[i];
    }
    y[row] = sum;
  }
}
