// Each row makes its data, checks the results, and returns the times.

#ifndef TORNADO_BENCHMARKS_ROWS_ROWS_H
#define TORNADO_BENCHMARKS_ROWS_ROWS_H

#include "HostLoops.h"
#include "Trial.h"

namespace tornado::bench {

Timing triad(Trial &trial);
Timing dot(Trial &trial);

Timing heat(Trial &trial);

/// The times of these two are for 1000 launches.
Timing launch(Trial &trial);
Timing flatness(Trial &trial);

Timing upload(Trial &trial);
Timing download(Trial &trial);

Timing planGraph(Trial &trial);
/// `rounds` sets how much arithmetic each element gets.
Timing planStreams(Trial &trial, int rounds);
Timing planStaged(Trial &trial);
Timing planBatch(Trial &trial);

Timing host(Trial &trial, HostLoop loop);

} // namespace tornado::bench

#endif // TORNADO_BENCHMARKS_ROWS_ROWS_H
