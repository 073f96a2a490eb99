#ifndef TORNADO_TASKGRAPH_H
#define TORNADO_TASKGRAPH_H

#include "tornado/Capture.h"
#include "tornado/Error.h"
#include "tornado/KernelContext.h"
#include "tornado/Native.h"

#include <initializer_list>
#include <string>

#pragma GCC visibility push(default)
namespace tornado {
inline namespace TORNADO_ABI_NAMESPACE {

enum class DataTransferMode : std::uint8_t {
  FirstExecution,
  EveryExecution,
  /// Only to the host: when ExecutionResult::transferToHost asks.
  UnderDemand,
};

namespace detail {
struct Graph;

enum class TaskKind : std::uint8_t { Plain, ThreadLevel, Native, Prebuilt };

template <typename... Arguments>
inline constexpr bool startsWithContext = false;
template <typename First, typename... Rest>
inline constexpr bool startsWithContext<First, Rest...> =
    std::is_same_v<std::decay_t<First>, KernelContext>;

/// An argument of a prebuilt kernel: a buffer, or else a scalar's bytes.
struct PrebuiltArgument {
  NamedBuffer buffer;
  Intent intent;
  std::string scalar;
  bool isFloat = false;
};

template <typename Array, Intent How>
PrebuiltArgument forPrebuilt(const Declared<Array, How> &declared) {
  return {nameBuffer(declared.array), How, {}};
}

template <typename Scalar>
PrebuiltArgument forPrebuilt(const Scalar &value) {
  static_assert(std::is_arithmetic_v<Scalar> && sizeof value <= 8,
                "a prebuilt kernel takes numbers, and buffers in reads, writes "
                "or updates");
  return {{},
          Intent::Reads,
          {reinterpret_cast<const char *>(&value), sizeof value},
          std::is_floating_point_v<Scalar>};
}

} // namespace detail

/// A graph as it was at one moment.
class ImmutableTaskGraph {
  friend class ExecutionPlan;
  friend class TaskGraph;
  explicit ImmutableTaskGraph(std::shared_ptr<const detail::Graph> graph)
      : graph(std::move(graph)) {}
  std::shared_ptr<const detail::Graph> graph;

public:
  // Never moved from, so never empty.
  ImmutableTaskGraph(const ImmutableTaskGraph &) = default;
  ImmutableTaskGraph &operator=(const ImmutableTaskGraph &) = default;
};

/// Tasks in order, and when their buffers move. A buffer is a contiguous range
/// of trivially copyable elements; std::span wraps a raw pointer. Memory that
/// is not named moves as it does for a bare loop.
class TaskGraph {
public:
  explicit TaskGraph(const std::string &name);
  TaskGraph(const TaskGraph &other);
  TaskGraph &operator=(const TaskGraph &other);
  ~TaskGraph();

  /// Lvalue containers and class objects, a callable too, are held by
  /// reference, and must last as long as plans run. Scalars and temporaries are
  /// copied, unless wrapped in std::ref or passed for a non-const reference.
  /// If the first argument is a KernelContext, the task is thread-level.
  template <typename Callable, typename... Arguments>
  TaskGraph &task(const std::string &id, Callable &&callable,
                  Arguments &&...arguments) {
    constexpr bool isThreadLevel = detail::startsWithContext<Arguments...>;
    if constexpr (isThreadLevel)
      static_assert(
          std::is_void_v<
              std::invoke_result_t<Callable &, detail::Held<Arguments> &...>>,
          "a thread-level task returns nothing");
    return addTask(id,
                   detail::makeTask(std::forward<Callable>(callable),
                                    std::forward<Arguments>(arguments)...),
                   isThreadLevel ? detail::TaskKind::ThreadLevel
                                 : detail::TaskKind::Plain);
  }

  /// A call of withDeviceData, with a copy of the callable. The libraries that
  /// it calls must reach the plan's named buffers only through their
  /// DeviceArrays.
  template <typename Callable, typename... Arrays, detail::Intent... How>
  TaskGraph &nativeTask(const std::string &id, Callable callable,
                        detail::Declared<Arrays, How>... buffers) {
    return addTask(id,
                   detail::makeTask(
                       [callable = std::move(callable), buffers...]() mutable {
                         withDeviceData(callable, buffers...);
                       }),
                   detail::TaskKind::Native);
  }

  /// Runs a kernel on the task's grid. The file is read now, and is PTX if its
  /// name ends in .ptx, and otherwise OpenCL C. Each argument is a number, or a
  /// buffer in `reads`, `writes` or `updates`, for which the kernel has a
  /// pointer.
  template <typename... Arguments>
  TaskGraph &prebuiltTask(const std::string &id, const std::string &entry,
                          const std::string &file,
                          const Arguments &...arguments) {
    return addPrebuilt(id, entry, file, {detail::forPrebuilt(arguments)...});
  }

  template <typename... Buffers>
  TaskGraph &transferToDevice(DataTransferMode mode, Buffers &&...buffers) {
    return addUploads(mode,
                      {detail::nameBuffer(std::forward<Buffers>(buffers))...});
  }

  template <typename... Buffers>
  TaskGraph &transferToHost(DataTransferMode mode, Buffers &&...buffers) {
    detail::checkWritable<Buffers...>();
    return addDownloads(
        mode, {detail::nameBuffer(std::forward<Buffers>(buffers))...});
  }

  /// The buffers stay on the device, for later graphs and executions.
  template <typename... Buffers>
  TaskGraph &persistOnDevice(Buffers &&...buffers) {
    return addResidents(
        {detail::nameBuffer(std::forward<Buffers>(buffers))...});
  }

  /// The buffers are taken as the device has them, and stay there.
  template <typename... Buffers>
  TaskGraph &consumeFromDevice(Buffers &&...buffers) {
    return persistOnDevice(std::forward<Buffers>(buffers)...);
  }

  ImmutableTaskGraph snapshot() const;

private:
  using Named = std::initializer_list<detail::NamedBuffer>;

  TaskGraph &addTask(const std::string &id, detail::Task task,
                     detail::TaskKind kind);
  TaskGraph &addPrebuilt(const std::string &id, const std::string &entry,
                         const std::string &file,
                         std::vector<detail::PrebuiltArgument> arguments);
  TaskGraph &addUploads(DataTransferMode mode, Named buffers);
  TaskGraph &addDownloads(DataTransferMode mode, Named buffers);
  TaskGraph &addResidents(Named buffers);

  std::unique_ptr<detail::Graph> graph;
};

} // namespace TORNADO_ABI_NAMESPACE
} // namespace tornado
#pragma GCC visibility pop

#endif // TORNADO_TASKGRAPH_H
