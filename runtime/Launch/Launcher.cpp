#include "Launch/Launcher.h"

#include "Abi/Abandoned.h"
#include "Abi/Fallback.h"
#include "Bytecode/Interpreter.h"
#include "Drivers/Host/FloatingPoint.h"
#include "Launch/Geometry.h"
#include "Launch/LoopState.h"
#include "Launch/Tuner.h"
#include "Residency/State.h"
#include "Summary/Summary.h"
#include "Support/Options.h"

namespace tornado {
namespace {

std::optional<DeviceLock> lockFor(const LaunchMemory &memory,
                                  DeviceDriver &device) {
  if (!memory.rules.locksDevice)
    return std::nullopt;
  return std::optional<DeviceLock>(std::in_place, device);
}

void warnOnce(const abi::Loop &loop, const std::string &text) {
  if (!LoopState::of(loop).warnedOfPlan.exchange(true))
    printDiagnostic(
        concat("tornado: warning: ", describeLoop(loop), text, "\n"));
}

void warnUnlessFollowed(const WorkerGrid &grid, const PreparedLaunch &launch) {
  const abi::Loop &loop = launch.call.loop;
  auto items = [](const Size3 &size) { return size[0] * size[1] * size[2]; };
  const std::uint64_t asked = items(grid.getLocalWork());
  std::optional<std::uint64_t> given;
  for (const ScheduledKernel &kernel : launch.record.kernels)
    if (followsGrid(*kernel.launch))
      given = std::min(given.value_or(asked), items(kernel.geometry.groupSize));
  if (!given)
    warnOnce(loop,
             concat(" has ", loop.hasScan ? "a scan" : "fixed work-groups",
                    ", so it does not follow the task's grid"));
  else if (*given < asked)
    warnOnce(loop, concat(" gets work-groups of ", *given, " items, not ",
                          asked, ", since its kernel allows no more"));
}

bool asksForBatches(const PreparedLaunch &launch, const BatchLimits &limits) {
  return limits.window != launch.uselessWindow &&
         std::ranges::any_of(launch.placed, [&](Range range) {
           return range.size() > limits.window;
         });
}

/// OpenCL may report a lack of memory at a buffer's first use, when the table
/// has already placed it. So everything makes way, once.
void runWhole(LaunchMemory &memory, PreparedLaunch &launch,
              const abi::U64 *values, abi::U64 *results) {
  for (bool isRetry = false;; isRetry = true) {
    try {
      return memory.runWhole(launch, values, results);
    } catch (const Failure &failure) {
      if (!memory.recover(launch, failure) || isRetry)
        throw;
    }
  }
}

/// Other programs may have taken the room that the temporaries counted on.
void runWithWhatFits(LaunchMemory &memory, PreparedLaunch &launch,
                     const abi::U64 *values, abi::U64 *results) {
  while (true) {
    try {
      const std::optional<DeviceLock> lock = lockFor(memory, launch.device);
      return runWhole(memory, launch, values, results);
    } catch (const NoRoom &) {
      if (!launch.shrinkTemporaries(
              memory.contextOn(launch.device, launch.call.loop)))
        throw;
    }
  }
}

bool runKnown(LaunchMemory &memory, LaunchCache &cache, const LoopState &state,
              DeviceDriver &device, const abi::Loop &loop,
              const abi::U64 *values, abi::U64 *results) try {
  const BatchLimits &limits = memory.rules.limits;
  memory.turnTo(device);
  const std::optional<DeviceLock> lock = lockFor(memory, device);
  PreparedLaunch *known = cache.find(state, loop, values);
  if (!known || &known->device != &device ||
      known->onDevice != memory.rules.pointers.blocks ||
      asksForBatches(*known, limits) ||
      (known->footprint.dependsOnData && !memory.isCurrent(*known)))
    return false;
  if (limits.budget != UINT64_MAX)
    checkRoom(*known, limits.budget);
  memory.admit(*known);
  runWhole(memory, *known, values, results);
  return true;
} catch (const NoRoom &) {
  return false;
} catch (const Abandoned &outcome) {
  if (outcome.strays.empty())
    throw;
  return false;
}

/// Each attempt has the windows that those before it lacked. Null if the launch
/// took batches, which find their own footprints each time.
std::unique_ptr<PreparedLaunch>
runFresh(LaunchMemory &memory, LaunchContext &context, const abi::Loop &loop,
         const abi::U64 *values, abi::U64 *results) {
  constexpr unsigned maxAttempts = 64;
  for (unsigned attempt = 1;; ++attempt) {
    try {
      auto fresh = std::make_unique<PreparedLaunch>(loop, values, context,
                                                    memory.rules.keepsOffHost);
      if (memory.rules.grid && !loop.isThreadLevel)
        warnUnlessFollowed(*memory.rules.grid, *fresh);
      return runPrepared(memory, *fresh, values, results) ? std::move(fresh)
                                                          : nullptr;
    } catch (const Abandoned &outcome) {
      if (outcome.strays.empty() || attempt == maxAttempts)
        throw;
      context.strays.resize(outcome.strays.size());
      for (std::size_t index = 0; index < outcome.strays.size(); ++index) {
        abi::Stray &known = context.strays[index];
        known = {std::max(known.least, outcome.strays[index].least),
                 std::max(known.greatest, outcome.strays[index].greatest)};
      }
    }
  }
}

} // namespace

LaunchContext LaunchMemory::contextOn(DeviceDriver &device,
                                      const abi::Loop &loop) const {
  return {device,
          LoopState::of(loop).kernels,
          observer(),
          rules.grid,
          rules.limits.budget,
          Options::get().variant,
          {},
          {},
          rules.pointers.blocks};
}

bool runPrepared(LaunchMemory &memory, PreparedLaunch &launch,
                 const abi::U64 *values, abi::U64 *results) {
  const BatchLimits &limits = memory.rules.limits;
  memory.admit(launch);
  std::optional<CannotSplit> obstacle;
  try {
    if (asksForBatches(launch, limits)) {
      memory.runBatches(launch, values, results);
      return false;
    }
  } catch (const CannotSplit &cause) {
    obstacle = cause;
    launch.uselessWindow = limits.window;
  }
  try {
    checkRoom(launch, limits.budget);
    runWithWhatFits(memory, launch, values, results);
  } catch (const NoRoom &lack) {
    try {
      memory.runBatches(launch, values, results);
      return false;
    } catch (const CannotSplit &cause) {
      throw Failure(concat(lack.what(), ", and ", cause.what()));
    } catch (const NoRoom &) {
      throw Failure(
          concat(lack.what(), ", and small batches find no room either"));
    }
  }
  if (obstacle)
    warnOnce(launch.call.loop, concat(" runs whole, since ", obstacle->what()));
  return true;
}

DeviceDriver *launch(LaunchMemory &memory, LaunchCache &cache,
                     const abi::Loop &loop, const abi::U64 *values,
                     abi::U64 *results) {
  const LaunchRules &rules = memory.rules;
  const summary::Charge charge(summary::Column::Host, &loop);
  LoopState &state = LoopState::of(loop);
  DeviceDriver *device = rules.device ? rules.device : state.device.load();
  if (device && !isForkedFromDriverUser())
    device = &device->current();
  if (device && !floatingPointObstacle(&loop) && !isForkedFromDriverUser() &&
      runKnown(memory, cache, state, *device, loop, values, results)) {
    summary::count(summary::Count::Launches);
    return device;
  }

  const LoopCall call(loop, values);
  if (call.iterations == 0)
    return nullptr;
  const HostStateGuard guard;
  checkProcess(&loop);
  device = device ? device : &defaultDeviceFor(loop);
  memory.turnTo(*device);
  LaunchContext context = memory.contextOn(*device, loop);
  // A survey reads that memory on a queue of ours.
  if (!context.onDevice.empty() && loop.surveys.size) {
    const DeviceLock lock(*device);
    Interpreter::of(*device).queue->awaitProgram(chosenStream);
  }
  if (Options::get().tune && !residency::context() && context.onDevice.empty())
    tune(call, values, context);
  context.preference =
      state.winners.find(device->info, call).value_or(Preference());
  if (auto fresh = runFresh(memory, context, loop, values, results)) {
    const std::optional<DeviceLock> lock = lockFor(memory, *device);
    if (cache.isFull())
      memory.expectEvictions();
    cache.add(state, std::move(fresh));
  }
  state.noteRun();
  summary::count(summary::Count::Launches);
  return device;
}

} // namespace tornado
