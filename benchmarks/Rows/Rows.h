// Each row makes its data, checks the results, and returns the times.

#ifndef TORNADO_BENCHMARKS_ROWS_ROWS_H
#define TORNADO_BENCHMARKS_ROWS_ROWS_H

#include "HostLoops.h"
#include "Trial.h"

namespace tornado::bench {

enum class Spelling {
  Original,
  /// The one in respellings.h, with the original for its peer.
  Respelled,
  /// Likewise, for sgemmTransposed.
  Transposed,
};

/// The second argument of Trial::measureLoop.
inline LoopRuns onlyIf(Spelling spelling, const LoopRuns &respelled) {
  return spelling == Spelling::Original ? nullptr : respelled;
}

Timing triad(Trial &trial);
Timing dot(Trial &trial);
Timing histogram(Trial &trial, Spelling spelling);
Timing blackScholes(Trial &trial);
Timing cgUpdate(Trial &trial);
Timing scan(Trial &trial);

Timing transpose(Trial &trial, Spelling spelling);
Timing jacobi(Trial &trial, Spelling spelling);
Timing blur(Trial &trial);
Timing softmax(Trial &trial, Spelling spelling);

Timing gemv(Trial &trial, Spelling spelling);
/// `onGpu` and `onCpu` are the side of each matrix.
Timing sgemm(Trial &trial, int onGpu, int onCpu, Spelling spelling);
Timing spmv(Trial &trial);
Timing nbody(Trial &trial);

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
