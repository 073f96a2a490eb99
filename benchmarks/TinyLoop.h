// An annotated loop so short that its time is that of its launch.

#ifndef TORNADO_BENCHMARKS_TINYLOOP_H
#define TORNADO_BENCHMARKS_TINYLOOP_H

#include "Contender.h"

namespace tornado::bench {

/// Taken with the device idle and the data still on it.
struct Checkpoint {
  /// The wall-clock time of all launches so far.
  Milliseconds elapsed{};
  std::int64_t residentBytes = 0;
};

struct Checkpoints {
  Checkpoint early, last;
};

/// Does what Contender::launch describes, with a checkpoint after `early`
/// launches and one at the end.
Checkpoints launchTinyLoops(Words &totals, int launches, int early);

} // namespace tornado::bench

#endif // TORNADO_BENCHMARKS_TINYLOOP_H
