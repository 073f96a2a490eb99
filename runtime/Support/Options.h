#ifndef TORNADO_RUNTIME_SUPPORT_OPTIONS_H
#define TORNADO_RUNTIME_SUPPORT_OPTIONS_H

#include "tornado/Device.h"
#include "tornado/Profiler.h"

#include <functional>
#include <optional>

namespace tornado {

enum class FallbackPolicy : std::uint8_t { Warn, Silent, Error };

enum class Offload : std::uint8_t { Auto, Always, Never };

struct DeviceId {
  Backend backend;
  unsigned index;
  bool operator==(const DeviceId &) const = default;
};

/// Reads `backend:device`.
[[gnu::visibility("default")]] std::optional<DeviceId>
parseDeviceId(std::string_view text);

/// The TORNADO_* environment variables, and those of MPI's launchers.
struct [[gnu::visibility("default")]] Options {
  /// The only one that may be loaded.
  std::optional<Backend> backend;
  std::optional<DeviceId> device;
  /// By the name of a graph or a task.
  std::vector<std::pair<std::string, DeviceId>> placements;
  bool concurrentDevices = false;
  std::optional<ProfilerMode> profiler;
  std::string profileFile;
  std::string traceFile;
  /// Where built kernels are kept. Empty if they are not.
  std::string cacheFolder;
  bool namesCache = false;
  FallbackPolicy fallback = FallbackPolicy::Warn;
  /// See offloadMode.
  std::optional<Offload> offload;
  bool printBytecodes = false;
  bool printKernel = false;
  bool threadInfo = false;
  bool summary = false;
  bool tune = false;
  /// For tests: takes the place of the costs, and numbers the legal choices.
  std::optional<unsigned> variant;
  bool verify = false;
  /// How far a floating-point result may be from the host's, relatively.
  std::optional<double> tolerance;
  /// Which of an MPI job's processes on this machine this one is.
  unsigned localRank = 0;

  /// Throws Error on a value that is not valid.
  static Options parse(const std::function<const char *(const char *)> &lookup);

  /// The process's options, read once.
  static const Options &get();
};

const char *backendName(Backend backend);

/// Only ASCII's letters change, whatever the locale.
std::string lowerCase(std::string_view text);

} // namespace tornado

#endif // TORNADO_RUNTIME_SUPPORT_OPTIONS_H
