// Updates by key whose order cannot matter stay on the device, though keys repeat.
// RUN: %check %s --modes reversed,cpu --launches 8

#include <algorithm>
#include <cstdio>
#include <vector>

constexpr int n = 3000, keys = 41;

template <typename T>
static void report(const std::vector<T> &values) {
  unsigned long hash = 0;
  for (const T value : values)
    hash = hash * 31 + value;
  std::printf("%lu\n", hash);
}

struct Summary {
  int count, least, greatest;
};

int main() {
  std::vector<int> key(n), value(n);
  for (int i = 0; i < n; ++i)
    key[i] = i * i % keys, value[i] = i * 37 % 1009;

  std::vector<unsigned char> saturated(keys);
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    if (saturated[key[i]] < 100)
      ++saturated[key[i]];
  report(saturated);

  std::vector<int> level(keys, -1);
  level[4] = 0;
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    if (level[key[i]] < 0)
      level[key[i]] = 3;
  report(level);

  bool changed = false;
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    if (level[key[i] + 1 < keys ? key[i] + 1 : 0] < 0) {
      level[key[i] + 1 < keys ? key[i] + 1 : 0] = 4;
      changed = true;
    }
  report(level);

  std::vector<int> least(keys, 500), improved(keys);
  bool settled = true;
  [[tornado::parallel]] for (int i = 0; i < n; ++i) {
    const int k = key[i];
    if (value[i] < least[k]) {
      least[k] = value[i];
      improved[k] = 1;
      settled = false;
    }
  }
  report(least), report(improved);
  std::printf("%d %d\n", changed, settled);

  std::vector<char> allSmall(keys, 1);
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    allSmall[key[i]] = allSmall[key[i]] && value[i] < 1000;
  report(allSmall);

  std::vector<Summary> summaries(keys, {0, 9999, -1});
  [[tornado::parallel]] for (int i = 0; i < n; ++i) {
    Summary &summary = summaries[key[i]];
    ++summary.count;
    summary.least = std::min(summary.least, value[i]);
    summary.greatest = std::max(summary.greatest, value[i]);
  }
  std::printf("%d %d %d\n", summaries[9].count, summaries[9].least,
              summaries[9].greatest);

  std::vector<unsigned short> most(keys);
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    if (const unsigned short offer = i * 2654435761U % 1000;
        offer > most[key[i]])
      most[key[i]] = offer;
  report(most);

  // This one does not commute, but no key repeats.
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    value[i * 7 % n] = std::max(0, value[i * 7 % n] - key[i]);
  report(value);
}
