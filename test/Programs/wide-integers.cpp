// RUN: %check %s --opt 0 --opt 2 --modes discrete

#include <cstdio>

using Wide = __int128;
using Unsigned = unsigned __int128;

int main() {
  constexpr int n = 70;
  Wide in[n], out[n];
  double real[n];
  for (int i = 0; i < n; ++i)
    in[i] = (Wide(i * 0x1234567 + 5) << i) * (i % 3 ? 1 : -1);
  [[tornado::parallel]] for (int i = 0; i < n; ++i) {
    const Wide a = in[i], b = in[n - 1 - i];
    out[i] =
        Wide(Unsigned(a) * b + (Unsigned(a) << (i + 20)) - (Unsigned(b) >> i)) ^
        (a >> i) ^ (a / b + a % b) ^ (a < b ? a : b);
    real[i] = static_cast<double>(a);
  }
  for (int i = 0; i < n; ++i)
    std::printf("%lx %lx %a\n", long(out[i] >> 64), long(out[i]), real[i]);
}
