// RUN: tornado-cc -O2 %s -o %t
// RUN: %discrete tornado --verify %t 2>&1 | FileCheck %s
// CHECK:      warning: --verify: element {{[0-9]+}} of 'error' is {{.*}} but 0 in the
// CHECK:      No race can cause that
// CHECK-NEXT: 1 of 2 launches gave the sequential result

float values[5000], error[5000], moved[5000];
int places[5000];

int main() {
  for (int i = 0; i < 5000; ++i) {
    values[i] = 1 + i * 1e-4f;
    error[i] = -(values[i] * values[i]);
    places[i] = 4999 - i;
  }
  // The device fuses this multiplication, and the host's x86-64 code cannot.
  // REQUIRES: x86_64
  [[tornado::parallel]] for (int i = 0; i < 5000; ++i)
    error[i] = values[i] * values[i] + error[i];
  // Its backward parts start at iterations that no vector does.
  [[tornado::parallel]] for (int i = 0; i < 5000; ++i) {
    moved[places[i]] = values[i] * 2;
    values[i] += 1;
  }
}
