// RUN: tornado-cc -O2 -Rpass-missed=tornado -c %s -o %t.o 2>&1 | \
// RUN:   FileCheck %s --implicit-check-not=remark:

void smear(int *row, int n, int m) {
  [[tornado::parallel]]
  for (int i = 0; i < n; ++i)
    // CHECK: :[[#@LINE+1]]:5: remark: this loop runs in order{{.*}} a write of 'row' and a read of 'row'
    for (int j = 1; j < m; ++j) {
      // CHECK-DAG: :[[#@LINE+1]]:{{[0-9]+}}: note: the read of 'row'
      const int before = row[i * m + j - 1];
      // CHECK-DAG: :[[#@LINE+1]]:{{[0-9]+}}: note: the write of 'row'
      row[i * m + j] = 3 * before;
    }
}

void triple(int *row, int n, int m) {
  [[tornado::parallel]]
  for (int i = 0; i < n; ++i)
    for (int j = 1; j < m; ++j)
      row[i * m + j] *= 3;
}
