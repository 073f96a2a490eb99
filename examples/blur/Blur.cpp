// The only file of the example that needs tornado-cc. Its two loop nests differ
// in nothing but the attributes.

#include "Blur.h"

#include <algorithm>
#include <cmath>

namespace examples {

/// Beyond an edge, the picture repeats its last pixel.
static std::uint8_t blurPixel(const Channel &in, int width, int height,
                              const Filter &filter, int x, int y) {
  const int side = 2 * filter.radius + 1;
  float sum = 0;
  for (int u = 0; u < side; ++u)
    for (int v = 0; v < side; ++v) {
      const int row = std::clamp(y + u - filter.radius, 0, height - 1);
      const int column = std::clamp(x + v - filter.radius, 0, width - 1);
      sum += filter.weights[u * side + v] *
             static_cast<float>(in[row * width + column]);
    }
  return static_cast<std::uint8_t>(std::min(sum + 0.5f, 255.0f));
}

static void blurChannel(Channel &out, const Channel &in, int width, int height,
                        const Filter &filter) {
  [[tornado::parallel]] for (int y = 0; y < height; ++y) [[tornado::parallel]]
    for (int x = 0; x < width; ++x)
      out[y * width + x] = blurPixel(in, width, height, filter, x, y);
}

static void blurChannelSequentially(Channel &out, const Channel &in, int width,
                                    int height, const Filter &filter) {
  for (int y = 0; y < height; ++y)
    for (int x = 0; x < width; ++x)
      out[y * width + x] = blurPixel(in, width, height, filter, x, y);
}

void blurInParallel(Picture &out, const Picture &in, const Filter &filter) {
  for (const Component color : colors)
    blurChannel(out.channels[color], in.channels[color], in.width, in.height,
                filter);
}

void blurSequentially(Picture &out, const Picture &in, const Filter &filter) {
  for (const Component color : colors)
    blurChannelSequentially(out.channels[color], in.channels[color], in.width,
                            in.height, filter);
}

tornado::ImmutableTaskGraph blurGraph(Picture &out, const Picture &in,
                                      const Filter &filter) {
  using enum tornado::DataTransferMode;
  constexpr const char *names[] = {"red", "green", "blue"};
  tornado::TaskGraph graph("blur");
  graph.transferToDevice(FirstExecution, filter.weights);
  for (const Component color : colors)
    graph.transferToDevice(EveryExecution, in.channels[color])
        .task(names[color], blurChannel, out.channels[color],
              in.channels[color], in.width, in.height, filter)
        .transferToHost(EveryExecution, out.channels[color]);
  return graph.snapshot();
}

Filter gaussian(int radius) {
  Filter filter{radius, {}};
  const float sigma = static_cast<float>(radius) / 2;
  float total = 0;
  for (int y = -radius; y <= radius; ++y)
    for (int x = -radius; x <= radius; ++x) {
      const auto squaredDistance = static_cast<float>(x * x + y * y);
      filter.weights.push_back(
          std::exp(-squaredDistance / (2 * sigma * sigma)));
      total += filter.weights.back();
    }
  for (float &weight : filter.weights)
    weight /= total;
  return filter;
}

} // namespace examples
