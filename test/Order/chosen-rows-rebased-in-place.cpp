// A value read between two annotated loops is read once, before the inner loop, also when the output is the input.
// RUN: %check %s --modes reversed,cpu --fall-back must --launches 1
#include <cstdio>
#include <vector>

// Subtracts from each chosen series its first sample.
__attribute__((noinline)) void
rebase(const int *in, int *out, const int *chosen, int count, int length) {
  [[tornado::parallel]]
  for (int s = 0; s < count; ++s) {
    const int row = chosen[s], first = in[row * length];
    [[tornado::parallel]]
    for (int t = 0; t < length; ++t)
      out[row * length + t] = in[row * length + t] - first;
  }
}

static void report(const std::vector<int> &values) {
  unsigned long long hash = 0;
  for (int value : values)
    hash = hash * 1000003 + unsigned(value);
  std::printf("%llu\n", hash);
}

int main() {
  const int series = 23, length = 301;
  std::vector<int> samples(series * length), rebased(samples.size()),
      chosen{19, 2, 7, 11, 0, 22};
  for (int i = 0; i < series * length; ++i)
    samples[i] = 100 + i * 37 % 211;
  rebase(samples.data(), rebased.data(), chosen.data(), int(chosen.size()),
         length);
  report(rebased);
  rebase(samples.data(), samples.data(), chosen.data(), int(chosen.size()),
         length);
  report(samples);
}
