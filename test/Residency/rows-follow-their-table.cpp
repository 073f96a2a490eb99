// RUN: %check %s --modes discrete,cpu,faults --opt 0 --opt 2 --launches 12

#include <cstdio>
#include <string>
#include <utility>
#include <vector>

static void advance(std::vector<std::string> &lines) {
  long sum = 0;
  [[tornado::parallel]]
  for (std::size_t r = 0; r < lines.size(); ++r)
    for (std::size_t k = 0; k < lines[r].size(); ++k) {
      lines[r][k] = char('a' + (lines[r][k] + r + k) % 26);
      sum += long(r + 1) * lines[r][k];
    }
  std::printf("%ld\n", sum);
}

/// These rows follow one another in one block.
static void weigh(const std::vector<const int *> &rows) {
  long sum = 0;
  [[tornado::parallel]]
  for (std::size_t r = 0; r < rows.size(); ++r)
    for (int k = 0; k < 10; ++k)
      sum += long(r + k) * rows[r][k];
  std::printf("%ld\n", sum);
}

int main() {
  std::vector<std::string> lines(30);
  std::vector<int> block(1000), spare(10, 9);
  std::vector<const int *> rows(100);
  for (int r = 0; r < 100; ++r) {
    lines[r % 30].assign(40 + r, 'q');
    rows[r] = &block[10L * r];
    block[10 * r + r % 10] = r;
  }
  for (int round = 0; round < 3; ++round) {
    advance(lines);
    std::swap(lines[round], lines[20]);
    lines[5 + round].append(500, 'z');
    advance(lines);
    // A short string lies inside the table.
    lines[11] = std::string("short");
    lines[12 + round].resize(3);
    lines[12 + round].shrink_to_fit();
    weigh(rows);
    rows[50 + round] = spare.data();
    std::swap(rows[3], rows[90 - round]);
    block[700] += round;
    weigh(rows);
  }
  for (const std::string &line : lines)
    std::puts(line.c_str());
}
