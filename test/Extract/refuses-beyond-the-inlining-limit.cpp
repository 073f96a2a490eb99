// RUN: %verify %s

template <int Depth>
int mix(int value) {
  if constexpr (Depth == 0)
    return value * 3;
  else
    return mix<Depth - 1>(value) ^ mix<Depth - 1>(value + Depth);
}

void fill(int *out, int n) {
  // expected-error@+2 {{exceeds the limit of 200000 instructions}}
  // expected-note@+1 {{split the loop}}
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    out[i] = mix<40>(i);
}
