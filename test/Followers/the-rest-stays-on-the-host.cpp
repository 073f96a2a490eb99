// Host code stays where it is, in silence, if a device would round it
// differently, if its iterations depend on each other, or if it has too few.
//
// RUN: tornado-cc -O2 -Werror %s -o %t
// RUN: env TORNADO_OFFLOAD=never %t > %t.expected
// RUN: %discrete tornado --printBytecodes %t 2> %t.log | diff - %t.expected
// RUN: grep -v _survey %t.log | not grep -e 'LAUNCH .*_host' -e warning

#include <cmath>
#include <cstdio>
#include <vector>

constexpr int count = 1 << 18;

static void shift(float *to, const float *from, int length) {
  for (int i = 0; i < length; ++i)
    to[i] = from[i] / 2 + 1;
}

int main(int argc, char **) {
  std::vector<float> values(count + 1), bins(16);
  std::vector<int> keys(count);
  for (int i = 0; i < count; ++i)
    keys[i] = i * 7 % 1000;
  float total = 0;
  for (int step = 0; step < 240; ++step) {
    [[tornado::parallel]]
    for (int i = 0; i < count; ++i)
      values[i] = values[i] / 2 + static_cast<float>(i % 13);
    if (step % 8 == 0)
      for (int i = 0; i < count; ++i)
        values[i] = std::tanh(values[i]);
    if (step % 8 == 1)
      for (int i = 0; i < count; ++i)
        total += values[i];
    if (step % 8 == 2)
      for (int i = 0; i < count; ++i)
        bins[keys[i] % 16] += values[i];
    if (step % 8 == 3)
      for (int i = 1; i < count; ++i)
        values[i] = values[i] / 2 + values[i - 1] / 4;
    if (step % 8 == 4)
      shift(values.data() + argc, values.data(), count);
    if (step % 8 == 5)
      for (int i = 0; i < count; ++i)
        values[keys[i]] = static_cast<float>(i);
    if (step % 8 == 6)
      for (int half = 0; half < 2; ++half)
        for (int i = 1; i < count / 2; ++i)
          values[half * count / 2 + i] += values[half * count / 2 + i - 1] / 2;
    if (step % 8 == 7)
      for (int i = 0; i < count / 16; ++i)
        for (int bin = 0; bin < 16; ++bin)
          bins[bin] += values[i * 16 + bin];
  }
  std::printf("%a %a %a %a\n", total, bins[3], values[5], values[count - 1]);
}
