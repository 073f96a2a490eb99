// DEFINE: %{plain} = env -u TORNADO_OFFLOAD -u TORNADO_FALLBACK
// AddressSanitizer sees an overrun in a large loop, and in a task.
// RUN: tornado-cc -std=c++20 -O1 -g -fsanitize=address %s -o %t
// RUN: %{plain} not %t over 2>&1 | FileCheck %s --check-prefix=BEYOND
// RUN: %{plain} not %t over task 2>&1 | FileCheck %s --check-prefix=BEYOND
// BEYOND: AddressSanitizer: heap-buffer-overflow
// RUN: %{plain} tornado --threadInfo %t 2>&1 | FileCheck %s --check-prefix=WHY
// WHY: stays on the host: its file was built with a sanitizer or for coverage

// On a device, what the driver never frees is not reported, with a cold cache too.
// RUN: rm -rf %t.cache && env POCL_CACHE_DIR=%t.cache tornado --printBytecodes %t 2>&1 | FileCheck %s --check-prefix=DEVICE
// DEVICE: LAUNCH
// DEVICE-NOT: LeakSanitizer

// RUN: tornado-cc -std=c++20 -fprofile-instr-generate -fcoverage-mapping %s -o %t.counted
// RUN: %{plain} LLVM_PROFILE_FILE=%t.raw %t.counted && llvm-profdata merge %t.raw -o %t.data
// RUN: llvm-cov show %t.counted -instr-profile=%t.data %s | FileCheck %s --check-prefix=COUNTS
// COUNTS: 10.0M|{{ +}}numbers[i] = i;

// With --host-only there is no kernel, and the loop is still checked.
// RUN: tornado-cc -std=c++20 -O2 --host-only -DNO_TASKS %s -o %t.plain && %t.plain
// RUN: llvm-nm %t.plain | not grep tornado_ && llvm-readelf -d %t.plain | not grep libtornado
// RUN: not tornado-cc --host-only -DNO_TASKS -DRACE %s -o %t.plain 2>&1 | FileCheck %s --check-prefix=RACE
// RACE: error: iteration 0 reads

#include <vector>
#ifndef NO_TASKS
#include <tornado/Tornado.h>
#endif

void number(int *numbers, int count) {
  [[tornado::parallel]] for (int i = 0; i < count; ++i) {
    numbers[i] = i;
#ifdef RACE
    numbers[i + 1] += numbers[i];
#endif
  }
}

int main(int words, char **) {
  std::vector<int> numbers(10'000'000);
  const int count = numbers.size() + (words > 1);
#ifndef NO_TASKS
  if (words > 2) {
    tornado::TaskGraph graph("g");
    graph.task("t", number, numbers.data(), count);
    tornado::ExecutionPlan(graph.snapshot()).execute();
    return 0;
  }
#endif
  number(numbers.data(), count);
  return numbers[77] - 77;
}
