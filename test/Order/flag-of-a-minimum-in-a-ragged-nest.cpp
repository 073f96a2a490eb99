// A minimum by key that raises a flag stays on the device, also in an inner
// loop that reads its bound again at each step.
// RUN: %check %s --modes reversed,cpu --launches 2

#include <cstdio>
#include <vector>

constexpr int rows = 70, width = 9, keys = 5;

[[gnu::noinline]] static int relax(const int *length, const unsigned *offer,
                                   long *__restrict best, unsigned *seen) {
  int changed = 0;
  [[tornado::parallel]] for (int row = 0; row < rows; ++row) {
    seen[row * width + width - 1] = row;
    [[tornado::parallel]] for (int at = 0; at < length[row]; ++at) {
      const int id = row * width + at;
      if (const long value = offer[id]; value < best[offer[id] % keys]) {
        best[offer[id] % keys] = value;
        changed = 1;
      }
      seen[id] = offer[id];
    }
  }
  return changed;
}

int main() {
  std::vector<int> length(rows);
  std::vector<unsigned> offer(rows * width), seen(rows * width);
  std::vector<long> best(keys, 900);
  for (int row = 0; row < rows; ++row)
    length[row] = row % width;
  for (int id = 0; id < rows * width; ++id)
    offer[id] = id * 37 % 1009;
  for (int round = 0; round < 2; ++round)
    std::printf("%d\n",
                relax(length.data(), offer.data(), best.data(), seen.data()));
  for (const long value : best)
    std::printf("%ld\n", value);
}
