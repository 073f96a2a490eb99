// Places taken from a counter keep the sequential order when the key is computed from the loop's counters, as when it is read from an array.
// RUN: %check %s --modes reversed,cpu --fall-back must
#include <cstdio>
#include <vector>

constexpr int shards = 37, fields = 140, records = 100;
static int shard_of(int id) {
  return int(unsigned(id / 2) * 2654435761u >> 11) % shards;
}

int main() {
  const int n = fields * records;
  std::vector<int> table(n), next(shards), sorted(n, -1);
  [[tornado::parallel]]
  for (int id = 0; id < n; ++id) {
    table[id] = id * 13 % 1009;
    ++next[shard_of(id)];
  }

  int start = 0;
  for (int &place : next) {
    int size = place;
    place = start;
    start += size;
  }

  [[tornado::parallel]]
  for (int field = 0; field < fields; ++field) [[tornado::parallel]]
    for (int record = 0; record < records; ++record) {
      const int id = record * fields + field;
      sorted[next[shard_of(id)]++] = table[id];
    }

  unsigned long long hash = 0;
  for (int value : sorted)
    hash = hash * 1000003 + unsigned(value);
  std::printf("%llu %d\n", hash, next.back());
}
