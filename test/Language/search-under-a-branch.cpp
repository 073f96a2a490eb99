// RUN: %check %s

#include <cstdio>
#include <vector>

int placeOfSeven(bool looks, const int *numbers) {
  if (looks) [[tornado::parallel]]
    for (int i = 0; i < 50; ++i)
      if (numbers[i] == 7)
        return i;
  return -1;
}

int main() {
  std::vector<int> numbers(50);
  std::printf("%d ", placeOfSeven(true, numbers.data()));
  numbers[31] = numbers[40] = 7;
  std::printf("%d %d\n", placeOfSeven(true, numbers.data()),
              placeOfSeven(false, numbers.data()));
}
