// RUN: tornado-cc --openmp-loops %s -o %t && %discrete %t | FileCheck %s
// CHECK: 1 18

#include <omp.h>
#include <stdio.h>

int main(void) {
  const int device = omp_get_default_device();
  int *data = omp_target_alloc(10 * sizeof *data, device), last = 0;
#pragma omp target teams distribute parallel for is_device_ptr(data)
  for (int i = 0; i < 10; ++i)
    data[i] = 2 * i;
  omp_target_memcpy(&last, data, sizeof last, 0, 9 * sizeof last,
                    omp_get_initial_device(), device);
  printf("%d %d\n", omp_target_is_present(data, device), last);
  omp_target_free(data, device);
}
