// The indices are data, and the loop has waived their check.
// RUN: tornado-cc -O2 %s -o %t
// RUN: not tornado --verify %t 2>&1 | FileCheck %s
// RUN: not %discrete tornado --verify %t 2>&1 | FileCheck %s

#include <cstdio>
#include <vector>

static void put(int &place, int value) { place = value; }

int main() {
  const int n = 1000;
  std::vector<int> target(n), owner(n);
  for (int i = 0; i < n; ++i)
    target[i] = i == 6 ? 5 : i;
  // CHECK:      error: --verify: element 5 of 'owner' is 5 on the device but 6 in the sequential loop
  // CHECK-NEXT: written at {{.*}}finds-a-race.cpp:9
  // CHECK-NEXT: called from {{.*}}finds-a-race.cpp:[[@LINE+4]]
  // CHECK-NEXT: in the loop in main at {{.*}}finds-a-race.cpp:[[@LINE+2]]
  // CHECK-NOT:  went on
  [[tornado::parallel(unchecked)]] for (int i = 0; i < n; ++i)
    put(owner[target[i]], i);
  std::puts("went on");
}
