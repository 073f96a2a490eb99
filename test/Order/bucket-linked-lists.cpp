// Pushing onto the lists of shared buckets gives the sequential lists, on either side, or a refusal.
// RUN: %check %s --modes reversed,cpu --fall-back must
#include <cstdio>
#include <vector>

constexpr int width = 150, height = 90, n = width * height, buckets = 53;

static void report(const std::vector<int> &head, const std::vector<int> &link) {
  long reached = 0;
  unsigned long long hash = 0;
  for (int first : head)
    for (int i = first; i >= 0 && reached < n; i = link[i]) {
      ++reached;
      hash = hash * 31 + unsigned(i);
    }
  std::printf("%ld %llu\n", reached, hash);
}

int main() {
  std::vector<int> bucket(n), link(n), head(buckets, -1);
  [[tornado::parallel]]
  for (int i = 0; i < n; ++i)
    bucket[i] = int(unsigned(i / 3) * 2654435761u >> 9) % buckets;

  [[tornado::parallel]]
  for (int i = 0; i < n; ++i) {
    const int b = bucket[i];
    link[i] = head[b];
    head[b] = i;
  }
  report(head, link);

  // The same cells, column by column.
  head.assign(buckets, -1);
  [[tornado::parallel]]
  for (int x = 0; x < width; ++x) [[tornado::parallel]]
    for (int y = 0; y < height; ++y) {
      const int i = y * width + x, b = bucket[i];
      link[i] = head[b];
      head[b] = i;
    }
  report(head, link);
}
