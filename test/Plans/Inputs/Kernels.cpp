#include <vector>

void scale(std::vector<int> &numbers, int factor) {
  [[tornado::parallel]] for (int &number : numbers)
    number *= factor;
}
