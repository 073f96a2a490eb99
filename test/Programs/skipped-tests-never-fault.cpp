// What a settled flag or a better element makes the sequential loop skip may be invalid.
// RUN: %check %s --opt 0 --opt 2 --fall-back must --launches 4

#include <cstdio>
#include <sys/mman.h>
#include <vector>

constexpr int n = 1 << 14, perPage = 1024;

[[gnu::noinline]] static bool equal(const int *a, const int *b, bool same) {
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    same = same && a[i] == b[i];
  return same;
}

int main() {
  auto *shorter = static_cast<int *>(mmap(nullptr, n * sizeof(int), PROT_NONE,
                                          MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  mprotect(shorter, perPage * sizeof(int), PROT_READ | PROT_WRITE);
  shorter[perPage - 1] = 7;
  std::vector<int> zeros(n), link(n);
  std::printf("%d\n", equal(zeros.data(), link.data(), true));
  std::printf("%d\n", equal(zeros.data(), nullptr, false));
  std::printf("%d\n", equal(zeros.data(), shorter, true));

  // Past the first bad link, the rest is rubbish.
  for (int i = 0; i < n; ++i)
    link[i] = i < 100 ? i : i == 100 ? perPage - 1 : n - 1;
  bool isValid = true;
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    isValid = isValid && zeros[shorter[link[i]]] == shorter[link[i]];
  std::printf("%d\n", isValid);

  bool divides = true;
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    divides = divides && 12 % (link[i] < 9 ? link[i] + 1 : 0) == 0;
  std::printf("%d\n", divides);

  int least = n, label = -1;
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    if (link[i] < least)
      least = link[i], label = shorter[i];
  std::printf("%d %d\n", least, label);

  int sum = 0;
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    sum += link[i];
  std::printf("%d\n", sum);
}
