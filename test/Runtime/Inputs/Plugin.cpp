#ifndef TERM
#define TERM 1
#endif

extern "C" void step(int *numbers, int count) {
  [[tornado::parallel]] for (int i = 0; i < count; ++i)
    numbers[i] += TERM;
}

/// A loop may still run while its library is being unloaded.
static struct Farewell {
  ~Farewell() {
    int numbers[1000] = {};
    step(numbers, 1000);
    if (numbers[999] != TERM)
      __builtin_trap();
  }
} farewell;
