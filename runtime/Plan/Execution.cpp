#include "Plan/Execution.h"

#include "Abi/Fallback.h"
#include "Drivers/Host/Process.h"
#include "Launch/Attempts.h"
#include "Launch/LoopState.h"
#include "Plan/Reach.h"
#include "Plan/TaskMemory.h"
#include "Support/Offload.h"
#include "Support/Options.h"
#include "Verify/Trial.h"

namespace tornado {

using Move = detail::Graph::Move;
using enum DataTransferMode;

template <typename Action>
void Execution::forEachBuffer(const PlanGraph &graph, Move move,
                              Action action) {
  for (std::size_t index = 0; index < graph.ranges.size(); ++index)
    if (const auto &directive = graph.source->directives[index];
        directive.move == move && !graph.ranges[index].empty())
      action(graph.ranges[index], directive.mode);
}

void Execution::fail(std::exception_ptr cause) {
  if (!failure)
    failure = std::move(cause);
}

/// Fails the execution if the range lacks results that a change of size
/// dropped.
bool Execution::isPresent(Range range) noexcept try {
  memory.checkNotDropped(range);
  return true;
} catch (const Error &) {
  fail(std::current_exception());
  return false;
}

/// No copy may go on while the task's host code runs to its end.
void Execution::lose() {
  isLost = true;
  memory.dispatcher().cancel();
}

void Execution::rethrow() const {
  if (failure)
    std::rethrow_exception(failure);
}

/// All uploads are due from the start. So one that a later graph asks for does
/// not undo an earlier graph's work.
void Execution::run() {
  const residency::ContextScope scope(*this);
  for (PlanGraph &graph : plan.selectedGraphs())
    for (PlanTask &next : graph.tasks)
      if (!failure && !next.isRehearsed)
        rehearse(next);
  if (failure)
    return;
  plan.unnamed = {};
  attempt([&] {
    for (const PlanGraph &graph : plan.selectedGraphs())
      forEachBuffer(graph, Move::ToDevice, [&](Range range, auto mode) {
        if (mode == EveryExecution || !graph.hasRun)
          memory.expectUpload(range, mode == EveryExecution);
      });
  });
  for (PlanGraph &graph : plan.selectedGraphs())
    if (!failure)
      runGraph(graph);
  const HostStateGuard guard;
  attempt([&] {
    plan.locateBuffers(/*isBetweenExecutions=*/false);
    secureUploads();
    memory.endExecution();
  });
}

/// Such a task's callable is only its stub, so it can run once more.
void Execution::rehearse(PlanTask &next) {
  using enum detail::TaskKind;
  if (next.kind == ThreadLevel &&
      std::ranges::none_of(loopsReachedBy(next.body),
                           &abi::Loop::isThreadLevel))
    return fail(std::make_exception_ptr(
        Error(concat("task '", next.name,
                     "': its function has no kernel; build that with "
                     "tornado-cc, without --host-only"))));
  if (next.kind == ThreadLevel || next.kind == Prebuilt) {
    isRehearsal = true;
    runTask(next);
    isRehearsal = false;
  }
  next.isRehearsed = !failure;
}

void Execution::runGraph(PlanGraph &graph) {
  auto forEachDownload = [&](auto action) {
    forEachBuffer(graph, Move::ToHost, [&](Range range, auto mode) {
      if (mode == EveryExecution || (mode == FirstExecution && !graph.hasRun))
        action(range);
    });
  };
  downloads = {};
  forEachDownload([&](Range range) { downloads.add(range); });
  for (PlanTask &next : graph.tasks)
    if (!failure)
      runTask(next);
  if (failure)
    return;
  memory.observer.task = &graph.source->name;
  const HostStateGuard guard;
  attempt([&] {
    plan.locateBuffers(/*isBetweenExecutions=*/false);
    forEachDownload([&](Range range) {
      if (isPresent(range))
        memory.sendToHost(range);
    });
  });
  graph.hasRun = true;
}

void Execution::runTask(PlanTask &next) {
  task = &next;
  memory.observer.task = &task->name;
  // Buffers that take turns come round soon. A growing size never does.
  constexpr std::uint64_t keptRuns = 4;
  task->launches.startRound(keptRuns);
  hold();
  const detail::Task &body = task->body;
  // These reach named buffers only on the device.
  const RangeSet &named = memory.names().all;
  const residency::KeptRanges kept(
      task->kind == detail::TaskKind::Plain
          ? std::vector<Range>()
          : std::vector(named.begin(), named.end()));
  const void *entry = reinterpret_cast<const void *>(body.run);
  if (!residency::prefixOf(entry) && body.isTransparent) {
    entry = body.function;
    for (const detail::Bytes bytes : body.copied)
      touch(rangeOf(bytes), abi::Touch::Read);
  }
  if (!residency::prefixOf(entry))
    residency::flush();
  try {
    const CallbackScope scope(CallbackScope::For::Task);
    tornado_thread.token = entry;
    body.run(body.closure.get());
  } catch (...) {
    if (!std::current_exception())
      throw;
    fail(std::current_exception());
    namesAreStale = true;
  }
  tornado_thread.token = nullptr;
  attempt([&] { memory.endLoans(); });
}

/// What no loop has needed is uploaded now, before the user can change it.
void Execution::secureUploads() {
  DeviceDriver *device = hasFallenBack || isExiting() ? nullptr
                         : lastDevice                 ? lastDevice
                                                      : plan.firstDevice();
  for (const PlanGraph &graph : plan.graphs) {
    if (!graph.hasRun)
      continue;
    memory.observer.task = &graph.source->name;
    forEachBuffer(graph, Move::ToDevice, [&](Range range, auto mode) {
      const bool isSplit = range.size() > plan.settings.batchSize;
      memory.secure(range, isSplit ? nullptr : device, mode == EveryExecution);
    });
  }
}

void Execution::hold() {
  if (std::exchange(namesAreStale, false))
    plan.locateBuffers(/*isBetweenExecutions=*/false);
  if (!std::exchange(holdsSpans, true))
    residency::ContextScope::hold(memory.spans());
  residency::ContextScope::hold(std::exchange(memory.newSpans, {}));
}

/// As attemptLaunch.
DeviceDriver *Execution::launchOnDevice(const abi::Loop &loop,
                                        const abi::U64 *values,
                                        abi::U64 *results,
                                        DevicePointers pointers) {
  memory.endLoans();
  DeviceDriver *device = plan.deviceOf(*task);
  if (loop.isSearch && pointers.barred)
    throw Failure("the host would run the iteration that leaves it");
  if (!pointers.blocks.empty())
    device = pointers.settle(
        device || pointers.barred ? device : &defaultDeviceFor(loop));
  TaskMemory taskMemory(plan, *task, downloads, device, std::move(pointers));
  if (!isRehearsal)
    return attemptLaunch(taskMemory, task->launches, loop, values, results);
  const HostStateGuard guard;
  checkProcess(&loop);
  device = device ? &device->current() : &defaultDeviceFor(loop);
  return &PreparedLaunch(loop, values, taskMemory.contextOn(*device, loop),
                         /*keepsOffHost=*/true)
              .device;
}

/// Nothing can be thrown through a stub. So after a failure the task goes on to
/// its end, with loops that do nothing, and then `execute` throws.
bool Execution::launch(const abi::Loop &loop, const abi::U64 *values,
                       abi::U64 *results) {
  hold();
  const DevicePointers pointers(loop, values);
  try {
    // On trial, the plan sees only the host's run of the loop.
    if (!failure && !pointers.barred && takesTrials(loop))
      return startTrial(loop, plan.deviceOf(*task), values, results,
                        [&] { expectHostLoop(loop, values); });
    if (!failure && !pointers.barred && loop.isInstrumented &&
        !loop.isThreadLevel &&
        offloadMode(/*isInstrumented=*/true) == Offload::Never) {
      if (loop.isFused)
        return false;
      hasFallenBack = true;
      expectHostLoop(loop, values);
      residency::flush();
      if (!failure)
        return false;
    }
    if (!failure) {
      DeviceDriver *device = launchOnDevice(loop, values, results, pointers);
      lastDevice = device ? device : lastDevice;
      hold();
      if (takeAbandonment()) {
        if (pointers.barred)
          throw Failure("an iteration throws, which only the host can do");
        expectHostLoop(loop, values);
        residency::flush();
      }
      return device;
    }
  } catch (const Failure &cause) {
    hold();
    if (loop.isFused)
      return false;
    const bool hasNoHost = loop.isThreadLevel || pointers.barred;
    hasFallenBack |= !hasNoHost;
    if (!hasNoHost && Options::get().fallback != FallbackPolicy::Error) {
      expectHostLoop(loop, values);
      residency::flush();
      if (!failure)
        throw;
    }
    const std::string text =
        pointers.barred ? describeBar(loop, pointers.barred, cause.what())
        : loop.isThreadLevel
            ? concat("a thread-level task runs only on a device: ",
                     cause.what())
            : describeRefusal(loop, cause.what());
    fail(std::make_exception_ptr(
        Error(concat("task '", task->name, "': ", text))));
  } catch (const std::exception &cause) {
    if (dynamic_cast<const DataLost *>(&cause) ||
        !dynamic_cast<const Error *>(&cause))
      lose();
    fail(std::make_exception_ptr(
        Error(concat("task '", task->name, "': ", cause.what()))));
  }
  std::ranges::copy(loop.identity, results);
  return true;
}

void Execution::expectHostLoop(const abi::Loop &loop,
                               const abi::U64 *values) noexcept {
  std::vector<Range> written;
  auto add = [&](abi::U32 value) {
    written.push_back(values && value != abi::none
                          ? Range{values[value], values[value] + 1}
                          : allAddresses);
  };
  for (const abi::Access &access : loop.accesses)
    if (access.mode != abi::Mode::Read)
      add(access.root == abi::none ? abi::none
                                   : loop.roots[access.root].addressValue);
  for (const abi::Cell &cell : loop.cells)
    if (cell.mode != abi::Mode::Read)
      add(cell.addressValue);
  attempt([&] { memory.shelter(coalesce(std::move(written))); });
}

Range Execution::touch(Range range, abi::Touch how) noexcept {
  const HostStateGuard guard;
  namesAreStale |=
      how == abi::Touch::Free && memory.names().all.overlaps(range);
  if (how != abi::Touch::Overwrite && how != abi::Touch::Free)
    isPresent(range);
  Range gap = allAddresses;
  attempt([&] {
    if (how == withoutLoop(how) && how != abi::Touch::Free)
      memory.noteHostUse(range);
    gap = memory.touch(range, how);
  });
  return gap;
}

void Execution::flush(const std::vector<Range> &ranges) noexcept {
  const HostStateGuard guard;
  namesAreStale = true;
  attempt([&] {
    for (const Range range : ranges) {
      isPresent(range);
      memory.flush(range);
    }
  });
}

void Execution::wait() noexcept {
  const HostStateGuard guard;
  attempt([&] { memory.dispatcher().finish(); });
}

} // namespace tornado
