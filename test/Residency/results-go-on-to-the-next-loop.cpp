// A result that only the next loop uses never comes back. The sums are of small
// integers, so their order does not matter.
// RUN: %check %s --modes discrete,cpu,oclgrind,faults,verify
// RUN: tornado-cc -O2 -Rpass=tornado %s -o %t 2>&1 | grep 'results of' \
// RUN:   | FileCheck %s --implicit-check-not=remark
// RUN: %cxx -O2 -w %s -o %t.plain && %t.plain > %t.expected
// RUN: %discrete TORNADO_OFFLOAD=auto %t | diff - %t.expected

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <vector>

using Numbers = std::vector<float>;

static Numbers numbers(int count) {
  Numbers made(count);
  for (int i = 0; i < count; ++i)
    made[i] = float(i * 7 % 13) - 4;
  return made;
}

static void print(const char *title, const Numbers &x) {
  double sum = 0;
  for (std::size_t i = 0; i < x.size(); ++i)
    sum += double(x[i]) * double(i % 5 + 1);
  std::printf("%s %.2f\n", title, sum);
}

/// Either loop may be empty, and so run on the host.
static void normalise(Numbers &x, int summed, int scaled, float start) {
  float squares = start;
  // CHECK: .cpp:[[@LINE+1]]:{{.*}}remark
  [[tornado::parallel]] for (int i = 0; i < summed; ++i)
    squares += x[i] * x[i];
  const float scale = 64 / std::sqrt(squares);
  [[tornado::parallel]] for (int i = 0; i < scaled; ++i)
    x[i] *= scale;
}

/// Three results of two kinds, and a loop that both takes and gives.
static void standardise(Numbers &x) {
  float most = 5, sum = 0;
  int positive = 1;
  // CHECK: .cpp:[[@LINE+1]]:{{.*}}remark
  [[tornado::parallel]] for (std::size_t i = 0; i < x.size(); ++i) {
    if (x[i] > most)
      most = x[i];
    sum += x[i];
    positive += x[i] > 0;
  }
  const float middle = std::floor(sum / float(x.size()));
  sum = 0;
  long above = 0;
  // CHECK: .cpp:[[@LINE+1]]:{{.*}}remark
  [[tornado::parallel]] for (std::size_t i = 0; i < x.size(); ++i) {
    x[i] = (x[i] - middle) * most + float(positive % 7) + sum;
    above += x[i] > middle;
  }
  [[tornado::parallel]] for (std::size_t i = 0; i < x.size(); ++i)
    x[i] += float(above % 10);
}

/// The first two loops are one kernel, and so are the last two.
static void betweenFusedLoops(float *x, float *y, int n) {
  float sum = 0;
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    x[i] += y[i];
  // CHECK: .cpp:[[@LINE+1]]:{{.*}}remark
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    sum += x[i];
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    x[i] -= sum;
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    y[i] += x[i];
}

/// That kernel has another result too, for which the host waits.
static float afterAnotherSum(float *x, int n) {
  float other = 0, sum = 0;
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    other += 3 * x[i];
  // CHECK: .cpp:[[@LINE+1]]:{{.*}}remark
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    sum += x[i];
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    x[i] -= sum;
  return other;
}

/// The host needs each of these: for later, for a count, and for an address.
static float notRelayed(float *x, int n) {
  float sum = 0;
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    sum += x[i];
  const float half = sum / 2;
  int count = 0;
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    count += x[i] * 1000 > half;
  int odd = 0;
  [[tornado::parallel]] for (int i = 0; i < count; ++i)
    odd += int(x[i]) & 1;
  [[tornado::parallel]] for (int i = 0; i < 9; ++i)
    x[i + odd % 8] = 1;
  return half;
}

int main() {
  for (const int n : {20, 3001}) {
    for (const auto [summed, scaled] : {std::pair{n, n}, {0, n}, {n, 0}}) {
      Numbers x = numbers(n);
      normalise(x, summed, scaled, 9);
      print("normalise", x);
    }
    Numbers x = numbers(n), y = numbers(n);
    standardise(x);
    print("standardise", x);
    x = numbers(n);
    betweenFusedLoops(x.data(), y.data(), n);
    print("fused", y);
    x = numbers(n);
    std::printf("%g\n", afterAnotherSum(x.data(), n));
    print("other", x);
    x = numbers(n);
    std::printf("%g\n", notRelayed(x.data(), n));
    print("not relayed", x);
  }
}
