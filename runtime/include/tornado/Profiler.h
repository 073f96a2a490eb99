#ifndef TORNADO_PROFILER_H
#define TORNADO_PROFILER_H

#include "tornado/Version.h"

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>

#pragma GCC visibility push(default)
namespace tornado {
inline namespace TORNADO_ABI_NAMESPACE {

/// `Console` also prints each execution's profile to stderr.
enum class ProfilerMode : std::uint8_t { Silent, Console };

namespace detail {
struct ExecutionProfile;
} // namespace detail

/// The figures of one execution. All are zero if the profiler was off. Times on
/// a device are sums, so with overlap they can exceed the total.
class ProfilerResult {
public:
  ProfilerResult();
  explicit ProfilerResult(std::shared_ptr<const detail::ExecutionProfile> data)
      : data(std::move(data)) {}

  /// These three are by the host's clock.
  std::chrono::nanoseconds getTotalTime() const;
  std::chrono::nanoseconds getCompileTime() const;
  std::chrono::nanoseconds getKernelDispatchTime() const;

  std::chrono::nanoseconds getDeviceKernelTime() const;
  std::chrono::nanoseconds getDeviceWriteTime() const;
  std::chrono::nanoseconds getDeviceReadTime() const;
  std::chrono::nanoseconds getDataTransfersTime() const {
    return getDeviceWriteTime() + getDeviceReadTime();
  }

  std::uint64_t getTotalBytesCopyIn() const;
  std::uint64_t getTotalBytesCopyOut() const;

  /// JSON, with the same figures for each task.
  std::string getProfileLog() const;

private:
  std::shared_ptr<const detail::ExecutionProfile> data;
};

/// While one exists, it sums the device time of the launches that its thread
/// makes outside plans, from each loop's first kernel to its last. Each launch
/// then waits.
class KernelTimer {
public:
  KernelTimer();
  ~KernelTimer();
  KernelTimer(const KernelTimer &) = delete;
  KernelTimer &operator=(const KernelTimer &) = delete;

  std::chrono::nanoseconds elapsed{};
};

} // namespace TORNADO_ABI_NAMESPACE
} // namespace tornado
#pragma GCC visibility pop

#endif // TORNADO_PROFILER_H
