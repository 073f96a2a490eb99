#ifndef TORNADO_EXAMPLES_BLUR_BLUR_H
#define TORNADO_EXAMPLES_BLUR_BLUR_H

#include "common/Picture.h"
#include "tornado/TaskGraph.h"

namespace examples {

/// A square of weights, row by row, that sum to one.
struct Filter {
  int radius = 0;
  std::vector<float> weights;
};

/// `radius` must be positive.
Filter gaussian(int radius);

/// Each writes the blurred components of `in` to `out`, which must be a copy
/// of it.
void blurInParallel(Picture &out, const Picture &in, const Filter &filter);
void blurSequentially(Picture &out, const Picture &in, const Filter &filter);

/// The same as graph "blur", with a task for each component. It refers to all
/// three arguments.
tornado::ImmutableTaskGraph blurGraph(Picture &out, const Picture &in,
                                      const Filter &filter);

} // namespace examples

#endif // TORNADO_EXAMPLES_BLUR_BLUR_H
