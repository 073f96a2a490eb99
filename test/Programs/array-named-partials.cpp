// Arguments that overlap under different types give the sequential answer, whatever they are called.
// RUN: %check %s
#include <cstdio>
#include <vector>

union Word {
  float real;
  unsigned bits;
};

// Stores each new partial sum, and notes which bits of the watched word that store changed.
__attribute__((noinline)) void refresh(Word *partials, const Word *watched,
                                       unsigned *flipped, int n) {
  [[tornado::parallel]]
  for (int i = 0; i < n; ++i) {
    unsigned before = watched[i].bits;
    partials[i].real = 0.5f * float(i);
    flipped[i] = before ^ watched[i].bits;
  }
}

int main() {
  const int n = 3001;
  std::vector<Word> sums(n, Word{1.0f}), copy = sums;
  std::vector<unsigned> flipped(n);
  for (const Word *watched : {copy.data(), sums.data()}) {
    for (Word &word : sums)
      word.real = 1.0f;
    refresh(sums.data(), watched, flipped.data(), n);
    unsigned long long hash = 0;
    for (unsigned bits : flipped)
      hash = hash * 1000003 + bits;
    std::printf("%llu\n", hash);
  }
}
