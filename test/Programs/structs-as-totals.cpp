// A struct is reduced through its own operators, however they pass it.
// RUN: %check %s --opt 0 --opt 2 --launches 9

#include <complex>
#include <cstdio>

template <typename A, typename B>
struct Pair {
  A first;
  B second;
  friend Pair operator+(Pair a, Pair b) {
    return {A(a.first + b.first), B(a.second + b.second)};
  }
};

template <typename T, int Count>
struct Totals {
  T part[Count];
  friend Totals operator+(Totals a, const Totals &b) {
    for (int k = 0; k < Count; ++k)
      a.part[k] += b.part[k];
    return a;
  }
};

template <typename A, typename B>
static void sumPairs() {
  Pair<A, B> total{40, -90};
  [[tornado::parallel]] for (int i = 0; i < 999; ++i)
    if (i % 3)
      total = total + Pair<A, B>{A(i % 13 - 8), B(i % 11)};
  std::printf("%g %g\n", double(total.first), double(total.second));
}

template <typename T, int Count>
static void sumParts() {
  Totals<T, Count> total{{5}};
  [[tornado::parallel]] for (int i = 0; i < 999; ++i) {
    Totals<T, Count> each{};
    for (int k = 0; k < Count; ++k)
      each.part[k] = T(i % (k + 2));
    if (i % 4)
      total = total + each;
    else
      total = each + total;
  }
  std::printf("%g %g\n", double(total.part[0]), double(total.part[Count - 1]));
}

/// Quarter turns keep every product exact.
template <typename T>
static std::complex<T> turn(int i) {
  return {T((i % 4 == 0) - (i % 4 == 2)), T((i % 4 == 1) - (i % 4 == 3))};
}

int main() {
  sumPairs<int, int>();
  sumPairs<float, float>();
  sumPairs<int, float>();
  sumPairs<short, signed char>();
  sumParts<double, 11>();
  sumParts<unsigned short, 11>();
  sumParts<int, 3>();

  std::complex<double> wide(2, 1);
  [[tornado::parallel]] for (int i = 0; i < 999; ++i)
    wide *= turn<double>(i * i / 7);
  std::complex<float> narrow(3, -5);
  [[tornado::parallel]] for (int i = 0; i < 999; ++i)
    if (i % 5)
      narrow = std::conj(turn<float>(i * i / 3)) * narrow;
  std::printf("%g %g %g %g\n", wide.real(), wide.imag(), narrow.real(),
              narrow.imag());
}
