// RUN: tornado-cc -g -O2 --emit=ptx %s -o %t.ptx && FileCheck %s < %t.ptx
// RUN: tornado-cc -O2 --emit=ptx %s | not grep '\.loc\s'
// RUN: sed '/^\.version/{x;s/^/x/;/xx/{x;Q};x}' %t.ptx > %t.first.ptx
// RUN: ptxas -arch=sm_90 -lineinfo %t.first.ptx -o %t.cubin

#include <cmath>
#include <vector>

static float damp(float x) {
  // CHECK-DAG: .loc 1 [[#@LINE+1]]
  return std::sqrt(x) * 0.5f;
}

void run(std::vector<float> &values) {
  [[tornado::parallel]] for (std::size_t i = 0; i < values.size(); ++i)
    // CHECK-DAG: .loc 1 [[#@LINE+1]]
    values[i] = damp(values[i]);
}

// The code is still optimised.
// CHECK-DAG: .target sm_60{{$}}
// CHECK-DAG: .file 1 "/{{.*}}ptx-has-source-lines.cpp"
