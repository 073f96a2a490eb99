// An update is applied exactly once, whichever call into the driver fails.
// RUN: %check %s --modes discrete,cpu,oclgrind,faults --launches 8

int printf(const char *, ...);

int main(void) {
  static int a[1000];
  long sum = 0;
  for (int round = 1; round <= 4; ++round) {
    [[tornado::parallel]]
    for (int i = 0; i < 1000; ++i)
      a[i] += i * round;
    [[tornado::parallel]]
    for (int i = 0; i < 1000; ++i)
      sum += a[i];
  }
  printf("%d %ld\n", a[999], sum);
}
