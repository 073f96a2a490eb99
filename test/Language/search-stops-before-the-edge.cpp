// RUN: %check %s --modes discrete,cpu

#include <cstdio>
#include <initializer_list>

#include <sys/mman.h>

[[gnu::noinline]] static long sumBefore(const int *values, long n, int wanted) {
  long sum = 0;
  [[tornado::parallel]] for (long i = 0; i < n; ++i) {
    if (values[i] == wanted)
      return sum;
    sum += values[i];
  }
  return -sum;
}

int main() {
  constexpr int size = 3 << 19;
  auto *values = static_cast<int *>(mmap(nullptr, 2L * size * sizeof(int),
                                         PROT_READ | PROT_WRITE,
                                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  mprotect(values + size, size * sizeof(int), PROT_NONE);
  for (int i = 0; i < size; ++i)
    values[i] = i;
  for (const int wanted : {0, 77, 1 << 20, size - 1})
    std::printf("%ld\n", sumBefore(values, 2L * size, wanted));
  std::printf("%ld\n", sumBefore(values, size, -1));
}
