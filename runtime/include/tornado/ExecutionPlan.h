#ifndef TORNADO_EXECUTIONPLAN_H
#define TORNADO_EXECUTIONPLAN_H

#include "tornado/Device.h"
#include "tornado/Grid.h"
#include "tornado/Profiler.h"
#include "tornado/TaskGraph.h"

#include <string_view>

#pragma GCC visibility push(default)
namespace tornado {
inline namespace TORNADO_ABI_NAMESPACE {

/// A number of bytes, or text such as "512MB", "1.5 gb" or "2GiB". A kB is 1000
/// bytes and a KiB is 1024.
class ByteSize {
public:
  template <typename Count,
            std::enable_if_t<std::is_integral_v<Count>, int> = 0>
  ByteSize(Count count) : text(std::to_string(count)) {}
  ByteSize(const char *text) : text(text ? text : "") {}
  ByteSize(std::string_view text) : text(text) {}
  ByteSize(std::string text) : text(std::move(text)) {}

  /// Throws Error unless it is a size of at least one byte.
  std::uint64_t bytes() const;

private:
  std::string text;
};

namespace detail {
class Plan;
} // namespace detail

class ExecutionResult {
public:
  /// One that no execution gave.
  ExecutionResult() = default;

  /// Always true for what `execute` returns.
  bool isReady() const { return isFromExecution; }

  /// Copies the plan's current contents of buffers, or of parts of them, to the
  /// host. The plan must still exist.
  template <typename... Buffers>
  const ExecutionResult &transferToHost(Buffers &&...buffers) const {
    detail::checkWritable<Buffers...>();
    fetch({detail::bytesOf(buffers)...});
    return *this;
  }

  ProfilerResult getProfilerResult() const { return profile; }

private:
  friend class ExecutionPlan;
  void fetch(std::initializer_list<detail::Bytes> buffers) const;

  std::weak_ptr<detail::Plan> plan;
  ProfilerResult profile;
  bool isFromExecution = false;
};

/// Runs graphs in order, and owns the device memory that they share. Calls from
/// several threads take turns. Misuse throws Error, and changes nothing.
class ExecutionPlan {
public:
  template <typename... Graphs>
  explicit ExecutionPlan(const ImmutableTaskGraph &first, const Graphs &...rest)
      : ExecutionPlan(std::vector<ImmutableTaskGraph>{first, rest...}) {}
  explicit ExecutionPlan(const std::vector<ImmutableTaskGraph> &graphs);
  ExecutionPlan(ExecutionPlan &&) noexcept = default;
  ExecutionPlan &operator=(ExecutionPlan &&) noexcept = default;

  /// Returns when the results are on the host.
  ExecutionResult execute();

  /// Builds the kernels that the tasks can reach, now, and runs nothing.
  ExecutionPlan &withPreCompilation();
  /// Each executes the plan now.
  ExecutionPlan &withWarmUpIterations(std::int64_t count);
  ExecutionPlan &withWarmUpTime(std::chrono::duration<double> time);
  ExecutionPlan &withGraph(std::int64_t index);
  ExecutionPlan &withAllGraphs();

  static Device getDevice(int backend, int index);
  static Device getDevice(Backend backend, int index) {
    return getDevice(static_cast<int>(backend), index);
  }
  ExecutionPlan &withDevice(Device device);
  /// `name` is "graph" or "graph.task".
  ExecutionPlan &withDevice(const std::string &name, Device device);
  ExecutionPlan &withConcurrentDevices();
  ExecutionPlan &withoutConcurrentDevices();
  /// Gives each device two executions, and keeps the one whose second was the
  /// fastest.
  ExecutionPlan &withDynamicReconfiguration();

  ExecutionPlan &withGridScheduler(const GridScheduler &scheduler);
  ExecutionPlan &withDefaultScheduler();

  /// `size` is the most bytes of any one split array.
  ExecutionPlan &withBatch(const ByteSize &size);
  /// For the program's data on each device.
  ExecutionPlan &withMemoryLimit(const ByteSize &size);
  ExecutionPlan &withoutMemoryLimit();
  std::uint64_t getCurrentDeviceMemoryUsage() const;
  /// Discards what the devices hold, with the plan's streams and CUDA graphs.
  /// The next execution is like the first.
  ExecutionPlan &freeDeviceMemory();
  /// Likewise, and forgets the timed trials of devices.
  ExecutionPlan &resetDevice();

  ExecutionPlan &withCUDAGraph();
  ExecutionPlan &withIntraPlanConcurrency();
  ExecutionPlan &withStagedTransfers();

  ExecutionPlan &withProfiler(ProfilerMode mode);
  ExecutionPlan &withoutProfiler();
  ExecutionPlan &withThreadInfo();
  ExecutionPlan &withPrintKernel();
  /// The calls that made the plan what it is, one on a line.
  std::string getTraceExecutionPlan() const;

private:
  template <typename Change>
  ExecutionPlan &change(const std::string &call, Change apply);

  std::shared_ptr<detail::Plan> plan;
};

} // namespace TORNADO_ABI_NAMESPACE
} // namespace tornado
#pragma GCC visibility pop

#endif // TORNADO_EXECUTIONPLAN_H
