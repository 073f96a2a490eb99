// An inner loop whose step has either sign runs the right steps, whichever test ends it.
// RUN: %check %s --opt 0 --opt 2 --launches 6

#include <cstdio>
#include <vector>

constexpr int n = 300;

template <typename Walk>
static void sumWalks(Walk walk) {
  long total = 0;
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    total += (i + 1L) * walk(i);
  std::printf("%ld\n", total);
}

int main(int count, char **) {
  std::vector<int> height(90), steps(n);
  for (int x = 0; x < 90; ++x)
    height[x] = x * 53 % 101;
  for (int i = 0; i < n; ++i)
    steps[i] = i % 2 ? i % 3 + 1 : -(i % 5) - 1;
  const int width = 89 + count, back = -count;

  sumWalks([&](int i) {
    int sum = 0;
    const int step = steps[i];
    for (int x = i % 90; unsigned(x) < unsigned(width); x += step)
      sum += height[x];
    return sum;
  });
  sumWalks([&](int i) {
    int sum = 0;
    for (long x = i % 90; std::size_t(x) < height.size(); x += back)
      sum += height[x];
    return sum;
  });
  sumWalks([&](int i) {
    int sum = 0;
    const int step = steps[i];
    for (int x = i % 90; x >= 0 && x < width; x += step)
      sum += height[x];
    return sum;
  });
  sumWalks([&](int i) {
    int sum = 0;
    const int step = steps[i];
    for (int x = i % 90; long(unsigned(x)) < long(width); x += step)
      sum += height[x];
    return sum;
  });
  sumWalks([&](int i) {
    int sum = 0;
    for (int x = i % 90; x >= 0 && x < width; --x)
      sum += height[x];
    return sum;
  });
  sumWalks([&](int i) {
    int sum = 0;
    for (int x = i % 90; x != 50 && x < width; x += 2)
      sum += height[x];
    return sum;
  });
}
