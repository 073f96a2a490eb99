// RUN: %check %s --modes discrete --opt 0 --opt 2 --launches 6

#include <cstdio>
#include <cstdlib>
#include <cstring>

constexpr int size = 30000;
char text[size];

static void shift(int end) {
  [[tornado::parallel]]
  for (int i = 0; i < size; ++i)
    text[i] = char(i == end ? 0 : '0' + (text[i] + i) % 10);
}

int main() {
  FILE *window = fmemopen(text, size, "r");
  if (setvbuf(window, nullptr, _IONBF, 0))
    return 1;
  shift(20000);
  std::printf("%zu\n", std::strlen(text));
  shift(29007);
  std::printf("%s %ld\n", text + 28990, std::strtol(text + 29000, nullptr, 10));
  shift(10);
  std::printf("%d\n", std::fgetc(window));
  shift(10);
  if (std::sscanf("abc", "%3s", text + 500) != 1)
    return 1;
  shift(520);
  std::snprintf(text + 505, 4, "%s", text + 3);
  shift(520);
  std::puts(text + 495);
  std::fclose(window);
}
