// A verdict is kept only while neither the host nor a loop changes the indices.
// RUN: %check %s --modes reversed --fall-back must --launches 6

#include <cstdio>
#include <vector>

constexpr int n = 40000;

static void scatter(std::vector<int> &out, const std::vector<int> &place) {
  long sum = 0;
  for (int step = 0; step < 2; ++step) {
    [[tornado::parallel]]
    for (int i = 0; i < n; ++i)
      out[place[i]] = i + step;
    [[tornado::parallel]]
    for (int i = 0; i < n; ++i)
      sum += long(out[i]) * (i % 13);
  }
  std::printf("%ld\n", sum);
}

int main() {
  std::vector<int> out(n), place(n);
  for (int i = 0; i < n; ++i)
    place[i] = i * 7 % n;
  scatter(out, place);
  place[n - 1] = place[1];
  scatter(out, place);
  place[n - 1] = (n - 1) * 7 % n;
  scatter(out, place);
  [[tornado::parallel]]
  for (int i = 0; i < n; ++i)
    place[i] = place[i] / 2;
  scatter(out, place);
}
