// Strings, string views and tables of characters, in C++17 too.
// RUN: %check %s --opt 0 --opt 2 --launches 4 -- -std=c++17

#include <algorithm>
#include <bitset>
#include <cstdio>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

static int editDistance(const std::string &a, std::string_view b) {
  int previous[16], current[16];
  for (std::size_t j = 0; j <= b.size(); ++j)
    previous[j] = static_cast<int>(j);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    current[0] = static_cast<int>(i);
    for (std::size_t j = 1; j <= b.size(); ++j)
      current[j] = std::min({previous[j] + 1, current[j - 1] + 1,
                             previous[j - 1] + (a[i - 1] != b[j - 1])});
    std::copy(current, current + b.size() + 1, previous);
  }
  return previous[b.size()];
}

int main() {
  const std::vector<std::string> words{
      "kitten", "", "sitting", "a word too long to be stored inline", "mitten"};
  std::vector<int> scores(words.size());
  [[tornado::parallel]] for (std::size_t w = 0; w < words.size(); ++w) {
    std::bitset<128> letters;
    for (const char c : words.at(w))
      letters.set(static_cast<std::size_t>(c));
    scores[w] = 100 * editDistance(words[w], "sitten") +
                static_cast<int>(letters.count());
  }
  for (const int score : scores)
    std::printf("%d\n", score);

  std::string text =
      "the quick brown fox jumps over the lazy dog, and then the cat";
  std::string hex(2 * text.size(), ' ');
  [[tornado::parallel]] for (std::size_t i = 0; i < text.size(); ++i) {
    hex[2 * i] = "0123456789abcdef"[text[i] >> 4];
    hex[2 * i + 1] = "0123456789abcdef"[text[i] & 15];
  }
  std::size_t matches = 0, first = std::string::npos;
  [[tornado::parallel]] for (std::size_t i = 0; i + 3 <= text.size(); ++i)
    if (std::memcmp(&text[i], "the", 3) == 0) {
      ++matches;
      first = std::min(first, i);
    }
  [[tornado::parallel]] for (char &c : text)
    if (c >= 'a' && c <= 'z')
      c = static_cast<char>('a' + (c - 'a' + 13) % 26);
  std::printf("%s\n%s\n%zu %zu\n", hex.c_str(), text.c_str(), matches, first);
}
