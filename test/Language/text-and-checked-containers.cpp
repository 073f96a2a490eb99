// RUN: %check %s --modes discrete --opt 0 -- -std=c++17
// RUN: tornado-cc -O1 -D_GLIBCXX_DEBUG --opencl -c %s -o %t.o

#include <cctype>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <functional>
#include <string>
#include <vector>

int main() {
  const std::vector<std::string> words{
      "Tornado", "a word that is too long to be kept in place", "", "x86"};
  std::vector<std::size_t> codes(200);
  [[tornado::parallel]] for (int i = 0; i < 200; ++i) {
    const std::string &word = words[i % 4];
    codes[i] = std::hash<std::string>()(word) + word.find('o') +
               (word < words[0]) + std::strspn(word.c_str(), "Tor") +
               std::toupper(word[0]) + std::lround(1000 * j0(i));
  }
  std::size_t all = 0;
  for (const std::size_t code : codes)
    all = all * 31 + code;
  std::printf("%zu\n", all);
}
