// RUN: tornado-cc -O2 %s -o %t
// RUN: %discrete tornado --verify %t 2>&1 | FileCheck %s
// RUN: tornado --verify --tolerance 1e-4 %t 2>&1 | FileCheck %s
// CHECK-NOT: {{warning|error}}
// CHECK: --verify: 4 of 4 launches gave the sequential result

#include <cmath>
#include <vector>

int main() {
  const int count = 20000;
  float wave = 0;
  [[tornado::parallel]] for (int i = 0; i < count; ++i)
    wave += 1000 * std::sin(i * 6.2831853f / count);

  std::vector<float> flows(count), balances(4), residuals(count / 500);
  std::vector<int> accounts(count);
  for (int i = 0; i < count; ++i) {
    flows[i] = (i / 250 % 2 ? -1e5f : 1e5f) / (1 + i % 250);
    accounts[i] = i / 500 % 4;
  }
  float net = 0;
  [[tornado::parallel]] for (int i = 0; i < count; ++i)
    net += flows[i];
  [[tornado::parallel]] for (int i = 0; i < count; ++i)
    balances[accounts[i]] += flows[i];
  [[tornado::parallel]] for (int row = 0; row < count / 500; ++row)
    for (int i = 0; i < 500; ++i)
      residuals[row] += flows[row * 500 + i];
  return !(std::abs(wave) < 1000 &&
           std::abs(net + balances[0] + residuals[0]) < 1000);
}
