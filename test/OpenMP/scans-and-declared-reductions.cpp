// The expected values come from a build that ignores the pragmas, since Clang's own exclusive scan is wrong.
// RUN: %check %s --modes discrete --launches 20 -- --openmp-loops
// RUN: %cxx -w %s -o %t.plain && %t.plain > %t.expected
// RUN: tornado-cc --openmp-loops -O1 %s -o %t && env TORNADO_OFFLOAD=never %t | diff %t.expected -

#include <cstdio>
#include <initializer_list>

struct Span {
  int low, high;
};

static Span join(Span a, Span b) {
  return {a.low < b.low ? a.low : b.low, a.high > b.high ? a.high : b.high};
}

static unsigned divisor(unsigned a, unsigned b) {
  while (b) {
    const unsigned rest = a % b;
    a = b;
    b = rest;
  }
  return a;
}

#pragma omp declare reduction(join:Span : omp_out = join(omp_out, omp_in))     \
    initializer(omp_priv = Span{9999, -9999})
#pragma omp declare reduction(divisor:unsigned : omp_out =                     \
                                  divisor(omp_out, omp_in))

static int data[1001], earlier[1001], upTo[1001];

int main() {
  for (int i = 0; i < 1001; ++i)
    data[i] = 6 * (1 + i * 29 % 83);
  for (const int n : {0, 1, 1001}) {
    Span span{100, 200};
    unsigned common = 60;
#pragma omp parallel for reduction(join : span) reduction(divisor : common)
    for (int i = 0; i < n; ++i) {
      if (i % 5 == 4)
        continue;
      span = join(span, {data[i], data[i]});
      common = divisor(common, data[i]);
    }
    int first = 3, second = 4;
#pragma omp parallel for reduction(inscan, + : first)
    for (int i = 0; i < n; ++i) {
      earlier[i] = first;
#pragma omp scan exclusive(first)
      first += data[i];
    }
#pragma omp parallel
#pragma omp for reduction(inscan, + : second)
    for (int i = 0; i < n; ++i) {
      second += data[i];
#pragma omp scan inclusive(second)
      upTo[i] = second;
    }
    std::printf("%d %d %u %d %d %d %d\n", span.low, span.high, common, first,
                second, earlier[n / 2], upTo[n / 2]);
  }
}
