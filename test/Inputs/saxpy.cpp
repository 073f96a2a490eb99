void saxpy(float a, const float *x, float *y, int n) {
  [[tornado::parallel]]
  for (int i = 0; i < n; ++i)
    y[i] += a * x[i];
}
