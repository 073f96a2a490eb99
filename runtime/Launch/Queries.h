#ifndef TORNADO_RUNTIME_LAUNCH_QUERIES_H
#define TORNADO_RUNTIME_LAUNCH_QUERIES_H

#include "Footprint/Dependences.h"
#include "Launch/LaunchRecord.h"

namespace tornado {

/// What a loop's formulas may ask about one launch.
struct Queries {
  const LaunchRecord &record;
  const Footprint &footprint;
  Sharing sharing;
  const DeviceInfo &device;

  std::uint64_t operator()(abi::Query query, abi::U32 index) const;
};

} // namespace tornado

#endif // TORNADO_RUNTIME_LAUNCH_QUERIES_H
