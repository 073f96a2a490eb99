// An array that every path writes is not uploaded: 400 kB go up, and as many
// come back.
//
// RUN: %check %s --modes discrete,cpu --max-bytes 820000

#include <cstdio>
#include <vector>

int main() {
  const int count = 100000;
  std::vector<int> in(count), out(count);
  for (int i = 0; i < count; ++i)
    in[i] = i * 7 % 101 - 50;
  [[tornado::parallel]]
  for (int i = 0; i < count; ++i) {
    if (in[i] > 0)
      out[i] = 1000 / in[i];
    else if (in[i] < -10)
      out[i] = 1000 % in[i];
    else
      out[i] = -1;
  }
  long sum = 0;
  for (int i = 0; i < count; ++i)
    sum += static_cast<long>(out[i]) * (i % 17);
  std::printf("%ld\n", sum);
}
