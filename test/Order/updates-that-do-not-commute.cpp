// Each of these loops depends on the order of the iterations that share a key.
// RUN: %check %s --modes reversed,cpu --fall-back must

#include <algorithm>
#include <cstdio>
#include <vector>

constexpr int n = 3000, keys = 41;
using Ints = std::vector<int>;

static void report(const Ints &values) {
  unsigned long hash = 0;
  for (const int value : values)
    hash = hash * 31 + value;
  std::printf("%lu\n", hash);
}

[[gnu::noinline]] static void tally(int *least, int *count, const Ints &key) {
  [[tornado::parallel]] for (int i = 0; i < n; ++i) {
    least[key[i]] = std::min(least[key[i]], i % 23);
    ++count[key[i]];
  }
}

int main() {
  Ints key(n), value(n), out(n), table(keys), other(keys);
  for (int i = 0; i < n; ++i)
    key[i] = i * i % keys, value[i] = i * 37 % 1009;

  // The key is read again after a store.
  [[tornado::parallel]] for (int i = 0; i < n; ++i) {
    out[i] = table[key[i]];
    table[key[i]] = i;
  }
  report(out);

  // The first to come takes it all.
  [[tornado::parallel]] for (int i = 0; i < n; ++i) {
    out[i] = table[key[i]];
    table[key[i]] = 0;
  }
  report(out);

  // The first to come is noted.
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    if (!table[key[i]]) {
      table[key[i]] = 1;
      out[i] = -1;
    }
  report(out);

  // The greatest of the values that improved.
  int greatest = 0;
  table.assign(keys, 2000);
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    if (value[i] < table[key[i]]) {
      table[key[i]] = value[i];
      greatest = std::max(greatest, value[i] + i);
    }
  std::printf("%d\n", greatest);

  // The element is chosen by a test.
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    for (int k = 0; k < keys; ++k)
      if (k == key[i])
        other[k] = other[k] / 2 + value[i];
  report(other);

  [[tornado::parallel]] for (int i = 0; i < n; ++i) {
    if (i % 3)
      other[key[i]] |= value[i];
    else
      other[key[i]] &= value[i];
  }
  report(other);

  // A reset among the sums.
  [[tornado::parallel]] for (int i = 0; i < n; ++i) {
    if (value[i] < 20)
      other[key[i]] = 0;
    else
      other[key[i]] += value[i];
  }
  report(other);

  Ints *rows[] = {&table, &other};
  [[tornado::parallel]] for (int i = 0; i < n; ++i) {
    int &element = (*rows[i % 2])[key[i]];
    element = std::clamp(element + value[i] - 500, 0, 900);
  }
  report(table), report(other);

  tally(table.data(), table.data(), key);
  report(table);
}
