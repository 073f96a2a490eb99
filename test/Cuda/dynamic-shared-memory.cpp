// A packed product has more shared memory than a kernel can declare. If the driver
// refuses that, the answer is still right.
// DEFINE: %{run} = env TORNADO_BACKEND=ptx TORNADO_VARIANT=0 POCL_WORK_GROUP_METHOD=loops \
// DEFINE:   POCL_EXTRA_BUILD_FLAGS=-cl-opt-disable
// RUN: %build && rm -f %t.fired
// RUN: %{run} TORNADO_PRINT_BYTECODES=1 %t 2>&1 | FileCheck %s --check-prefixes=LAUNCH,CHECK
// RUN: %{run} TORNADO_FALLBACK=warn CUDA_DOUBLE_FAIL=cuFuncSetAttribute:1:2 \
// RUN:   CUDA_DOUBLE_FIRED=%t.fired %t | FileCheck %s
// RUN: test -e %t.fired

// LAUNCH: LAUNCH main_line{{[0-9]+}}_packed{{$}}
// CHECK: right

#include "Inputs/Program.h"

int main(int count, char **) {
  const int n = 18 + count;
  std::vector<float> a(n * n, 2), b(n * n, 3), c(n * n);
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    for (int j = 0; j < n; ++j)
      for (int k = 0; k < n; ++k)
        c[i * n + j] += a[i * n + k] * b[k * n + j];
  for (const float sum : c)
    EXPECT(sum == 6 * n);
  std::puts("right");
}
