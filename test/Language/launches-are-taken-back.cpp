// No update counts twice, whether the host throws or the device needs more room.
// RUN: %check %s --modes discrete,cpu,verify --launches 3

#include "../Kernels/Inputs/Data.h"

#include <algorithm>
#include <stdexcept>
#include <vector>

constexpr int n = 700;

static int descend(int depth, int x) {
  return depth ? descend(depth - 1, x + 1) % 1009 * 3 + depth : x;
}

int main() {
  int *totals = numbers<int>(n, 0, 9);
  const int *sizes = numbers<int>(n, 1, 40);
  [[tornado::parallel]] for (int i = 0; i < n; ++i) {
    totals[i] += 1;
    totals[i] += descend(i == 650 ? 3000 : sizes[i], i);
  }
  [[tornado::parallel]] for (int i = 0; i < n; ++i) {
    totals[i] *= 2;
    std::vector<int> own;
    while (own.size() < (i == 9 ? 9000U : sizes[i]))
      own.push_back(static_cast<int>(own.size() * 7919 % 31));
    totals[i] += *std::max_element(own.begin(), own.end());
  }
  const std::vector<int> prices(39, 5);
  try {
    [[tornado::parallel]] for (int i = 0; i < n; ++i)
      totals[i] += prices.at(i < 300 ? 0 : sizes[i]);
  } catch (const std::out_of_range &error) {
    std::puts(error.what());
  }
  print("totals", totals, n);
}
