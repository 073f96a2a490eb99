// A loop runs on the host while its thread has a mode that a device lacks, and
// on the device again afterwards.
// REQUIRES: x86_64
// RUN: tornado-cc -O2 -std=c++20 -frounding-math -c %s -o %t.o
// RUN: tornado-cc %t.o -o %t
// DEFINE: %{run} = %discrete TORNADO_FALLBACK=warn %t
// RUN: %{run} sse 2>&1 | FileCheck %s -DWHY="rounding mode" -DWAS="3eaaaaaa 400000"
// RUN: %{run} x87 2>&1 | FileCheck %s -DWHY="rounding mode" -DWAS="3eaaaaab 400000"
// RUN: %{run} traps 2>&1 | FileCheck %s -DWHY="traps" -DWAS="3eaaaaab 400000"
// RUN: %{run} ftz 2>&1 | FileCheck %s -DWHY="flushes" -DWAS="3eaaaaab 0"
// RUN: %{run} both 2>&1 | FileCheck %s -DWHY="flushes" -DWAS="3eaaaaab 0"
// CHECK:      runs on the host: {{.*}}[[WHY]]
// CHECK-NEXT: host [[WAS]]
// CHECK-NEXT: device 3eaaaaab 400000
// CHECK-NEXT: host [[WAS]]

// Linking with -ffast-math turns flushing on, and allows either result.
// RUN: tornado-cc -ffast-math %t.o -o %t.fast
// RUN: %discrete %t.fast none 2>&1 | FileCheck %s --check-prefix=FAST
// FAST-COUNT-3: device 3eaaaaab

#include <bit>
#include <cfenv>
#include <cstdio>
#include <fpu_control.h>
#include <pmmintrin.h>
#include <string>
#include <tornado/Profiler.h>

static float dividends[] = {1, 0x1p-126F}, divisors[] = {3, 2}, quotients[2];

[[gnu::noinline]] static void divide() {
  [[tornado::parallel]] for (int i = 0; i < 2; ++i)
    quotients[i] = dividends[i] / divisors[i];
}

static void setMode(const std::string &mode) {
  fpu_control_t word = 0;
  _FPU_GETCW(word);
  word |= mode == "x87" ? _FPU_RC_ZERO : 0;
  _FPU_SETCW(word);
  if (mode == "sse")
    _MM_SET_ROUNDING_MODE(_MM_ROUND_DOWN);
  if (mode == "traps")
    feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
  if (mode == "ftz" || mode == "both")
    _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
  if (mode == "both")
    _MM_SET_DENORMALS_ZERO_MODE(_MM_DENORMALS_ZERO_ON);
}

int main(int, char **words) {
  std::fenv_t initial;
  std::fegetenv(&initial);
  for (const bool isSet : {true, false, true}) {
    std::fesetenv(&initial);
    if (isSet)
      setMode(words[1]);
    tornado::KernelTimer timer;
    divide();
    std::fprintf(stderr, "%s %x %x\n",
                 timer.elapsed.count() ? "device" : "host",
                 std::bit_cast<unsigned>(quotients[0]),
                 std::bit_cast<unsigned>(quotients[1]));
  }
}
