// A scratch array that each iteration fills by name and reads through a pointer gives the sequential answer, on either side.
// RUN: %check %s --modes reversed,cpu --fall-back must --launches 2
#include <cstdio>
#include <vector>

static int powers[4];
static const int fixed_terms[4] = {3, 1, 4, 1};

// `terms` is a fixed table, or the powers of the current sample.
__attribute__((noinline)) void evaluate(const int *x, const int *terms, int *y,
                                        int n) {
  [[tornado::parallel]]
  for (int i = 0; i < n; ++i) {
    for (int k = 0, power = 1; k < 4; ++k, power *= x[i])
      powers[k] = power;
    int sum = powers[i % 4];
    for (int k = 0; k < 4; ++k)
      sum += (k + i % 3) * terms[k];
    y[i] = sum;
  }
}

int main() {
  const int n = 2000;
  std::vector<int> x(n), y(n);
  [[tornado::parallel]]
  for (int i = 0; i < n; ++i)
    x[i] = i * 7 % 19;
  for (const int *terms : {fixed_terms, static_cast<const int *>(powers)}) {
    evaluate(x.data(), terms, y.data(), n);
    long total = 0;
    for (int i = 0; i < n; ++i)
      total += long(i % 11 + 1) * y[i];
    std::printf("%ld %d\n", total, powers[3]);
  }
}
