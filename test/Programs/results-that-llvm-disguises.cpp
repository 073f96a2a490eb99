// Loops that are legal as written, and that LLVM's cleanup leaves in a misleading form.
// RUN: %check %s --modes reversed --launches 10

#include <cstdio>
#include <initializer_list>

constexpr int n = 300;
static unsigned first[n][8], rest[n][8], out[n];
static int keys[n];

struct Padded {
  signed char count;
  float sum, other;
  unsigned short most;
  Padded &operator+=(Padded more) {
    count += more.count;
    sum += more.sum;
    other += more.other;
    most = most < more.most ? more.most : most;
    return *this;
  }
  friend Padded operator+(Padded a, Padded b) { return a += b; }
};

struct Turn {
  double re, im;
  void operator*=(const Turn &b) {
    *this = {re * b.re - im * b.im, re * b.im + im * b.re};
  }
};

[[gnu::noinline]] static void lastOfTwoArrays(int width) {
  [[tornado::parallel]] for (int i = 0; i < n; ++i) {
    unsigned last = first[i][0];
    for (int j = 0; j < width; ++j)
      last = rest[i][width - 1 - j];
    out[i] = last;
  }
}

[[gnu::noinline]] static void reverseRows(long width, unsigned *rows,
                                          unsigned *scratch) {
  [[tornado::parallel]] for (long i = 0; i < n; ++i) {
    for (long e = 0; e <= width - 1; ++e)
      scratch[e] = rows[i * width + e] * 3;
    for (long e = 0; e < width; ++e)
      rows[i * width + e] = scratch[width - 1 - e];
  }
}

[[gnu::noinline]] static void toggle(bool *flag, int count) {
  [[tornado::parallel]] for (int i = 0; i < count; ++i) {
    *flag ^= true;
    out[i] += 1;
  }
}

[[gnu::noinline]] static Turn turnRagged(const int *lengths,
                                         unsigned *const &to) {
  Turn total{2, 1};
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    for (int j = 0; j < lengths[i]; ++j) {
      total *= Turn{double(j % 2), double(1 - j % 2)};
      to[i * 8 + j] = j;
    }
  return total;
}

static unsigned digest(const unsigned *data, int count) {
  unsigned hash = 0;
  for (int i = 0; i < count; ++i)
    hash = hash * 31 + data[i];
  return hash;
}

int main() {
  for (int i = 0; i < n; ++i) {
    keys[i] = i * 7 % 9;
    for (int j = 0; j < 8; ++j)
      rest[i][j] = 3 * (first[i][j] = i * 8 + j) + 1;
  }
  for (const int width : {0, 5}) {
    lastOfTwoArrays(width);
    std::printf("%u\n", digest(out, n));
  }
  unsigned *const scratch = new unsigned[8];
  reverseRows(8, first[0], scratch);
  std::printf("%u %u\n", digest(first[n - 1], 8), scratch[7]);
  delete[] scratch;

  bool flag = false;
  toggle(&flag, n - 1);
  const Turn turn = turnRagged(keys, rest[0]);
  Padded total{};
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    total = Padded{static_cast<signed char>(keys[i]), float(keys[i]), float(i),
                   static_cast<unsigned short>(keys[i])} +
            total;
  std::printf("%d %g %g %d %g %g %d\n", flag, turn.re, turn.im, total.count,
              total.sum, total.other, total.most);

  int kept = 0;
  static unsigned picked[n];
  [[tornado::parallel]] for (int i = 0; i < n; ++i) {
    unsigned local[70];
    for (int k = 0; k <= i % 70; ++k)
      local[k] = k * i;
    out[i] = local[keys[i] % (i % 70 + 1)];
    if (rest[i][1] % 3 == 1)
      picked[kept++] = i;
  }
  std::printf("%u %u\n", digest(out, n), digest(picked, kept));

  short least[4] = {900, 900, 900, 900};
  const auto *const bytes = reinterpret_cast<const unsigned char *>(out);
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    if (const short offer = bytes[i]; offer < least[keys[i] % 4])
      least[keys[i] % 4] = offer;
  std::printf("%d %d\n", least[0], least[3]);

  for (const int divisor : {7, 9999}) {
    bool none = true;
    [[tornado::parallel]] for (int i = 0; i < n; ++i)
      for (int k = 0; k < kept; ++k)
        if (keys[k] > 3)
          none = none && (i | k | 1) % divisor != 0;
    std::printf("%d\n", none);
  }
}
