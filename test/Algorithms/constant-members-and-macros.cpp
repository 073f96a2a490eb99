// RUN: tornado-cc --stdpar -std=c++17 -O1 %s -o %t
// RUN: %discrete %t | FileCheck %s

// Programs define such names before their includes.
#define T float
#define N 300

#include <algorithm>
#include <cstdio>
#include <execution>
#include <vector>

struct Sample {
  const int id;
  T level;
};

int main() {
  std::vector<Sample> samples;
  samples.reserve(N);
  for (int i = 0; i < N; ++i)
    samples.push_back({i, static_cast<T>((i - 123) * (i - 123))});
  const auto lowest = std::min_element(
      std::execution::par, samples.begin(), samples.end(),
      [](const Sample &a, const Sample &b) { return a.level < b.level; });
  // CHECK: 123
  std::printf("%d\n", lowest->id);
}
