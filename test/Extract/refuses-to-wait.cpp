// RUN: %verify -O2 %s

void f(int *lock, int *total, int n) {
  // expected-note@+2 {{in this parallel loop}}
  [[tornado::parallel]]
  for (int i = 0; i < n; ++i) {
    // expected-error@+2 {{cannot wait for another}}
    // expected-note@+1 {{in place of a lock}}
    while (__sync_lock_test_and_set(lock, 1)) {
    }
    total[i % 7] *= 3;
    __sync_lock_release(lock);
  }
}
