// What OpenMP copies for each thread keeps that meaning, on either side.
// RUN: %check %s --opt 0 --opt 2 --modes reversed --launches 9 \
// RUN:   -- --openmp-loops -fopenmp

#include <cstdio>
#include <vector>

constexpr int n = 640;
using Ints = std::vector<int>;

static void report(const Ints &values) {
  unsigned long hash = 0;
  for (const int value : values)
    hash = hash * 31 + value;
  std::printf("%lu\n", hash);
}

template <typename Weights>
static void weigh(Ints &values) {
  Weights weights = {2, 3, 5};
#pragma omp parallel for firstprivate(weights)
  for (int i = 0; i < n; ++i)
    values[i] *= weights[i % 3];
}

template <typename T>
static T countSpikes(const Ints &values, T before) {
#pragma omp parallel for reduction(+ : before)
  for (int i = 0; i < n; ++i)
    if (values[i] < 0)
      before = 1;
  return before;
}

static void depths(const Ints &parent, Ints &depth,
                   [[maybe_unused]] int threads) {
#pragma omp parallel for num_threads(threads)
  for (int i = 1; i < n; ++i)
    depth[i] = depth[parent[i]] + 1;
}

int main() {
  Ints values(n), out(n), parent(n);
  for (int i = 0; i < n; ++i)
    values[i] = i * 7 % 13 + 1, parent[i] = i - 1;

  Ints offsets[2] = {{10, 20}, {7}};
#pragma omp parallel for firstprivate(offsets)
  for (int i = 0; i < n; ++i)
    values[i] += offsets[i % 2].back();
  weigh<int[3]>(values);
  weigh<Ints>(values);
  report(values);

  int point[4] = {3, 1, 4, 1};
#pragma omp parallel for firstprivate(point)
  for (int i = 0; i < n; ++i) {
    point[values[i] % 4] += i;
    out[i] = point[0] * point[1] + point[2] * point[3];
    point[values[i] % 4] -= i;
  }
  report(out);

  Ints scratch(8, 1);
#pragma omp parallel for firstprivate(scratch)
  for (int i = 0; i < n; ++i) {
    scratch[values[i] % 8] = i;
    out[i] = scratch[i % 8];
    scratch[values[i] % 8] = 1;
  }
  report(out);

  int soFar = 0;
#pragma omp parallel for schedule(monotonic : static, 64) private(soFar)
  for (int i = 0; i < n; ++i) {
    soFar = i % 64 ? soFar + values[i] : 0;
    out[i] = soFar;
  }
  report(out);

  depths(parent, out, 1);
  report(out);
  depths(Ints(n), out, 2);
  report(out);

  values[77] = -1;
  int alarm = 5, product = 3, bins[3] = {10, 20, 30};
#pragma omp parallel for reduction(max : alarm) reduction(* : product)
  for (int i = 0; i < n; ++i)
    if (values[i] < 0)
      alarm = 2, product = 4;
#pragma omp parallel for reduction(+ : bins[ : 3])
  for (int i = 0; i < n; ++i)
    if (values[i] < 0)
      bins[i % 3] = 1;
#pragma omp parallel for reduction(+ : bins)
  for (int i = 0; i < n; ++i)
    ++bins[i % 3];
  std::printf("%d %d %ld %d\n", alarm, product, countSpikes(values, 3L),
              bins[2]);

  int i = n;
#pragma omp parallel for simd
  for (i = 0; i < n - 5; i += 4)
    out[i] = 0;
  std::printf("%d\n", i);

  int place = -1;
#pragma omp parallel for
  for (int k = 0; k < n; ++k)
    if (values[k] < 0) {
      place = k;
#pragma omp cancel for
    }
#pragma omp parallel for
  for (int k = 0; k < n; ++k) {
    if (k != place)
      goto skip;
    out[k] = place;
  skip:;
  }
  report(out);
}
