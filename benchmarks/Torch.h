#ifndef TORNADO_BENCHMARKS_TORCH_H
#define TORNADO_BENCHMARKS_TORCH_H

#include "Contender.h"

#include <optional>

namespace tornado::bench {

/// The median that Peers/softmax.py measures in a process of its own. Empty,
/// after a warning, if that fails.
std::optional<Milliseconds> timeTorchSoftmax(const Target &target, int rows,
                                             int cols);

} // namespace tornado::bench

#endif // TORNADO_BENCHMARKS_TORCH_H
