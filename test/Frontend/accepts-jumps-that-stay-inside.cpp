// RUN: %check %s --modes discrete

extern "C" int printf(const char *, ...);

int main() {
  static int a[100];
  [[tornado::parallel]]
  for (int i = 0; i < 100; ++i) {
    if (i == 1)
      continue;
    if (i == 2)
      goto last;
    for (int k = 0; k < 10; ++k) {
      if (k > i)
        break;
      a[i] += [k] { return k * k; }();
    }
  last:
    ++a[i];
  }
  printf("%d %d %d %d\n", a[1], a[2], a[3], a[99]);
}
