#ifndef TORNADO_EXAMPLES_HEAT_HEAT_H
#define TORNADO_EXAMPLES_HEAT_HEAT_H

#include <vector>

namespace examples {

/// The share of their difference that flows between two neighbouring cells in
/// one step. Above 0.25 the scheme is unstable.
inline constexpr float diffusivity = 0.2f;

/// One step for all but the edges of a grid, which is stored row by row.
void advance(const std::vector<float> &now, std::vector<float> &next, int rows,
             int columns);

/// Advances the temperatures of a square plate, `size` cells a side and stored
/// row by row, whose edges keep theirs. The result is in `now`. `next` is
/// working space, and must start with the same size and edges.
void diffuse(std::vector<float> &now, std::vector<float> &next, int size,
             int steps);

} // namespace examples

#endif // TORNADO_EXAMPLES_HEAT_HEAT_H
