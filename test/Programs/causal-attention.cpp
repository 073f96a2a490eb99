// A transformer block over int8 weights: RMS norm, dequantising projection, rotary encoding and causal multi-head attention.
// RUN: %check %s --launches 2
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <limits>
#include <span>
#include <vector>

static unsigned mix(unsigned x) {
  x = (x + 3459u) * 0x6d2b79f3u;
  x = (x ^ (x >> 15)) * 0x3a8f05c5u;
  return x ^ (x >> 13);
}
static float unit(unsigned x) { return (float)(mix(x) % 4093u + 1u) / 4096.0f; }

template <class T>
static void report(const char *label, const T *v, std::size_t n) {
  double lane[7] = {};
  for (std::size_t i = 0; i < n; ++i)
    lane[i % 7] += double(i % 61 + 20) * v[i];
  std::printf("%s", label);
  for (double s : lane)
    std::printf(" %.3e", s);
  std::printf(" %.3e %.3e %.3e\n", double(v[0]), double(v[n / 3]),
              double(v[n - 1]));
}

template <int Heads, int HeadDim>
struct Block {
  static constexpr int dim = Heads * HeadDim, max_tokens = 41;
  std::vector<std::int8_t> weight = std::vector<std::int8_t>(3 * dim * dim);
  float scale[3 * dim];

  Block() {
    for (unsigned i = 0; i < weight.size(); ++i)
      weight[i] = std::int8_t(int(mix(i) % 200) - 72);
    for (int r = 0; r < 3 * dim; ++r)
      scale[r] = (0.5f + unit(r + 7000)) / (30.0f * dim);
  }

  void forward(std::span<float> x) const {
    const int tokens = int(x.size()) / dim;
    std::vector<float> qkv(tokens * 3 * dim);
    [[tornado::parallel]]
    for (int t = 0; t < tokens; ++t) {
      const std::span<const float> row = x.subspan(t * dim, dim);
      float squares = 0;
      for (float v : row)
        squares += v * v;
      const float gain = 1 / std::sqrt(squares / dim + 1e-5f);
      [[tornado::parallel]]
      for (int r = 0; r < 3 * dim; ++r) {
        float acc = 0;
        for (int c = 0; c < dim; ++c)
          acc += weight[r * dim + c] * row[c];
        qkv[t * 3 * dim + r] = acc * gain * scale[r];
      }
    }
    [[tornado::parallel]]
    for (int t = 0; t < tokens; ++t) [[tornado::parallel]]
      for (int r = 0; r < 2 * dim; r += 2) {
        const float angle = t * std::pow(100.0f, -float(r % HeadDim) / HeadDim);
        float &a = qkv[t * 3 * dim + r], &b = qkv[t * 3 * dim + r + 1];
        const float rotated = a * std::cos(angle) - b * std::sin(angle);
        b = a * std::sin(angle) + b * std::cos(angle);
        a = rotated;
      }
    auto part = [&](int which, int t, int h) {
      return qkv.data() + (t * 3 + which) * dim + h * HeadDim;
    };
    [[tornado::parallel]]
    for (int h = 0; h < Heads; ++h) [[tornado::parallel]]
      for (int t = 0; t < tokens; ++t) {
        float score[max_tokens], top = std::numeric_limits<float>::lowest(),
                                 total = 0;
        for (int s = 0; s <= t; ++s) {
          score[s] = 0;
          for (int d = 0; d < HeadDim; ++d)
            score[s] += part(0, t, h)[d] * part(1, s, h)[d];
          top = std::max(top, score[s]);
        }
        std::transform(score, score + t + 1, score,
                       [top](float v) { return std::exp(v - top); });
        std::for_each(score, score + t + 1, [&total](float v) { total += v; });
        [[tornado::parallel]]
        for (int d = 0; d < HeadDim; ++d) {
          float mixed = 0;
          for (int s = 0; s <= t; ++s)
            mixed += score[s] * part(2, s, h)[d];
          x[t * dim + h * HeadDim + d] += mixed / total;
        }
      }
  }
};

int main() {
  std::vector<float> x(41 * 30);
  for (unsigned i = 0; i < x.size(); ++i)
    x[i] = 0.2f + 2 * unit(i + 20000);
  Block<3, 10>().forward(x);
  report("layer1", x.data(), x.size());
  Block<5, 6>().forward(std::span(x).first(37 * 30));
  report("layer2", x.data(), x.size());
  report("last_token", &x[36 * 30], 30);
}
