// NVIDIA's assembler confuses 64-bit products by multiples of 2^32, which LLVM
// makes of sign-extended indices. Its OpenCL compiler must not see them either.
// RUN: tornado-cc -O2 --emit=ptx %s | FileCheck %s --check-prefix=PTX
// RUN: tornado-cc -O2 --emit=opencl %s | FileCheck %s --check-prefix=CL
// RUN: %check %s
// PTX-NOT: {{(mul|mad)\.lo\.s64.*, 386547056640}}
// CL: opaque({{.*}}90
// CL: opaque({{.*}}2147483645

#include <stdio.h>

static int table[4000], sums[40];

int main(int count, char **words) {
  (void)words;
  for (int i = 0; i < 4000; ++i)
    table[i] = i % 17;
  [[tornado::parallel]] for (int t = 0; t < 40; ++t)
    for (int s = 0; s <= t; ++s)
      sums[t] = sums[t] * 3 % 1009 + table[(int)(s * 90U + 60U)];
  const unsigned start = 2147483651U - count + 1;
  [[tornado::parallel]] for (unsigned i = start; i < start + 40; ++i)
    sums[i - start] += table[(int)(i + 2147483645U)];
  printf("%d %d\n", sums[5], sums[39]);
}
