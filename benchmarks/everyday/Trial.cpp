#include "Trial.h"

#include "../Threads.h"

#include <cmath>
#include <fstream>
#include <numeric>
#include <stdexcept>

namespace everyday {

template <typename T>
std::vector<T> noise(std::size_t count, unsigned salt, float scale,
                     float shift) {
  return tornado::bench::tabulate(count, [=](std::size_t at) {
    return static_cast<T>((mix(at, salt) / 65536.0F + shift) * scale);
  });
}

template std::vector<_Float16> noise(std::size_t, unsigned, float, float);
template std::vector<float> noise(std::size_t, unsigned, float, float);
template std::vector<double> noise(std::size_t, unsigned, float, float);
template std::vector<signed char> noise(std::size_t, unsigned, float, float);
template std::vector<unsigned char> noise(std::size_t, unsigned, float, float);
template std::vector<int> noise(std::size_t, unsigned, float, float);

static void compare(const std::vector<double> &actual,
                    const std::vector<double> &expected, double tolerance) {
  const double typical =
      std::sqrt(std::inner_product(expected.begin(), expected.end(),
                                   expected.begin(), 0.0) /
                expected.size());
  std::size_t wrong = 0;
  for (std::size_t at = 0; at < actual.size(); ++at)
    wrong += !(std::abs(actual[at] - expected[at]) <=
               tolerance * (std::abs(expected[at]) + typical));
  // A near tie or a very long sum of floats may move one element in 10,000.
  if (wrong > actual.size() / 10000)
    throw std::runtime_error(std::to_string(wrong) + " of " +
                             std::to_string(actual.size()) +
                             " sampled elements are wrong");
}

void Trial::recordSample(const std::vector<double> &sample, bool isExact) {
  const std::string path = stem + "." + std::to_string(recorded++);
  const std::streamsize size = sample.size() * sizeof(double);
  if (purpose == Purpose::Save) {
    std::ofstream file(path, std::ios::binary);
    if (!file.write(reinterpret_cast<const char *>(sample.data()), size)
             .flush())
      throw std::runtime_error("cannot write '" + path + "'");
    return;
  }
  std::vector<double> expected(sample.size());
  std::ifstream file(path, std::ios::binary);
  if (!file.read(reinterpret_cast<char *>(expected.data()), size) ||
      file.peek() != EOF)
    throw std::runtime_error("'" + path +
                             "' is missing, or is for another side");
  compare(sample, expected, isExact ? 0 : 1e-4);
}

template <typename T>
void Trial::record(const T *result, std::size_t count) {
  const std::size_t stride = count > 1 << 16 ? 101 : 1;
  std::vector<double> sample;
  for (std::size_t at = 0; at < count; at += stride)
    sample.push_back(result[at]);
  recordSample(sample, std::is_integral_v<T>);
}

template void Trial::record(const float *, std::size_t);
template void Trial::record(const double *, std::size_t);
template void Trial::record(const unsigned char *, std::size_t);
template void Trial::record(const int *, std::size_t);
template void Trial::record(const std::size_t *, std::size_t);

SkewedGraph::SkewedGraph(int rows, int least, int fall) : start(rows + 1) {
  for (int row = 0; row < rows; ++row)
    start[row + 1] = start[row] + least + rows / (fall * (row + 1));
  column.resize(start[rows]);
  for (std::size_t at = 0; at < column.size(); ++at)
    column[at] = (mix(at, 1) << 8 ^ mix(at, 2)) % rows;
}

} // namespace everyday
