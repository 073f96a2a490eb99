// RUN: %verify -std=c2x -O2 %s

int largest(int *data, int n) {
  int where = 0;
  // expected-note@+1 {{in this parallel loop}}
  [[tornado::parallel]] for (int i = 1; i < n; ++i)
    // expected-error@+1 {{reads 'data[0]'}}
    if (data[i] > data[0]) {
      data[0] = data[i]; // expected-note {{write to a second array}}
      where = i;
    }
  return where;
}
