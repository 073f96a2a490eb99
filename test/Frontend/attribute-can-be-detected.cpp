// RUN: %verify -DPLUGIN %s
// RUN: %verify -DPLUGIN -x c -std=c23 %s

#if defined(PLUGIN) && defined(__cplusplus)
static_assert(__has_cpp_attribute(tornado::parallel));
#elif defined(PLUGIN)
static_assert(__has_c_attribute(tornado::parallel));
#endif

void shift(int *a) {
  // expected-warning@+1 {{unknown attribute 'parallel' ignored}}
  [[parallel]] for (int i = 0; i < 9; ++i)
    a[i + 1] = a[i];
}
