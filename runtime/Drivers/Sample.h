#ifndef TORNADO_RUNTIME_DRIVERS_SAMPLE_H
#define TORNADO_RUNTIME_DRIVERS_SAMPLE_H

#include "Drivers/DeviceDriver.h"

namespace tornado {

/// One piece of work.
struct Sample {
  enum class Kind : std::uint8_t { Build, Kernel, Upload, Download, Copy };

  Kind kind;
  std::string task;
  std::string name;
  const DeviceInfo *device = nullptr;
  /// Null for a build, which runs on the host.
  const Queue *queue = nullptr;
  std::uint64_t bytes = 0;
  /// The host's part: the whole of a build, or the call that queues the work.
  Timing::Span onHost = {};
  std::unique_ptr<Timing> timing = nullptr;
};

} // namespace tornado

#endif // TORNADO_RUNTIME_DRIVERS_SAMPLE_H
