// RUN: tornado-cc --stdpar -std=c++17 -Werror %s -o %t 2>&1 | FileCheck %s
// RUN: %t | FileCheck %s --check-prefix=OUTPUT
// OUTPUT: 6 1 a 3

#include <algorithm>
#include <cstdio>
#include <execution>
#include <list>
#include <numeric>
#include <string>
#include <vector>

int main() {
  const std::list<int> linked{1, 2, 3};
  std::vector<std::string> words{"b", "a"};
  std::vector<int> plain{1, 2, 3};
  // CHECK-DAG: :[[@LINE+2]]:{{.*}} algorithm stays on the host: it needs random-access iterators to
  const int sum =
      std::reduce(std::execution::par, linked.begin(), linked.end());
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} algorithm stays on the host: it has no form on a device
  const bool has = std::includes(std::execution::par, plain.begin(),
                                 plain.end(), plain.begin(), plain.end());
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} and elements that are trivial to copy
  std::sort(std::execution::par, words.begin(), words.end());
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} algorithm stays on the host: {{.*}}fflush
  std::for_each(std::execution::par, plain.begin(), plain.end(),
                [](int) { std::fflush(nullptr); });
  std::reverse(std::execution::seq, plain.begin(), plain.end());
  // CHECK: 4 warnings generated
  std::printf("%d %d %s %d\n", sum, has, words[0].c_str(), plain[0]);
}
