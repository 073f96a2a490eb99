#include "Profile/Profile.h"
#include "tornado/Profiler.h"

namespace tornado {

using std::chrono::nanoseconds;

ProfilerResult::ProfilerResult() {
  static const auto *const none = new detail::ExecutionProfile{.log = "{}"};
  data = {std::shared_ptr<void>(), none};
}

nanoseconds ProfilerResult::getTotalTime() const { return data->totalTime; }
nanoseconds ProfilerResult::getCompileTime() const {
  return data->figures.compile;
}
nanoseconds ProfilerResult::getKernelDispatchTime() const {
  return data->figures.dispatch;
}
nanoseconds ProfilerResult::getDeviceKernelTime() const {
  return data->figures.kernel;
}
nanoseconds ProfilerResult::getDeviceWriteTime() const {
  return data->figures.write;
}
nanoseconds ProfilerResult::getDeviceReadTime() const {
  return data->figures.read;
}
std::uint64_t ProfilerResult::getTotalBytesCopyIn() const {
  return data->figures.bytesIn;
}
std::uint64_t ProfilerResult::getTotalBytesCopyOut() const {
  return data->figures.bytesOut;
}
std::string ProfilerResult::getProfileLog() const { return data->log; }

} // namespace tornado
