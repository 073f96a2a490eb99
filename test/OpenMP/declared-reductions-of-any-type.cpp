// RUN: tornado-cc --openmp-loops -std=c++20 -O1 %s -o %t 2>&1 | FileCheck %s --check-prefix=WARN --implicit-check-not=warning:
// RUN: %discrete %t | FileCheck %s

#include <cstdio>
#include <vector>

struct Tagged {
  const int tag = 5;
  long sum = 0;
};

struct Unique {
  Unique() = default;
  Unique(const Unique &) = delete;
  long sum = 0;
};

#pragma omp declare reduction(add : Tagged, Unique : omp_out.sum += omp_in.sum)
#pragma omp declare reduction(join : std::vector<int> : omp_out.insert(        \
        omp_out.end(), omp_in.begin(), omp_in.end()))

int main() {
  Tagged tagged;
#pragma omp parallel for reduction(add : tagged)
  for (int i = 0; i < 100; ++i)
    tagged.sum += i;

  Unique unique;
// WARN: warning: this OpenMP loop stays on the host: it reduces 'unique', which is not trivial to copy
#pragma omp parallel for reduction(add : unique)
  for (int i = 0; i < 100; ++i)
    unique.sum += 2;

  std::vector<int> found;
// WARN: warning: this OpenMP loop stays on the host: it reduces 'found', which is not trivial to copy
#pragma omp parallel for reduction(join : found)
  for (int i = 0; i < 100; ++i)
    if (i % 9 == 0)
      found.push_back(i);

  // CHECK: 5 4950 200 12
  std::printf("%d %ld %ld %zu\n", tagged.tag, tagged.sum, unique.sum,
              found.size());
}
