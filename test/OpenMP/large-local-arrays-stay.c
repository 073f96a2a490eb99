// RUN: tornado-cc -O2 --openmp-loops %s -o %t 2>&1 | FileCheck %s
// RUN: %t

int main(void) {
  static double planes[8][100][100];
  // CHECK: stays on the host: each iteration has 80000 bytes of local arrays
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
  return planes[7][1][2] != 107;
}
