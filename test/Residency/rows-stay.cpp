// The rows take 480,000 bytes, in blocks that lie far apart.
// RUN: %check %s --modes discrete,oclgrind --opt 0 --opt 2 --launches 8 \
// RUN:   --max-bytes 1300000

#include <cstdio>
#include <vector>

using Table = std::vector<std::vector<unsigned>>;

static void mix(Table &to, const Table &from) {
  [[tornado::parallel]]
  for (std::size_t r = 0; r < to.size(); ++r)
    for (std::size_t k = 0; k < to[r].size(); k += 50)
      to[r][k] += from[r][k] * 3 + k;
}

int main() {
  Table now, next;
  for (int r = 0; r < 40; ++r) {
    now.emplace_back(r ? 400 + r * 13 % 200 : 40000, r);
    next.push_back(now.back());
  }
  for (int step = 0; step < 8; ++step) {
    mix(next, now);
    now.swap(next);
    now[1 + step][50] += next[2][100];
  }
  unsigned hash = 0;
  for (const auto &row : now)
    for (const unsigned each : row)
      hash = hash * 31 + each;
  std::printf("%u\n", hash);
}
