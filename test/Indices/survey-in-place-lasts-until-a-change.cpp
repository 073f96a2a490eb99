// A CPU device reads the host's indices, and must notice each way to change them.
// RUN: %check %s --modes cpu --fall-back must
// RUN: tornado-cc -O2 --opencl %s -o %t
// RUN: env TORNADO_FALLBACK=silent tornado --summary %t 2>&1 | FileCheck %s

// CHECK: in steady
// CHECK-NEXT: launches: 20; surveys of addresses: {{[1-4]}}{{;|$}}

#include "../Kernels/Inputs/Data.h"

#include <cstring>

constexpr int n = 100003;

[[gnu::noinline]] static void steady(int *out, const int *place) {
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    out[place[i]] = out[place[i]] * 3 % 1009 + i;
}

[[gnu::noinline]] static void changing(int *out, const int *place) {
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    out[place[i]] = out[place[i]] * 3 % 1009 + i;
}

[[gnu::noinline]] static void spread(int *place, int modulus) {
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    place[i] = i * 7 % modulus;
}

int main() {
  int *out = numbers<int>(n, 1, 999), *place = numbers<int>(n, 0, 0);
  spread(place, n);
  for (int round = 0; round < 20; ++round)
    steady(out, place);
  for (int way = 0; way < 4; ++way) {
    spread(place, n);
    changing(out, place);
    changing(out, place);
    if (way == 0)
      place[n - 1] = place[0];
    else if (way == 1)
      spread(place, 1000);
    else if (way == 2)
      std::memset(place, 0, n * sizeof *place);
    else
      std::memcpy(place, place + n / 2, n / 2 * sizeof *place);
    changing(out, place);
    print("scattered", out, n);
  }
}
