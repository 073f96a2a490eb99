// Nothing here says where the data lives: it goes to the device at the first
// step, stays there, and comes back when `diffuse` returns.

#include "Heat.h"

namespace examples {

void advance(const std::vector<float> &now, std::vector<float> &next, int rows,
             int columns) {
  [[tornado::parallel]] for (int y = 1; y < rows - 1; ++y) {
    [[tornado::parallel]] for (int x = 1; x < columns - 1; ++x) {
      const int at = y * columns + x;
      const float around =
          now[at - columns] + now[at + columns] + now[at - 1] + now[at + 1];
      next[at] = now[at] + diffusivity * (around - 4 * now[at]);
    }
  }
}

void diffuse(std::vector<float> &now, std::vector<float> &next, int size,
             int steps) {
  for (int step = 0; step < steps; ++step) {
    advance(now, next, size, size);
    now.swap(next);
  }
}

} // namespace examples
