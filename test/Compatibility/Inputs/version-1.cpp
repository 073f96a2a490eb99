#include <vector>

long addAndSum(std::vector<int> &numbers, int term) {
  long sum = 0;
  [[tornado::parallel]] for (int &number : numbers)
    sum += number += term;
  return sum;
}
