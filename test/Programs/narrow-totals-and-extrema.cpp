// C promotes bytes and shorts, which must hide neither a running total nor an extremum.
// RUN: %check %s --modes reversed,oclgrind --launches 5

#include <cstdio>

constexpr int n = 600;
static unsigned char in[n], totals[n], low[5] = {200, 200, 200, 200, 200};
static signed char high[5];
static float least[5] = {900, 900, 900, 900, 900};

static unsigned mix(unsigned x) { return x * 2654435761U >> 9; }

static void accumulate(unsigned count) {
  unsigned char total = 0;
  [[tornado::parallel]] for (unsigned i = 0; i < count; ++i) {
    total += in[i];
    totals[i] = total;
  }
}

int main() {
  for (int i = 0; i < n; ++i)
    in[i] = i;
  accumulate(n);
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    if (const unsigned char offer = mix(i + n); offer < low[mix(i) % 5])
      low[mix(i) % 5] = offer;
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    if (const signed char offer = mix(i + n); offer > high[mix(i) % 5])
      high[mix(i) % 5] = offer;
  bool changed = false;
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    if (const float offer = mix(i + n) % 1000; offer < least[mix(i) % 5]) {
      least[mix(i) % 5] = offer;
      changed = true;
    }
  std::printf("%d %d %d %g %d\n", totals[500], low[2], high[3], least[4],
              changed);
}
