// The expected values come from the library's sequential algorithms.
// RUN: env POCL_WORK_GROUP_METHOD=loops POCL_EXTRA_BUILD_FLAGS=-cl-opt-disable \
// RUN:   %check %s --modes reversed --launches 150 -- --stdpar --opencl -Werror=backend-plugin

#include <algorithm>
#include <cstdio>
#include <numeric>
#include <ranges>
#include <vector>

#if __has_cpp_attribute(tornado::parallel)
#include <execution>
#define PAR std::execution::par,
#else
#define PAR
#endif

using Words = std::vector<unsigned>;

static void show(const char *label, const Words &words, long value = 0) {
  unsigned hash = 0;
  for (const unsigned word : words)
    hash = hash * 131 + word;
  std::printf("%s %ld %u\n", label, value, hash);
}

/// x -> x * scale + shift. Composition associates, and does not commute.
struct Line {
  unsigned scale, shift;
};

static void maps(Words a) {
  Words b(a.size());
  std::transform(PAR a.begin(), a.end(), b.begin(),
                 [](unsigned x) { return x / 3; });
  const auto places = std::views::iota(0L, std::ssize(a));
  std::for_each(PAR places.begin(), places.end(),
                [&](long i) { a[i] += b[i] * i; });
  std::reverse(PAR a.begin(), a.end());
  std::adjacent_difference(PAR a.begin(), a.end(), b.begin());
  std::replace(PAR b.begin(), b.end(), 0U, 9U);
  std::rotate(PAR b.begin(), b.begin() + std::ssize(b) / 3, b.end());
  std::fill_n(PAR b.begin(), b.size() / 4, 5);
  show("maps", b);
}

static void folds(const Words &a) {
  const auto begin = a.begin(), end = a.end();
  auto byTens = [](unsigned x, unsigned y) { return x / 10 < y / 10; };
  auto isLarge = [](unsigned x) { return x > 90; };
  const auto [low, high] = std::minmax_element(PAR begin, end, byTens);
  std::printf("%u %u %u %ld %ld %ld %ld\n", std::reduce(PAR begin, end),
              std::transform_reduce(PAR begin, end, begin, 7U),
              std::reduce(PAR begin, end, 0U,
                          [](unsigned x, unsigned y) { return x + y + x * y; }),
              std::count_if(PAR begin, end, isLarge), low - begin, high - begin,
              std::max_element(PAR begin, end, byTens) - begin);
  std::printf("%ld %d %ld %ld %d\n",
              std::find_if(PAR begin, end, isLarge) - begin,
              std::all_of(PAR begin, end, isLarge),
              std::is_sorted_until(PAR begin, end) - begin,
              std::mismatch(PAR begin, end, a.rbegin()).first - begin,
              std::equal(PAR begin, end, begin, end));
}

static void scans(Words a) {
  Words b(a.size());
  std::inclusive_scan(PAR a.begin(), a.end(), b.begin());
  std::exclusive_scan(PAR b.begin(), b.end(), b.begin(), 3U);
  std::vector<Line> lines(a.size());
  std::transform_inclusive_scan(
      PAR a.begin(), a.end(), lines.begin(),
      [](Line f, Line g) {
        return Line{f.scale * g.scale, f.shift * g.scale + g.shift};
      },
      [](unsigned x) { return Line{x | 1, x}; });
  show("scans", b,
       lines.empty() ? 0 : lines.back().shift + lines[lines.size() / 2].shift);
}

static void selections(Words a) {
  auto isOdd = [](unsigned x) { return x % 2 != 0; };
  Words b(a.size());
  show("copy_if", b,
       std::copy_if(PAR a.begin(), a.end(), b.begin(), isOdd) - b.begin());
  show("partition", a,
       std::stable_partition(PAR a.begin(), a.end(), isOdd) - a.begin());
  std::stable_sort(PAR a.begin(), a.end(),
                   [](unsigned x, unsigned y) { return x / 10 > y / 10; });
  show("stable_sort", a);
  std::sort(PAR a.begin(), a.end());
  show("sort", a);
  a.erase(std::unique(PAR a.begin(), a.end()), a.end());
  a.erase(std::remove_if(PAR a.begin(), a.end(), isOdd), a.end());
  show("unique", a);
}

int main() {
  for (const unsigned size : {0, 1, 9, 1237}) {
    Words a(size);
    for (unsigned i = 0; i < size; ++i)
      a[i] = (i + 3) * 2654435761U % 97;
    maps(a);
    folds(a);
    scans(a);
    selections(a);
  }
}
