// RUN: tornado-cc -O2 --opencl --openmp-loops -Werror=backend-plugin %s -o %t
// RUN: %discrete TORNADO_THREAD_INFO=1 %t 2>&1 | FileCheck %s --check-prefix=OFF
// RUN: %discrete TORNADO_FALLBACK=warn %t verbose 2>&1 \
// RUN:   | FileCheck %s --check-prefix=ON

// OFF: main_line
// OFF-NOT: halfway
// ON: runs on the host: it would call 'perror'
// ON: halfway

#include <stdio.h>

int verbose;
static int squares[1000];

int main(int count, char **words) {
  verbose = count > 1 && words[1];
#pragma omp parallel for
  for (int i = 0; i < 1000; ++i) {
    if (verbose && i == 500)
      perror("halfway");
    squares[i] = i * i;
  }
  return squares[999] != 998001;
}
