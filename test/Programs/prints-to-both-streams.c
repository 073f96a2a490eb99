// RUN: tornado-cc -O2 %s -o %t && %discrete %t 2> %t.err | FileCheck %s
// RUN: FileCheck %s --check-prefix=ERROR < %t.err

#include <stdio.h>

int main(void) {
  static const char *const names[] = {"even", "odd"};
  [[tornado::parallel]] for (int i = 0; i < 2; ++i) {
    fprintf(stdout, "%*d%% %s %s\n", 2, i, "is", names[i]);
    if (i == 1)
      fprintf(stderr, "%s at %d, %s\n", "trouble", i, "100%");
  }
}

// CHECK: {{^}} 0% is even
// CHECK-NEXT: {{^}} 1% is odd
// CHECK-NOT: trouble
// ERROR: trouble at 1, 100%
