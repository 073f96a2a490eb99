#ifndef TORNADO_RUNTIME_LAUNCH_DEVICESURVEYOR_H
#define TORNADO_RUNTIME_LAUNCH_DEVICESURVEYOR_H

#include "Launch/Scheduler.h"

namespace tornado {

/// For a bare loop. Whatever goes wrong on the device leaves the work to the
/// host. No device may be locked.
class DeviceSurveyor final : public Surveyor {
public:
  DeviceSurveyor(const LoopCall &call, const abi::U64 *values,
                 const LaunchContext &context, bool isInPlace)
      : call(call), values(values), context(context), isInPlace(isInPlace) {}

  /// Whether the device can run the survey, and the loop is worth it.
  bool isUseful() const;

  std::optional<Extents> findExtents(const std::vector<Range> &safe,
                                     bool doubts) override;
  bool checkOwnership(const Footprint &footprint, const OwnerTable &table,
                      bool doubts) override;

private:
  const LoopCall &call;
  const abi::U64 *values;
  const LaunchContext &context;
  const bool isInPlace;
};

} // namespace tornado

#endif // TORNADO_RUNTIME_LAUNCH_DEVICESURVEYOR_H
