// The only file of the example that needs tornado-cc. Nothing here says where
// the data lives: it goes to the device at the first step, stays there, and
// comes back when the function returns.

#include "Heat.h"

namespace examples {

void diffuse(std::vector<float> &now, std::vector<float> &next, int size,
             int steps) {
  for (int step = 0; step < steps; ++step) {
    [[tornado::parallel]] for (int y = 1; y < size - 1; ++y) {
      [[tornado::parallel]] for (int x = 1; x < size - 1; ++x) {
        const int at = y * size + x;
        const float around =
            now[at - size] + now[at + size] + now[at - 1] + now[at + 1];
        next[at] = now[at] + diffusivity * (around - 4 * now[at]);
      }
    }
    now.swap(next);
  }
}

} // namespace examples
