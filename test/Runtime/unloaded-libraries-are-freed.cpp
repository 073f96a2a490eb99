// Two libraries take turns at one address, outside a plan and inside one. Only
// the loops of their destructors run on the host, as PoCL would hang there.
// RUN: tornado-cc -O2 -shared -fPIC %S/Inputs/Plugin.cpp -o %t.1.so
// RUN: tornado-cc -O2 -shared -fPIC -DTERM=100 %S/Inputs/Plugin.cpp -o %t.2.so
// RUN: tornado-cc -O2 -std=c++20 %s -o %t
// RUN: %discrete TORNADO_FALLBACK=silent timeout 300 \
// RUN:   tornado --trace %t.json %t %t.1.so %t.2.so | FileCheck %s
// RUN: grep -c '"cat":"kernel"' %t.json | FileCheck %s --check-prefix=LAUNCHES
// LAUNCHES: {{^88$}}
// CHECK:      bare: last 1212, steady 1
// CHECK-NEXT: plan: last 4444, steady 1

#include <cstdio>
#include <dlfcn.h>
#include <malloc.h>
#include <tornado/Tornado.h>

static int numbers[1000];
static char **libraries;

static void useBoth() {
  for (const char *path : {libraries[0], libraries[1]}) {
    void *library = dlopen(path, RTLD_NOW);
    auto *step = reinterpret_cast<void (*)(int *, int)>(dlsym(library, "step"));
    for (int round = 0; round < 4; ++round)
      step(numbers, 1000);
    dlclose(library);
  }
}

template <typename Action>
static void measure(const char *name, int warmUp, Action action) {
  for (int round = 0; round < warmUp; ++round)
    action();
  const long before = mallinfo2().uordblks;
  for (int round = 0; round < 2; ++round)
    action();
  // Each of those four loads builds a program of a megabyte.
  const long grown = mallinfo2().uordblks - before;
  std::printf("%s: last %d, steady %d (%ld bytes)\n", name, numbers[999],
              grown < 1 << 20, grown);
}

int main(int, char **words) {
  libraries = words + 1;
  measure("bare", 1, useBoth);
  tornado::TaskGraph graph("g");
  graph.task("plugins", useBoth);
  tornado::ExecutionPlan plan(graph.snapshot());
  plan.withCUDAGraph().withIntraPlanConcurrency();
  // A plan keeps a launch for five executions.
  measure("plan", 6, [&] { plan.execute(); });
}
