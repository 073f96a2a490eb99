// Loops with no attribute, between the launches of a time step, leave the arrays
// on the device and give the host's very bits. Fetching them in each step would
// copy 500 MB.
//
// RUN: %check %s --modes discrete,reversed --max-bytes 100000000 -- -std=c++20
// RUN: tornado-cc -O2 -std=c++20 -c %s -o %t.o -Xclang -verify -Rpass=tornado \
// RUN:   -Xclang -verify-ignore-unexpected=note,remark

#include <bit>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <vector>

constexpr int side = 400, cells = side * side;

static void normalize(std::vector<float> &grid, std::vector<float> &means) {
  // expected-remark@+1 {{this host code runs on the device}}
  for (int row = 0; row < side; ++row) {
    float sum = 0;
    for (int column = 0; column < side; ++column)
      sum += grid[row * side + column];
    means[row] = sum / side;
    for (int column = 0; column < side; ++column)
      grid[row * side + column] -= means[row];
  }
}

static std::uint64_t digest(const std::vector<float> &values) {
  std::uint64_t hash = 0;
  for (const float value : values)
    hash = hash * 1000003 + std::bit_cast<std::uint32_t>(value);
  return hash;
}

int main() {
  std::vector<float> now(cells), next(cells), speed(cells), means(side);
  for (int i = 0; i < cells; ++i)
    now[i] = static_cast<float>(i * 37 % 101) / 7;
  long negatives = 0;
  for (int step = 0; step < 200; ++step) {
    [[tornado::parallel]]
    for (int i = 0; i < cells; ++i)
      next[i] = now[i] + now[(i + 1) % cells];
    // expected-remark@+1 {{this host code runs on the device}}
    for (int row = 0; row < side; ++row)
      next[row * side] = next[row * side + 1] / 3;
    normalize(next, means);
    // expected-remark@+1 {{this host code runs on the device}}
    for (int i = 0; i < cells; ++i) {
      speed[i] = 0.9f * speed[i] + 0.1f * next[i] * next[i];
      now[i] = next[i] * std::pow(0.99f, static_cast<float>(step)) /
               (std::sqrt(speed[i]) + 0.5f);
    }
    // expected-remark@+1 {{this host code runs on the device}}
    for (int i = 0; i < cells; ++i)
      negatives += now[i] < 0;
  }
  std::printf("%ld %lu %lu %lu\n", negatives, digest(now), digest(speed),
              digest(means));
}
