// One thread runs a region whose loops are offloaded, so its arrays go up once and come back once.
// RUN: env OMP_NUM_THREADS=3 %check %s --opt 0 --opt 2 --modes discrete --launches 60 --max-bytes 90000 -- --openmp-loops -fopenmp

#include <cstdio>
#include <utility>
#include <vector>

using Row = std::vector<unsigned>;
static unsigned long total;

static void smooth(Row &to, const Row &from) {
  const int n = static_cast<int>(to.size());
#pragma omp for schedule(static) nowait
  for (int i = 0; i < n; ++i)
    to[i] = from[i] * 3 + from[(i + 1) % n];
#pragma omp barrier
}

static void addUp(const Row &row) {
#pragma omp for reduction(+ : total)
  for (std::size_t i = 0; i < row.size(); ++i)
    total += row[i] % 1000;
}

int main() {
  Row now(4000, 1), next(4000);
  now[17] = 5;
  long counts[4] = {}, odd = 0;
  int rounds = 0;
#pragma omp parallel
  {
    long own[4] = {}, ownOdd = 0;
    for (int step = 0; step < 20; ++step) {
      smooth(next, now);
#pragma omp single
      std::swap(now, next);
      addUp(now);
#pragma omp master
      ++rounds;
#pragma omp for
      for (std::size_t i = 0; i < now.size(); ++i) {
        ++own[now[i] / 8 % 4];
        ownOdd += now[i] / 64 % 2;
      }
    }
#pragma omp critical
    for (int bin = 0; bin < 4; ++bin)
      counts[bin] += own[bin];
#pragma omp atomic
    odd += ownOdd;
  }
  addUp(now);
  std::printf("%lu %ld %ld %ld %ld %ld %d %u\n", total, counts[0], counts[1],
              counts[2], counts[3], odd, rounds, now[5]);
}
