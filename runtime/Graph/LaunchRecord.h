#ifndef TORNADO_RUNTIME_GRAPH_LAUNCHRECORD_H
#define TORNADO_RUNTIME_GRAPH_LAUNCHRECORD_H

#include "Bytecode/Bytecode.h"
#include "Footprint/Footprint.h"

namespace tornado {

/// The host memory that a launch uses. The lists are coalesced.
struct MemoryUse {
  /// What is touched through each root.
  std::vector<Range> roots;
  /// Likewise for each pointer found in data, sorted by pointer.
  std::vector<std::pair<std::uint64_t, Range>> rows;
  /// Must be current on the device before the kernel runs.
  std::vector<Range> inputs;
  /// Every byte is written.
  std::vector<Range> overwritten;
  /// Some bytes may be written.
  std::vector<Range> modified;

  MemoryUse(const LoopCall &call, const Footprint &footprint);
};

/// One execution of a loop, ready to be compiled to bytecode.
struct LaunchRecord {
  const LoopCall &call;
  MemoryUse memory;
  const Kernel *kernel = nullptr;
  Geometry geometry = {};
  std::uint64_t chunk = 0;
  /// Null unless the loop has reductions.
  const Kernel *finishKernel = nullptr;
  Geometry finishGeometry = {};
  abi::U64 *results = nullptr;
  abi::U32 logWords = 0;
};

/// Allocates, uploads, launches, and brings the results to the host.
Program compileToBytecode(const LaunchRecord &record, const DeviceInfo &device);

} // namespace tornado

#endif // TORNADO_RUNTIME_GRAPH_LAUNCHRECORD_H
