// RUN: %verify -O2 -Rpass=tornado %s

float f(const float *x, float *y, int n) {
  float total = 0;
  // expected-remark@+6 {{runs on the device with 1 parallel dimension}}
  // expected-note@+5 {{4 iterations to a thread, with vector accesses}}
  // expected-note@+4 {{one iteration to a thread}}
  // expected-note@+3 {{CPU kernel}}
  // expected-note@+2 {{'total' is a reduction (sum)}}
  [[tornado::parallel]]
  for (int i = 0; i < n; ++i) {
    total += x[i]; // expected-note {{'x' is read, so it is copied in}}
    y[i] = 1;      // expected-note {{'y' is written, so it is copied out}}
  }
  return total;
}
