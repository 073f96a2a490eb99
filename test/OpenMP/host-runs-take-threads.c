// A loop that is left to the host has OpenMP's threads, unless it is tiny or its
// iterations are found to depend on each other.
// RUN: tornado-cc -O2 --openmp-loops %s -o %t && tornado-cc --openmp-loops %s -o %t.0
// DEFINE: %{run} = env OMP_NUM_THREADS=3 TORNADO_FALLBACK=silent
// RUN: %{run} TORNADO_OFFLOAD=never %t | FileCheck %s --check-prefixes=CHECK,HOST
// RUN: %{run} TORNADO_OFFLOAD=never %t.0 | FileCheck %s --check-prefixes=CHECK,HOST
// RUN: %{run} OCL_ICD_VENDORS=/nonexistent %t | FileCheck %s --check-prefixes=CHECK,HOST
// RUN: %{run} %t overlap | FileCheck %s --check-prefixes=CHECK,DEVICE

#include <stdio.h>
#include <sys/stat.h>

enum { Length = 400000 };
static long numbers[Length + 1];

static long countThreads(void) {
  struct stat folder;
  return stat("/proc/self/task", &folder) ? 0 : (long)folder.st_nlink - 2;
}

static long step(long *to, const long *from, int count) {
  long sum = 5, last = 0, term = 2;
#pragma omp parallel for reduction(+ : sum) lastprivate(last) firstprivate(term)
  for (int i = 0; i < count; ++i) {
    last = to[i] = from[i] + term;
    sum += last;
  }
  return sum + last;
}

int main(int count, char **words) {
  (void)words;
  // CHECK: tiny 23
  // HOST-NEXT: threads 1
  printf("tiny %ld\n", step(numbers, numbers, 8));
  printf("threads %ld\n", countThreads());
  // CHECK: large 800023
  // HOST-NEXT: threads 3
  printf("large %ld\n", step(numbers, numbers, Length));
  const long threads = countThreads();
  printf("threads %ld\n", threads);
  // DEVICE: chain 800004, with 0 more threads
  if (count > 1) {
    step(numbers + 1, numbers, Length);
    printf("chain %ld, with %ld more threads\n", numbers[Length],
           countThreads() - threads);
  }
}
