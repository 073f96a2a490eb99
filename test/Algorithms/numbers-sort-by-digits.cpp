// Only PTX takes this sort unasked. Here its kernels have the smallest tiles,
// since OpenCL's shuffles are barriers.
// RUN: env POCL_WORK_GROUP_METHOD=loops POCL_EXTRA_BUILD_FLAGS=-cl-opt-disable \
// RUN:   %check %s --modes reversed --launches 21 -- --stdpar

#include <cstdio>
#include <set>
#include <span>
#include <vector>

#if __has_cpp_attribute(tornado::parallel)
#include <execution>
#endif

template <class Key, bool Falls>
static bool sortByDigits(std::vector<Key> &keys) {
#if __has_cpp_attribute(tornado::parallel)
  return tornado::stdpar::radixSort<tornado_radix::Order<Key, Falls, 1>>(
      keys.data(), keys.size(), /*needsSubGroups=*/false);
#else
  std::multiset<Key, std::conditional_t<Falls, std::greater<>, std::less<>>>
      sorted(keys.begin(), keys.end());
  keys.assign(sorted.begin(), sorted.end());
  return true;
#endif
}

template <class Key, bool Falls>
static void show(int count) {
  std::vector<Key> keys(count);
  unsigned state = count;
  for (Key &key : keys) {
    state = state * 1664525 + 1013904223;
    key = static_cast<Key>(static_cast<int>(state) >> (state >> 8) % 32);
    // Zeros of both signs keep their order.
    if (state >> 30 == 1)
      key = -key;
  }
  const bool hasRun = sortByDigits<Key, Falls>(keys);
  unsigned hash = 0;
  for (const std::byte byte : std::as_bytes(std::span(keys)))
    hash = hash * 131 + static_cast<unsigned>(byte);
  std::printf("%d %u\n", hasRun, hash);
}

int main() {
  show<float, true>(700);
  show<short, false>(513);
  show<unsigned char, false>(256);
}
