// Each inner loop would never end in an iteration that the host skips, or on a
// value that an earlier iteration replaces.
//
// RUN: %check %s --modes discrete

#include <cstdio>
#include <vector>

int main() {
  const int count = 300000, used = 2000;
  std::vector<long> values(count), lengths(count), hops(count);
  long total = 0;
  for (int step = 0; step < 160; ++step) {
    [[tornado::parallel]]
    for (int i = 0; i < count; ++i) {
      values[i] = i < used ? i + 1 : -static_cast<long>(i == used);
      lengths[i] = i <= used ? 2 : 1L << 60;
      hops[i] = 0;
    }
    if (step % 4 == 0)
      for (int i = 0; i < count; ++i) {
        if (values[i] < 0)
          break;
        for (long rest = values[i]; rest % 3 == 0; rest /= 3)
          ++total;
      }
    bool isFound = false;
    if (step % 4 == 1)
      for (int i = 0; i < count; ++i)
        if (!isFound) {
          long rest = values[i];
          while (rest % 3 == 0)
            rest /= 3;
          if (rest == 1000)
            isFound = true;
        }
    total += isFound;
    if (step % 4 == 2)
      for (int i = 0; i < count; ++i) {
        if (values[i] < 0)
          break;
        unsigned long hash = i;
        for (long round = 0; round < lengths[i]; ++round)
          hash = hash * hash + 1;
        total += static_cast<long>(hash % 7);
      }
    if (step % 4 == 3)
      for (int i = 0; i < count; ++i) {
        hops[i] = i % 7 + 1;
        long taken = 0;
        for (long at = i - 1; at > 0 && at > i - 20; at -= hops[at])
          ++taken;
        lengths[i] = taken;
      }
  }
  std::printf("%ld %ld\n", total, lengths[count - 1]);
}
