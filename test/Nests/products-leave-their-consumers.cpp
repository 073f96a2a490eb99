// A product inside a search gets a nest of its own, and ties still go to the first.
// RUN: %check %s --modes discrete,cpu
// RUN: tornado-cc -O2 -std=c++20 --emit=opencl %s | FileCheck %s
// CHECK: nearest_line{{[0-9]+}}_distributed1_tiled

// The usual spellings of a row's view and of its maximum keep the tuned variant.
// RUN: tornado-cc -O2 -std=c++20 %s -o %t
// RUN: %discrete tornado --summary %t 2>&1 \
// RUN:   | FileCheck %s --check-prefix=VIEWS --implicit-check-not="could not run"
// VIEWS: the loop in centre

#include <algorithm>
#include <cstdio>
#include <span>
#include <vector>

[[gnu::noinline]] static void nearest(int *label, const int *points,
                                      const int *centres, int n, int count,
                                      int width) {
  [[tornado::parallel]] for (int i = 0; i < n; ++i) {
    int best = 1 << 30;
    for (int c = 0; c < count; ++c) {
      int distance = 0;
      for (int f = 0; f < width; ++f)
        distance += std::abs(points[i * width + f] - centres[c * width + f]);
      if (distance < best)
        best = distance, label[i] = c;
    }
  }
}

[[gnu::noinline]] static void centre(std::span<int> all, int *tops, int rows,
                                     int width) {
  [[tornado::parallel]] for (int r = 0; r < rows; ++r) {
    tops[r] = *std::max_element(all.data() + r * width,
                                all.data() + r * width + width);
    for (int &value : all.subspan(r * width, width))
      value -= r;
  }
}

int main(int one, char **) {
  const int n = 130 + one, count = 40 + one, width = 16 + one;
  std::vector<int> points(n * width), labels(n), tops(n);
  for (int at = 0; at < n * width; ++at)
    points[at] = at * at % 7 % 2;
  nearest(labels.data(), points.data(), points.data() + 5, n, count, width);
  centre(points, tops.data(), n, width);
  for (int i = 0; i < n; ++i)
    std::printf("%d %d %d\n", labels[i], tops[i], points[i * width]);
}
