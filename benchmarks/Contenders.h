#ifndef TORNADO_BENCHMARKS_CONTENDERS_H
#define TORNADO_BENCHMARKS_CONTENDERS_H

#include "Contender.h"
#include "tornado/Tornado.h"

#include <memory>

namespace tornado::bench {

/// Must precede any use of the runtime or of a peer, since they read their
/// environment variables once.
void prepareEnvironment();

Target describeTarget(Device device);

/// Runs the annotated loops.
std::unique_ptr<Contender> makeOurs(const Target &target);

/// OpenMP for a CPU, else CUDA. Null, after a warning, if it is not available.
std::unique_ptr<Contender> makePeer(const Target &target);

} // namespace tornado::bench

#endif // TORNADO_BENCHMARKS_CONTENDERS_H
