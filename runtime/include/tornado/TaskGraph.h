#ifndef TORNADO_TASKGRAPH_H
#define TORNADO_TASKGRAPH_H

#include "tornado/Capture.h"
#include "tornado/Error.h"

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
  template <typename Callable, typename... Arguments>
  TaskGraph &task(const std::string &id, Callable &&callable,
                  Arguments &&...arguments) {
    return addTask(id, detail::makeTask(std::forward<Callable>(callable),
                                        std::forward<Arguments>(arguments)...));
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

  TaskGraph &addTask(const std::string &id, detail::Task task);
  TaskGraph &addUploads(DataTransferMode mode, Named buffers);
  TaskGraph &addDownloads(DataTransferMode mode, Named buffers);
  TaskGraph &addResidents(Named buffers);

  std::unique_ptr<detail::Graph> graph;
};

} // namespace TORNADO_ABI_NAMESPACE
} // namespace tornado
#pragma GCC visibility pop

#endif // TORNADO_TASKGRAPH_H
