// Equal products cancel exactly, however the difference is spelled.
// RUN: %check %s --opt 0 --opt 2 --launches 3

#include <cstdio>
#include <vector>

template <typename T>
[[gnu::noinline]] static void
countCancelled(const std::vector<T> &a, const std::vector<T> &b, T square) {
  int plain = 0, negated = 0, scaled = 0, hoisted = 0;
  [[tornado::parallel]] for (std::size_t i = 0; i < a.size(); ++i) {
    plain += a[i] * a[i] - b[i] * b[i] == 0;
    negated += -a[i] * b[i] + b[i] * b[i] == 0;
    scaled += a[i] * T(0.3) - T(0.3) * b[i] == 0;
    hoisted += square - a[i] * b[i] == 0;
  }
  std::printf("%d %d %d %d\n", plain, negated, scaled, hoisted);
}

int main() {
  std::vector<double> wide(999);
  for (std::size_t i = 0; i < wide.size(); ++i)
    wide[i] = 0.1 * double(i % 50 + 1);
  const std::vector<float> narrow(wide.begin(), wide.end());
  countCancelled(wide, std::vector(wide), wide[6] * wide[6]);
  countCancelled(narrow, std::vector(narrow), narrow[6] * narrow[6]);

  std::vector<float> cross(narrow.size()), copy = narrow;
  [[tornado::parallel]] for (std::size_t i = 1; i < narrow.size(); ++i)
    cross[i] = narrow[i] * copy[i - 1] - copy[i] * narrow[i - 1];
  std::printf("%g %g\n", cross[7], cross[998]);
}
