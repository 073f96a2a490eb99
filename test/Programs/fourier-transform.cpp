// Butterflies in place, with complex numbers and swaps.
// RUN: %check %s --opt 0 --opt 2 --launches 8

#include <cmath>
#include <complex>
#include <cstdio>
#include <numbers>
#include <vector>

using Complex = std::complex<double>;

static void transform(std::vector<Complex> &a, unsigned bits) {
  const unsigned n = 1U << bits;
  [[tornado::parallel]] for (unsigned i = 0; i < n; ++i) {
    unsigned j = 0;
    for (unsigned bit = 0; bit < bits; ++bit)
      j |= (i >> bit & 1) << (bits - 1 - bit);
    if (i < j)
      std::swap(a[i], a[j]);
  }
  for (unsigned length = 2; length <= n; length <<= 1) [[tornado::parallel]]
    for (unsigned start = 0; start < n; start += length) [[tornado::parallel]]
      for (unsigned k = 0; k < length / 2; ++k) {
        const Complex twiddle =
            std::polar(1.0, -2 * std::numbers::pi * k / length);
        const Complex even = a[start + k],
                      odd = a[start + k + length / 2] * twiddle;
        a[start + k] = even + odd;
        a[start + k + length / 2] = even - odd;
      }
}

int main() {
  std::vector<Complex> signal(64);
  for (int i = 0; i < 64; ++i)
    signal[i] = {double(i % 8), double(i % 3)};
  transform(signal, 6);
  Complex sum = 0;
  double peak = -1;
  int where = -1;
  [[tornado::parallel]] for (int i = 63; i > 0; --i) {
    sum += signal[i];
    const double size = std::round(std::abs(signal[i]));
    if (size >= peak)
      peak = size, where = i;
  }
  std::printf("%.4f %.4f %.1f %d\n", sum.real(), sum.imag(), peak, where);
}
