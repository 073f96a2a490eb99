// Each launches on the default stream, and takes arrays from cudaMalloc.

#ifndef TORNADO_BENCHMARKS_PEERS_CUDAKERNELS_H
#define TORNADO_BENCHMARKS_PEERS_CUDAKERNELS_H

namespace tornado::bench {

void launchTriad(float *a, const float *b, const float *c, float s, int n);

} // namespace tornado::bench

#endif // TORNADO_BENCHMARKS_PEERS_CUDAKERNELS_H
