// The host checks the short loop, and the device the long one.
// RUN: %check %s --modes reversed,cpu --opt 0 --opt 2 --fall-back must

#include <cstdio>
#include <vector>

static void keepLatest(int readings) {
  std::vector<int> gauge(readings), latest(readings, -1);
  for (int r = 0; r < readings; ++r)
    gauge[r] = r;
  gauge[readings - 7] = 3;
  [[tornado::parallel]]
  for (int r = 0; r < readings; ++r)
    latest[gauge[r]] = r;
  std::printf("%d %d\n", latest[3], latest[readings - 7]);
}

int main() {
  keepLatest(50);
  keepLatest(100000);
}
