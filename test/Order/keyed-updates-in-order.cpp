// Updates by key that clamp, truncate or mix two operators give the in-order result, on either side, or a refusal.
// RUN: %check %s --modes reversed,cpu --fall-back must
#include <algorithm>
#include <cstdio>
#include <vector>

static unsigned mix(unsigned x) {
  x *= 2654435761u;
  x = (x ^ x >> 15) * 2246822519u;
  return x ^ x >> 13;
}

static void report(const char *label, const std::vector<int> &values) {
  unsigned long long hash = 0;
  for (int value : values)
    hash = hash * 1000003 + unsigned(value);
  std::printf("%s %llu\n", label, hash);
}

int main() {
  const int events = 1 << 20, items = 1 << 14;
  std::vector<int> item(events), change(events), stock(items), points(items),
      balance(items);
  [[tornado::parallel]]
  for (int i = 0; i < events; ++i) {
    item[i] = int(mix(i) % items);
    change[i] = int(mix(i + events) % 21) - 10;
  }

  [[tornado::parallel]]
  for (int i = 0; i < events; ++i)
    stock[item[i]] = std::max(0, stock[item[i]] + change[i]);
  report("clamped", stock);

  [[tornado::parallel]]
  for (int i = 0; i < events; ++i)
    points[item[i]] += 0.25 * change[i];
  report("truncated", points);

  [[tornado::parallel]]
  for (int i = 0; i < events; ++i) {
    if (change[i] == 10)
      balance[item[i]] *= 2;
    else
      balance[item[i]] += change[i];
  }
  report("mixed", balance);
}
