// Functions that tornado-cc does not build. Calling one first brings back all
// data but a DataRegion's.

#ifndef TORNADO_BENCHMARKS_OPAQUE_H
#define TORNADO_BENCHMARKS_OPAQUE_H

#include <cstdint>

namespace tornado::bench {

/// Does nothing.
void handToUnknownCode(void *data);

float squareInUnknownCode(float value);

/// The process's resident set. Throws if the system does not tell.
std::int64_t residentBytes();

} // namespace tornado::bench

#endif // TORNADO_BENCHMARKS_OPAQUE_H
