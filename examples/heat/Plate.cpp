#include "Plate.h"

#include <algorithm>
#include <cmath>

namespace examples {

std::vector<float> makePlate(int size) {
  constexpr float cold = 20, hot = 100, arms = 3, twist = 11, reach = 0.85f;
  const float half = static_cast<float>(size - 1) / 2;
  std::vector<float> plate(static_cast<std::size_t>(size) * size, cold);
  for (int y = 0; y < size; ++y)
    for (int x = 0; x < size; ++x) {
      const float dx = x / half - 1, dy = y / half - 1;
      const float radius = std::sqrt(dx * dx + dy * dy);
      // The threshold rises outwards, so each arm tapers to a point.
      if (std::cos(arms * std::atan2(dy, dx) + twist * radius) >=
          radius / reach)
        plate[y * size + x] = hot;
    }
  return plate;
}

/// `level` runs from 0 to 1. The stops follow Matplotlib's "inferno" (CC0).
static std::uint8_t shade(float level, Component color) {
  constexpr std::array<std::array<float, 3>, 9> stops{{{0, 0, 4},
                                                       {33, 12, 74},
                                                       {87, 16, 110},
                                                       {138, 34, 106},
                                                       {188, 55, 84},
                                                       {228, 90, 49},
                                                       {249, 142, 9},
                                                       {249, 203, 53},
                                                       {252, 255, 164}}};
  constexpr int intervals = stops.size() - 1;
  const float position = level * intervals;
  const int below = std::min(static_cast<int>(position), intervals - 1);
  return std::lround(std::lerp(stops[below][color], stops[below + 1][color],
                               position - below));
}

Picture paintPlate(const std::vector<float> &plate, int size) {
  const auto [coldest, hottest] = std::ranges::minmax(plate);
  const float range = hottest > coldest ? hottest - coldest : 1;
  Picture picture(size, size);
  for (std::size_t at = 0; at < plate.size(); ++at)
    for (const Component color : colors)
      picture.channels[color][at] = shade((plate[at] - coldest) / range, color);
  return picture;
}

} // namespace examples
