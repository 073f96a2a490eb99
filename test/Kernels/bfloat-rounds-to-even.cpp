// RUN: %check %s -- -rtlib=compiler-rt -unwindlib=libgcc

#include <bit>
#include <cmath>
#include <cstdio>

int main() {
  // Ties go down and up. Rounding the sixth through a float would make it a tie.
  const double values[] = {1 + 0x1p-8, 1 + 0x3p-8,           -0.0,      3.4e38,
                           1e-40,      1 + 0x1p-8 + 0x1p-40, -INFINITY, NAN};
  constexpr int n = 8;
  __bf16 direct[n], narrowed[n];
  float widened[n];
  [[tornado::parallel]] for (int i = 0; i < n; ++i) {
    direct[i] = static_cast<__bf16>(values[i]);
    narrowed[i] = static_cast<__bf16>(static_cast<float>(values[i]));
    widened[i] = static_cast<float>(narrowed[i]) * 2;
  }
  for (int i = 0; i < n - 1; ++i)
    std::printf("%x %x %a\n", std::bit_cast<unsigned short>(direct[i]),
                std::bit_cast<unsigned short>(narrowed[i]), widened[i]);
  std::printf("%d\n", std::isnan(widened[n - 1]));
}
