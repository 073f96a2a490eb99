// RUN: %build && %cc -std=c2x -shared -fPIC %S/Inputs/Injection.c -o %t.so
// RUN: %discrete NVTX_INJECTION64_PATH=%t.so %t | FileCheck %s
// A library that is missing is no error.
// RUN: env NVTX_INJECTION64_PATH=%t.none %t

#include <vector>

int main(int count, char **) {
  std::vector<int> numbers(1000, count);
  // CHECK: push copy to device {{.*}}ranges-name-source-lines.cpp:[[#@LINE+4]]
  // CHECK-NEXT: pop
  // CHECK-NEXT: push launch {{.*}}ranges-name-source-lines.cpp:[[#@LINE+2]]
  // CHECK-NEXT: pop
  [[tornado::parallel]] for (int &number : numbers)
    number *= 3;
  // CHECK-NEXT: push copy to host {{.*}}ranges-name-source-lines.cpp:[[#@LINE+2]]
  // CHECK-NEXT: pop
  return numbers[7] - 3;
}
