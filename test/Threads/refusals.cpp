// RUN: %verify -std=c++20 -Xclang -verify-ignore-unexpected=note %s

#include <atomic>
#include <tornado/Tornado.h>
#include <vector>

using tornado::KernelContext;

int elsewhere(int);

void sized(KernelContext context, int *out) {
  // expected-error@+2 {{the size of a local array must be known before the task starts}}
  out[context.globalIdx] =
      context.allocateLocalArray<int>(context.localIdx)[0]++;
  context.localBarrier();
}

void nested(KernelContext context, int **rows) {
  // expected-error@+1 {{a thread-level task cannot follow a pointer that it finds in data}}
  rows[context.globalIdx][0] = 1;
}

void calls(KernelContext context, int *out) {
  // expected-error@+1 {{a thread-level task cannot call 'elsewhere(int)', whose body is not visible}}
  out[context.globalIdx] = elsewhere(1);
}

// expected-error@+1 {{a thread-level task cannot recurse or allocate}}
void allocates(KernelContext context, int *out) {
  const std::vector<int> own(context.globalIdx + 1, 3);
  out[context.globalIdx] = own[out[context.globalIdx]];
}

void fences(KernelContext context, int *out) {
  out[context.globalIdx] = 1;
  // expected-error@+1 {{a thread-level task cannot order memory between work-groups}}
  std::atomic_thread_fence(std::memory_order_seq_cst);
}
