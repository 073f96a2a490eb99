// The last loop prints more than the first log holds, so it runs twice.
// RUN: %check %s --opt 0 --opt 2 --launches 3

#include <cstdio>

int main() {
  char word[8] = {};
  [[tornado::parallel]] for (int i = 0; i < 5; ++i)
    word[i] = static_cast<char>('a' + i);
  [[tornado::parallel]] for (int i = 0; i < 4; ++i) {
    std::printf("%s %d %5.2f %c %%\n", word, -i, i * 0.5F, word[i]);
    if (i % 2)
      std::printf("%s %lu\n", i == 1 ? "one" : "three", 1UL << 20 * i);
  }
  static int counts[40000];
  [[tornado::parallel]] for (int i = 0; i < 40000; ++i)
    std::printf("%d\n", ++counts[i] + i);
}
