// The only file of the example that needs tornado-cc. Its two loop nests differ
// in nothing but the attributes.

#include "Blur.h"

#include <algorithm>
#include <cmath>

namespace examples {

/// A pixel's colour counts as much as the pixel is opaque. Beyond an edge, the
/// picture repeats its last pixel.
static std::uint8_t blurPixel(const Picture &in, Component component,
                              const Filter &filter, int x, int y) {
  const Channel &values = in.channels[component], &alpha = in.channels[Alpha];
  const int side = 2 * filter.radius + 1;
  float sum = 0, opacity = 0;
  for (int u = 0; u < side; ++u)
    for (int v = 0; v < side; ++v) {
      const int row = std::clamp(y + u - filter.radius, 0, in.height - 1);
      const int column = std::clamp(x + v - filter.radius, 0, in.width - 1);
      const int at = row * in.width + column;
      const float weight = filter.weights[u * side + v] * alpha[at];
      sum += weight * values[at];
      opacity += weight;
    }
  const float level =
      component == Alpha || opacity == 0 ? opacity : sum / opacity;
  return static_cast<std::uint8_t>(std::min(level + 0.5f, 255.0f));
}

static void blurChannel(Channel &out, const Picture &in, Component component,
                        const Filter &filter) {
  [[tornado::parallel]] for (int y = 0; y < in.height; ++y)
      [[tornado::parallel]]
    for (int x = 0; x < in.width; ++x)
      out[y * in.width + x] = blurPixel(in, component, filter, x, y);
}

static void blurChannelSequentially(Channel &out, const Picture &in,
                                    Component component, const Filter &filter) {
  for (int y = 0; y < in.height; ++y)
    for (int x = 0; x < in.width; ++x)
      out[y * in.width + x] = blurPixel(in, component, filter, x, y);
}

void blurInParallel(Picture &out, const Picture &in, const Filter &filter) {
  for (const Component component : in.components())
    blurChannel(out.channels[component], in, component, filter);
}

void blurSequentially(Picture &out, const Picture &in, const Filter &filter) {
  for (const Component component : in.components())
    blurChannelSequentially(out.channels[component], in, component, filter);
}

tornado::ImmutableTaskGraph blurGraph(Picture &out, const Picture &in,
                                      const Filter &filter) {
  using enum tornado::DataTransferMode;
  constexpr const char *names[] = {"red", "green", "blue", "alpha"};
  tornado::TaskGraph graph("blur");
  graph.transferToDevice(FirstExecution, filter.weights);
  for (const Channel &channel : in.channels)
    graph.transferToDevice(EveryExecution, channel);
  for (const Component component : in.components())
    graph
        .task(names[component], blurChannel, out.channels[component], in,
              component, filter)
        .transferToHost(EveryExecution, out.channels[component]);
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
