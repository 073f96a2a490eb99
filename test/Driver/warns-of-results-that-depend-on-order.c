// RUN: %verify -std=c2x -O2 %s

void draw(float *depth, int *owner, const int *pixel, const float *z, int n) {
  [[tornado::parallel]] for (int i = 0; i < n; ++i) {
    const int at = pixel[i];
    // expected-warning@+2 {{if two of them reach the same element of 'depth'}}
    // expected-note@+1 {{update it in one loop}}
    if (z[i] < depth[at]) {
      depth[at] = z[i];
      owner[at] = i;
    }
  }
}

void bucket(int *next, int *out, const int *key, int n) {
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    // expected-warning@+2 {{if two of them reach the same element of 'next'}}
    // expected-note@+1 {{update it in one loop}}
    out[next[key[i]]++] = i;
}
