// RUN: %verify %s
// RUN: %verify -x c -std=c23 %s

#ifdef __cplusplus
static_assert(__has_cpp_attribute(tornado::parallel));
#else
static_assert(__has_c_attribute(tornado::parallel));
#endif

void shift(int *a) {
  // expected-warning@+1 {{unknown attribute 'parallel' ignored}}
  [[parallel]] for (int i = 0; i < 9; ++i)
    a[i + 1] = a[i];
}
