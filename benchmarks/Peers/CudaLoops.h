#ifndef TORNADO_BENCHMARKS_PEERS_CUDALOOPS_H
#define TORNADO_BENCHMARKS_PEERS_CUDALOOPS_H

#include "LoopTable.h"

namespace tornado::bench {

/// They run on the current device, and take arrays from cudaMalloc.
LoopTable makeCudaLoops();

} // namespace tornado::bench

#endif // TORNADO_BENCHMARKS_PEERS_CUDALOOPS_H
