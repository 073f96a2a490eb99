// RUN: tornado-cc --opencl -O0 -Rpass=tornado -c %s -o %t.o 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not "all device data"
// RUN: tornado-cc --opencl -O2 -Rpass=tornado -c %s -o %t.o 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not "all device data"

int printf(const char *, ...);
void save(const float *field);

void simulate(float *field, int count, int steps) {
  for (int step = 0; step < steps; ++step) {
    [[tornado::parallel]]
    for (int i = 0; i < count; ++i)
      field[i] += 1;
    printf("step %d\n", step);
    // CHECK: .c:[[#@LINE+2]]:5: remark: this call of 'save'
    // CHECK-SAME: copies all device data back to the host
    save(field);
  }
  save(field);
}
