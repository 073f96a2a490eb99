// A wait for such a kernel succeeds, and only its event tells. The host runs
// the loop if it still has the data. Otherwise the program stops.
// RUN: tornado-cc -O2 -std=c2x %s -o %t
// DEFINE: %{probe} = env OPENCL_LAYERS=%lib/libTornadoProbe.so
// DEFINE: %{stops} = 2>&1 | FileCheck %s --check-prefix=STOPS --implicit-check-not=last
// DEFINE: %{goes} = 2>&1 | FileCheck %s --check-prefix=GOES

// A kernel that cannot be linked has done nothing.
// RUN: %{probe} TORNADO_FALLBACK=warn PROBE_FAIL=link:1 %t %{goes}
// RUN: %discrete TORNADO_FALLBACK=warn PROBE_FAIL=link:1-1 %t %{goes}
// RUN: %discrete PROBE_FAIL=link:1 not %t %{stops}

// The first kernel of the sum, and the one that finishes it.
// RUN: %discrete TORNADO_FALLBACK=warn PROBE_FAIL=kernel:1-1 %t %{goes}
// RUN: %discrete TORNADO_FALLBACK=warn PROBE_FAIL=kernel:2-2 %t %{goes}

// An update that later kernels build on, in place and in device memory.
// RUN: %{probe} TORNADO_FALLBACK=warn PROBE_FAIL=kernel:4-4 not %t %{stops}
// RUN: %discrete TORNADO_FALLBACK=warn PROBE_FAIL=kernel:4-4 not %t %{stops}
// RUN: %discrete TORNADO_FALLBACK=warn PROBE_FAIL=kernel:5-5 not %t %{stops}

// GOES:  runs on the host: {{.*}}{{failed to link|a kernel failed}}
// GOES:  sum 49995000, last 29997
// STOPS: tornado: error: {{.*}}{{failed to link|a kernel failed}}

int printf(const char *, ...);

int main(void) {
  static int numbers[10000];
  long sum = 0;
  [[tornado::parallel]] for (int i = 0; i < 10000; ++i)
    sum += i;
  for (int round = 0; round < 3; ++round) [[tornado::parallel]]
    for (int i = 0; i < 10000; ++i)
      numbers[i] += i;
  printf("sum %ld, last %d\n", sum, numbers[9999]);
}
