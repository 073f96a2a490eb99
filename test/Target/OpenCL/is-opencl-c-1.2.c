// Clang's front end is stricter than a driver's, which may accept later C.
// RUN: tornado-cc -O2 --emit=opencl %s -o %t.cl
// RUN: rm -rf %t && mkdir %t
// RUN: csplit --quiet --elide-empty-files --prefix=%t/ %t.cl '/^\/\/ The parallel loop/' '{*}'
// RUN: %cc -x cl -cl-std=CL1.2 --target=spir64 -Werror -fsyntax-only %t/00 %t/01

#include <math.h>

double mixed(const double *x, const unsigned char *keys, int *bins, int n) {
  double sum = 0;
  [[tornado::parallel]]
  for (int i = 0; i < n; ++i) {
    sum += x[i] > 0 ? log(x[i]) : 0;
    ++bins[keys[i]];
  }
  return sum;
}
