// Tuning runs on copies, so an update is applied once. A later process takes the
// winner from the cache, and times nothing.
// DEFINE: %{run} = %discrete TORNADO_CACHE=%t.cache POCL_WORK_GROUP_METHOD=loops \
// DEFINE:   POCL_EXTRA_BUILD_FLAGS=-cl-opt-disable
// RUN: rm -rf %t.cache && tornado-cc -O2 %s -o %t
// RUN: %{run} tornado --tune %t > %t.out 2>&1
// RUN: %{run} tornado --summary %t >> %t.out 2>&1
// RUN: FileCheck %s --implicit-check-not=--tune < %t.out

// CHECK: tornado: --tune: the loop in addRows at {{.*}} takes {{.*}} ms as [[WINNER:[a-z_]+]]{{.*}}; untuned,
// CHECK: 64 of 64 are right
// CHECK-DAG: 64 of 64 are right
// CHECK-DAG: scheduled as [[WINNER]]{{$}}

#include <cstdio>
#include <vector>

[[gnu::noinline]] static void addRows(int *sums, const int *a, int rows,
                                      int n) {
  [[tornado::parallel]] for (int r = 0; r < rows; ++r)
    for (int c = 0; c < n; ++c)
      sums[r] += a[r * n + c];
}

int main(int count, char **) {
  const int rows = 63 + count, n = 3000 + count;
  const std::vector<int> a(rows * n, 1);
  std::vector<int> sums(rows, 5);
  for (int call = 0; call < 3; ++call)
    addRows(sums.data(), a.data(), rows, n);
  int right = 0;
  for (const int sum : sums)
    right += sum == 5 + 3 * n;
  std::printf("%d of %d are right\n", right, rows);
}
