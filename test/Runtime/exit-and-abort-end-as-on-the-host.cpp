// The lowest iteration that ends the program decides how. An exit runs the
// handlers, which see the loop's data, and flushes the files.
// RUN: tornado-cc -O2 %s -o %t
// RUN: sh -c '%t exit; echo status $?' 2>%t.err | FileCheck %s --check-prefix=EXIT
// RUN: FileCheck %s --check-prefix=LINE < %t.err
// RUN: %discrete PROBE_REVERSE=1 sh -c '%t exit; echo status $?' | FileCheck %s --check-prefix=EXIT
// RUN: %discrete sh -c '%t fatal; echo status $?' | FileCheck %s --check-prefix=FATAL
// RUN: %discrete sh -c '%t gather; echo status $?' | FileCheck %s --check-prefix=GATHER
// RUN: %discrete sh -c '%t now; echo status $?' | FileCheck %s --check-prefix=NOW
// RUN: %discrete not --crash %t abort 2>&1 | FileCheck %s --check-prefix=ABORT

// EXIT: buffered
// EXIT-NEXT: iteration 0
// EXIT-NEXT: iteration 400
// EXIT-NEXT: handler sees 11
// EXIT-NEXT: status 7
// FATAL: handler sees 11
// FATAL-NEXT: status 42
// GATHER: status 3
// NOW-NOT: handler
// NOW: status 9

#include <cstdio>
#include <cstdlib>
#include <vector>

static int numbers[2000];

[[noreturn]] static void fatal(int status) {
  std::fputs("fatal\n", stderr);
  std::exit(status);
}

int main(int, char **words) {
  const char way = words[1][0];
  std::puts("buffered");
  std::atexit([] { std::printf("handler sees %d\n", numbers[10]); });
  if (way == 'e') {
    [[tornado::parallel]] for (int i = 0; i < 2000; ++i) {
      if (i % 400 == 0)
        std::printf("iteration %d\n", i);
      if (i >= 700 && i % 100 == 0)
        std::exit(i / 100); // LINE: host.cpp:[[@LINE]]: exit() was called
      numbers[i] += i + 1;
    }
  } else if (way == 'g') {
    std::vector<int> index(2000, 5), table(10);
    index[1500] = -1;
    [[tornado::parallel]] for (int i = 0; i < 2000; ++i) {
      if (index[i] < 0)
        std::exit(3);
      numbers[i] = table[index[i]];
    }
  } else {
    [[tornado::parallel]] for (int i = 0; i < 2000; ++i) {
      if (i == 1500 && way == 'f')
        fatal(42);
      if (i == 1600 && way == 'n')
        std::_Exit(9);
      if (i == 1700)
        std::abort(); // ABORT: host.cpp:[[@LINE]]: abort() was called
      numbers[i] += i + 1;
    }
  }
  std::puts("after");
}
