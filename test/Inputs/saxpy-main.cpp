// Calls saxpy twice, and prints "result 4004".

extern "C" int printf(const char *, ...);
void saxpy(float a, const float *x, float *y, int n);

int main() {
  static float x[1002], y[1002];
  for (int i = 0; i < 1002; ++i)
    x[i] = static_cast<float>(i);
  saxpy(1, x, y, 1002);
  saxpy(3, x, y, 1002);
  printf("result %g\n", y[1001]);
}
