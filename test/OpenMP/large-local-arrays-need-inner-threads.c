// RUN: tornado-cc -O2 --opencl --openmp-loops %s -o %t 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=warning:
// RUN: %discrete TORNADO_THREAD_INFO=1 %t 2>&1 | FileCheck %s --check-prefix=RAN

static double planes[8][100][100];

// RAN: turn_line
static void turn(void) {
#pragma omp parallel for
  for (int k = 0; k < 8; ++k) {
    double factors[100][100];
    for (int j = 0; j < 100; ++j)
      for (int i = 0; i < 100; ++i)
        factors[j][i] = i + j + k;
    for (int j = 0; j < 100; ++j)
      for (int i = 0; i < 100; ++i)
        planes[k][j][i] = factors[i][99 - j];
  }
}

static void chain(void) {
  // CHECK: warning: {{.*}} each iteration has 80000 bytes of local arrays
#pragma omp parallel for
  for (int k = 0; k < 8; ++k) {
    double steps[10000], value = planes[k][1][2];
    for (int i = 0; i < 10000; ++i)
      steps[i] = value = value < 500 ? value + 3 : value / 2;
    planes[k][0][0] = steps[(int)planes[k][0][1] % 7];
  }
}

int main(void) {
  turn();
  chain();
  return planes[7][1][2] != 107 || planes[7][0][0] != 107 + 3 * 3;
}
