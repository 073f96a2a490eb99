// Reductions that LLVM's passes reshape: structs of bytes that travel as one
// integer, a struct too large to copy without a loop, and narrow minima.
// RUN: %check %s --opt 0 --opt 2 --launches 7

#include <cstdint>
#include <cstdio>

constexpr int n = 1003;
using Byte = std::uint8_t;
static int values[n];

template <typename T, int Count>
struct Totals {
  T part[Count];
  Totals &operator+=(Totals other) {
    for (int k = 0; k < Count; ++k)
      part[k] += other.part[k];
    return *this;
  }
  friend Totals operator+(Totals a, Totals b) { return a += b; }
  void print() const {
    for (const T each : part)
      std::printf("%ld\n", static_cast<long>(each));
  }
};

struct Mixed {
  std::int8_t a, b, c, most;
  friend Mixed operator+(Mixed x, Mixed y) {
    x.a += y.a, x.b += y.b, x.c += y.c;
    x.most = x.most < y.most ? y.most : x.most;
    return x;
  }
};

static Totals<Byte, 3> three;

[[gnu::noinline]] static void structs() {
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    if (const int x = values[i]; x % 5 != 1)
      three = three + Totals<Byte, 3>{Byte(x), Byte(x + 1), Byte(x + 2)};
  three.print();

  Mixed mixed{};
  [[tornado::parallel]] for (int i = 0; i < n; ++i) {
    const auto x = static_cast<std::int8_t>(values[i] % 21 - 10);
    mixed = mixed + Mixed{x, std::int8_t(x + 1), std::int8_t(x + 2), x};
  }
  std::printf("%d %d %d %d\n", mixed.a, mixed.b, mixed.c, mixed.most);

  Totals<long, 17> large{};
  [[tornado::parallel]] for (int i = 0; i < n; ++i) {
    const long x = values[i];
    large =
        Totals<long, 17>{x, 1, 2, x, 4, 5, 6, 7, 8, 9, x, 1, 2, 3, 4, 5, -x} +
        large;
  }
  large.print();

  Totals<Byte, 11> odd{};
  [[tornado::parallel]] for (int i = 0; i < n; ++i) {
    const Byte x = values[i], y = values[i] + 1;
    odd = Totals<Byte, 11>{x, y, 2, x, y, 5, x, y, x, y, x} + odd;
  }
  odd.print();
}

[[gnu::noinline]] static void minima(const Byte *bytes, Byte offer,
                                     std::uint16_t *bins) {
  Byte least = 200;
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    if (values[i] % 5 == 0 || bytes[i] % 3 == 0) {
      const Byte candidate = -offer;
      if (candidate < least)
        least = candidate;
    }

  std::uint16_t lowest = 9;
  int at = -1;
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    if (const std::uint16_t candidate = bytes[i] >> 8;
        values[i] > 900 && candidate < lowest)
      lowest = candidate, at = i;

  [[tornado::parallel]] for (int i = 0; i < n; ++i) {
    std::uint16_t &bin = bins[bytes[i] >> 31];
    const std::uint16_t candidate = bytes[i] >> (values[i] & 1);
    bin = candidate < bin ? candidate : bin;
  }
  std::printf("%d %d %d %d\n", least, lowest, at, bins[0]);
}

int main() {
  Byte bytes[n];
  for (int i = 0; i < n; ++i)
    values[i] = i * 37 % 1009, bytes[i] = 40 + i * 11 % 200;
  structs();
  std::uint16_t bins[] = {500};
  minima(bytes, 99, bins);
}
