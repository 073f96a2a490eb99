// Only the loop that needs a feature leaves the device.
// RUN: tornado-cc -O2 %s -o %t
// DEFINE: %{run} = %discrete TORNADO_FALLBACK=warn
// DEFINE: %{match} = FileCheck %s --implicit-check-not=tornado:
// RUN: %{run} %t 2>&1 | %{match}
// RUN: %{run} PROBE_HIDE=fp64 %t 2>&1 | %{match} --check-prefixes=FP64,CHECK
// RUN: %{run} PROBE_HIDE=atomics64 %t 2>&1 | %{match} --check-prefixes=ATOMICS,CHECK
// RUN: %{run} PROBE_HIDE=denormals %t 2>&1 | %{match} --check-prefixes=DENORMALS,CHECK

int printf(const char *, ...);

static double wide[100];
static float tiny[100];
static long bins[8];

// FP64: tornado: warning: the loop in doubles {{.*}} lacks double precision
static void doubles(void) {
  [[tornado::parallel]]
  for (int i = 0; i < 100; ++i)
    wide[i] = i * 0.5;
}

// ATOMICS: tornado: warning: the loop in histogram {{.*}} lacks 64-bit atomics
static void histogram(void) {
  [[tornado::parallel]]
  for (int i = 0; i < 100; ++i)
    bins[i * i % 8] += 1L << 33;
}

// DENORMALS: tornado: warning: the loop in floats {{.*}} lacks denormal floats
static void floats(void) {
  [[tornado::parallel]]
  for (int i = 0; i < 100; ++i)
    tiny[i] = (float)i * 0x1p-140F;
}

// CHECK: 49.5 50 0x1p-139
int main(void) {
  doubles();
  histogram();
  floats();
  printf("%g %ld %a\n", wide[99], bins[1] >> 33, tiny[2]);
}
