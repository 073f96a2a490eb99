// A loop in a library header, reached through templates and lambdas.
// RUN: %check %s --opt 0 --opt 2 --launches 6

#include <cstdio>
#include <functional>
#include <ranges>
#include <valarray>
#include <vector>

template <typename Body>
void forAll(std::size_t count, Body &&body) {
  [[tornado::parallel]] for (std::size_t i = 0; i != count; ++i)
    body(i);
}

template <typename Iterator, typename T, typename Fold>
T fold(Iterator first, Iterator last, T total, Fold combine) {
  [[tornado::parallel]] for (; first != last; ++first)
    total = std::invoke(combine, total, *first);
  return total;
}

template <typename A, typename B>
struct Sum {
  const A &a;
  const B &b;
  long operator[](std::size_t i) const { return a[i] + b[i]; }
};

struct Field {
  std::vector<long> cells = std::vector<long>(100, 1);
  long operator[](std::size_t i) const { return cells[i]; }
  template <typename Expression>
  void assign(const Expression &expression) {
    forAll(cells.size(),
           [&, this](std::size_t i) { cells[i] = expression[i]; });
  }
};

template <typename A, typename B>
Sum<A, B> plus(const A &a, const B &b) {
  return {a, b};
}

int main() {
  Field a, b;
  std::valarray<long> ramp(100);
  forAll(100, [&](auto i) { ramp[i] = static_cast<long>(i * i); });
  a.assign(plus(plus(a, b), ramp));
  long odd = 0;
  forAll(100,
         [&odd, data = a.cells.data()](std::size_t i) { odd += data[i] % 2; });
  std::printf("%ld %ld\n", odd,
              fold(a.cells.begin(), a.cells.end(), 5L, std::plus<>()));
  std::printf("%ld\n", fold(a.cells.rbegin(), a.cells.rend(), 0L,
                            [](long x, long y) { return std::max(x, y); }));
  [[tornado::parallel]] for (const int i : std::views::iota(10, 20))
    b.cells[i] = -i;
  std::printf("%ld %ld\n", b[9], b[19]);
}
