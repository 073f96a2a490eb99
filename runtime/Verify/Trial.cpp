#include "Verify/Trial.h"

#include "Batch/Runner.h"
#include "Bytecode/Interpreter.h"
#include "Drivers/Host/Fallback.h"
#include "Drivers/Host/Process.h"
#include "Graph/LoopState.h"
#include "Residency/Holdings.h"
#include "Support/Options.h"
#include "Verify/Comparison.h"

#include <cstring>
#include <ranges>

namespace tornado {
namespace {

/// The host's run of the loop does the printing.
abi::Loop silenced(abi::Loop loop) {
  if (loop.print)
    loop.print = [](abi::U32, const abi::U64 *) {};
  return loop;
}

std::vector<Range> writtenRanges(const MemoryUse &memory) {
  std::vector<Range> ranges = memory.modified;
  ranges.insert(ranges.end(), memory.overwritten.begin(),
                memory.overwritten.end());
  return coalesce(std::move(ranges));
}

class Trial {
public:
  Trial(const abi::Loop &original, DeviceDriver &device, const abi::U64 *values)
      : original(original), loop(silenced(original)),
        context{device, LoopState::of(original).kernels, Observer::ofProcess()},
        launch(loop, values, context),
        written(writtenRanges(launch.record.memory)), before(written) {}

  void runOnDevice(const abi::U64 *values, abi::U64 *results) {
    if (mayHideRace())
      runBackwards(values);
    try {
      checkRoom(launch);
      const DeviceLock lock(context.device);
      launch.launch(values, results);
    } catch (const NoRoom &lack) {
      launch.launchInBatches(context, lack, values, results);
    }
    holdings::release();
    outcomes.emplace(outcomes.begin(), written);
  }

  void undo() {
    for (StoredResult &result : stored)
      result.onDevice = bitsAt(result.range);
    for (const StoredResult &result : std::views::reverse(stored))
      if (bitsAt(result.range) != result.before)
        std::memcpy(hostPointer(result.range.begin), &result.before,
                    result.range.size());
    before.restore();
  }

  void judge() {
    for (Snapshot &outcome : outcomes) {
      for (const StoredResult &result : stored)
        outcome.refresh(result.range);
      if (const auto difference = findDifference(launch, outcome))
        convict(*difference);
    }
    for (const StoredResult &result : stored) {
      const auto difference = findDifference(launch, result);
      if (difference && !result.isFloat)
        convict(*difference);
      // A reduction cannot race, but cancellation can make its rounding large.
      if (difference && !LoopState::of(loop).warnedOfTrial.exchange(true))
        printDiagnostic(concat("tornado: warning: after ", describeLoop(loop),
                               ", ", *difference,
                               ", since the two round in different orders\n"));
    }
  }

  const abi::Loop &original;
  std::vector<StoredResult> stored;

private:
  /// The launch check settles linear accesses. Of the others, a CPU may happen
  /// to run the iterations that depend on each other in order.
  bool mayHideRace() const {
    return !written.empty() && !launch.record.firstKernel && !loop.print &&
           std::ranges::any_of(loop.accesses, [](const abi::Access &access) {
             return !(access.flags & abi::Linear);
           });
  }

  /// Runs the outermost dimension in a few parts, from the last to the first.
  void runBackwards(const abi::U64 *values) {
    constexpr std::int64_t maxParts = 8;
    MemoryUse memory = launch.record.memory;
    memory.modified = written;
    memory.overwritten = {};
    memory.inputs.insert(memory.inputs.end(), written.begin(), written.end());
    memory.inputs = coalesce(std::move(memory.inputs));
    const Wide count = launch.call.counts[0];
    const Wide parts = std::min<Wide>(count, maxParts);
    try {
      checkRoom(launch);
      for (Wide part = parts; part-- > 0;) {
        Box box = launch.call.box();
        box[0].low = static_cast<std::int64_t>(count * part / parts);
        box[0].high = static_cast<std::int64_t>(count * (part + 1) / parts - 1);
        runPart(LoopCall(launch.call, box), memory, values);
      }
      outcomes.emplace_back(written);
    } catch (const NoRoom &) {
      outcomes.clear();
    } catch (const Failure &) {
      before.restore();
      throw;
    }
    before.restore();
  }

  void runPart(const LoopCall &call, const MemoryUse &memory,
               const abi::U64 *values) {
    LaunchRecord record{call, memory};
    record.placement = launch.record.placement == Placement::Resident
                           ? Placement::Copied
                           : launch.record.placement;
    schedule(record, launch.footprint, launch.sharing, context);
    Program program = compileToBytecode(record);
    std::vector<abi::U64> results(loop.resultSlots);
    bindCall(program, values, results.data());
    const DeviceLock lock(context.device);
    Interpreter::of(context.device).run(program);
  }

  [[noreturn]] void convict(const std::string &difference) const {
    stopProgram(concat(
        "--verify: ", difference, "\n  in ", describeLoop(loop), ", on ",
        context.device.info.name,
        "\n  Its iterations may depend on each other. If rounding explains the "
        "difference,\n  raise --tolerance or build with --strict-fp."));
  }

  const abi::Loop loop;
  const LaunchContext context;
  BareLaunch launch;
  const std::vector<Range> written;
  const Snapshot before;
  /// Of the launch as it is, and then perhaps of its parts in reverse.
  std::vector<Snapshot> outcomes;
};

/// Owned. Loops may run after thread-locals with destructors are gone.
thread_local Trial *trial = nullptr;

void countPassedTrial() {
  static std::atomic<std::uint64_t> passed;
  if (passed++ == 0)
    std::atexit([] {
      printDiagnostic(concat("tornado: --verify: ", passed.load(),
                             passed == 1 ? " launch" : " launches",
                             " gave the sequential result\n"));
    });
}

} // namespace

bool isTried(const abi::Loop &loop) {
  if (Options::get().verify && loop.version < 2 &&
      !LoopState::of(loop).warnedOfTrial.exchange(true))
    printDiagnostic(concat("tornado: warning: ", describeLoop(loop),
                           " is not verified, since an older tornado-cc built "
                           "it\n"));
  return Options::get().verify && loop.version >= 2;
}

bool isLeftToTrials(const abi::Loop &loop) {
  return Options::get().verify && (trial || isFused(loop));
}

void startTrial(const abi::Loop &loop, DeviceDriver &device,
                const abi::U64 *values, abi::U64 *results) {
  const holdings::BareScope scope;
  auto fresh = std::make_unique<Trial>(loop, device, values);
  fresh->runOnDevice(values, results);
  LoopState::of(loop).noteRun();
  trial = fresh.release();
}

} // namespace tornado

using namespace tornado;

void tornado_note_store(const char *name, abi::U64 address, abi::U32 width,
                        bool isFloat) noexcept {
  if (const Range range{address, address + width}; trial)
    trial->stored.push_back({name, range, isFloat, bitsAt(range)});
}

bool tornado_undo(const abi::Loop *loop) noexcept {
  if (!trial || &trial->original != loop)
    return false;
  trial->undo();
  return true;
}

void tornado_compare(const abi::Loop *loop) noexcept {
  if (!trial || &trial->original != loop)
    return;
  const HostStateGuard guard;
  const std::unique_ptr<Trial> ended(std::exchange(trial, nullptr));
  ended->judge();
  countPassedTrial();
}
