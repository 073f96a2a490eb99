// The plate's first temperatures, and the picture of its last.

#ifndef TORNADO_EXAMPLES_HEAT_PLATE_H
#define TORNADO_EXAMPLES_HEAT_PLATE_H

#include "common/Picture.h"

namespace examples {

/// A hot spiral on a cold square, `size` cells a side.
std::vector<float> makePlate(int size);

/// From black for the coldest cell, through purple and orange, to pale yellow
/// for the hottest.
Picture paintPlate(const std::vector<float> &plate, int size);

} // namespace examples

#endif // TORNADO_EXAMPLES_HEAT_PLATE_H
