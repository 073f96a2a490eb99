// RUN: tornado-cc --opencl -O2 -Rpass=tornado -c %s -o %t.o 2>&1 \
// RUN:   | FileCheck %s

float measure(void);

float simulate(float *field, int count, int steps) {
  float sum = 0;
  for (int step = 0; step < steps; ++step) {
    [[tornado::parallel]]
    for (int i = 0; i < count; ++i)
      field[i] += 1;
    // CHECK: .c:[[#@LINE+1]]:{{[0-9]+}}: remark: this read copies
    sum += field[step];
    // CHECK: .c:[[#@LINE+1]]:{{[0-9]+}}: remark: this write makes
    field[step + 1] = measure();
  }
  return sum;
}
