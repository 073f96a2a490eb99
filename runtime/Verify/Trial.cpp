#include "Verify/Trial.h"

#include "Abi/Fallback.h"
#include "Bytecode/Interpreter.h"
#include "Drivers/Host/Process.h"
#include "Launch/Attempts.h"
#include "Launch/LoopState.h"
#include "Launch/ThreadMemory.h"
#include "Residency/State.h"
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

/// The device works on copies of these, so that nothing has to be undone there,
/// and bytes that others are using stay as they are.
std::vector<Range> changedArrays(const PreparedLaunch &launch) {
  std::vector<Range> arrays = launch.placed;
  std::erase_if(
      arrays, [&](Range array) { return !launch.record.memory.writes(array); });
  return arrays;
}

class Trial {
public:
  Trial(const abi::Loop &original, DeviceDriver &device, const abi::U64 *values)
      : original(original), loop(silenced(original)),
        context(ThreadMemory().contextOn(device, original)),
        launch(loop, values, context, /*keepsOffHost=*/true),
        arrays(changedArrays(launch)) {
    if (launch.record.placement == Placement::Resident)
      launch.record.placement = Placement::Copied;
  }

  void runOnDevice(const abi::U64 *values, abi::U64 *results) {
    if (mayHideRace())
      runBackwards(values);
    if (loop.resultSlots && !loop.hasScan && !loop.print)
      samplePartialResults(values);
    launch.record.backingStore =
        outcomes.emplace(outcomes.begin(), arrays)->backingStore();
    ThreadMemory memory;
    runPrepared(memory, launch, values, results);
  }

  void undo() {
    for (StoredResult &result : stored)
      result.onDevice = bitsAt(result.range);
    for (const StoredResult &result : std::views::reverse(stored))
      if (bitsAt(result.range) != result.before)
        std::memcpy(hostPointer(result.range.begin), &result.before,
                    result.range.size());
  }

  /// Whether the results agree. It stops the program if a race may be to blame.
  bool judge() {
    std::optional<std::string> excused;
    auto weigh = [&](std::optional<std::string> difference, bool isRounding) {
      if (difference && (!isRounding || Options::get().tolerance))
        convict(*difference);
      if (!excused)
        excused = std::move(difference);
    };
    for (Snapshot &outcome : outcomes) {
      for (const StoredResult &result : stored)
        outcome.refresh(result.range);
      weigh(findDifference(launch, outcome, terms), isRaceFree);
    }
    // A reduction cannot race.
    for (const StoredResult &result : stored)
      weigh(findDifference(launch, result, terms),
            isRaceFree || result.isFloat);
    if (excused && !LoopState::of(loop).warnedOfTrial.exchange(true))
      printDiagnostic(
          concat("tornado: warning: --verify: ", *excused, "\n  in ",
                 describeLoop(loop),
                 "\n  No race can cause that, but rounding can.\n"));
    return !excused;
  }

  const abi::Loop &original;
  std::vector<StoredResult> stored;

private:
  /// A CPU may happen to run iterations that depend on each other in order.
  bool mayHideRace() const {
    return !isRaceFree && !loop.hasScan && !loop.print;
  }

  /// Many, unless that takes long. A time-step loop gets many only at first.
  std::uint64_t countParts() const {
    constexpr std::uint64_t few = 8, many = 1024, copyBudget = 256 << 20;
    if (LoopState::of(loop).trials++ >= 4)
      return few;
    return std::clamp(copyBudget / (totalSize(launch.placed) + 1), few, many);
  }

  /// Runs the outermost dimension in parts, from the last to the first.
  void runBackwards(const abi::U64 *values) {
    const Wide count = launch.call.counts[0];
    const Wide parts = std::min<Wide>(count, countParts());
    try {
      checkRoom(launch);
      const BackingStore backingStore =
          outcomes.emplace_back(arrays).backingStore();
      for (Wide part = parts; part-- > 0;) {
        Box box = launch.call.box();
        box[0].low = static_cast<std::int64_t>(count * part / parts);
        box[0].high = static_cast<std::int64_t>(count * (part + 1) / parts - 1);
        runPart(LoopCall(launch.call, box), backingStore, values);
      }
    } catch (const NoRoom &) {
      outcomes.clear();
    } catch (const NoSchedule &) {
      outcomes.clear();
    }
  }

  /// The first iteration, and then an odd number of them, since signs often
  /// alternate.
  void samplePartialResults(const abi::U64 *values) try {
    checkRoom(launch);
    for (const std::int64_t last :
         {std::int64_t{0}, launch.call.counts[0] / 16 * 6}) {
      Snapshot scratch(arrays);
      Box box = launch.call.box();
      box[0].high = last;
      std::ranges::copy(
          runPart(LoopCall(launch.call, box), scratch.backingStore(), values),
          std::back_inserter(terms.partialResults));
    }
  } catch (const NoRoom &) {
    return;
  } catch (const NoSchedule &) {
    return;
  }

  /// Gives its results.
  std::vector<abi::U64> runPart(const LoopCall &call,
                                const BackingStore &backingStore,
                                const abi::U64 *values) {
    MemoryUse memory = launch.record.memory;
    memory.modified = launch.writtenRanges;
    memory.overwritten = {};
    memory.inputs.insert(memory.inputs.end(), memory.modified.begin(),
                         memory.modified.end());
    memory.inputs = coalesce(std::move(memory.inputs));
    LaunchRecord record{call, memory};
    record.placement = launch.record.placement;
    record.backingStore = backingStore;
    schedule(record, launch.footprint, launch.sharing, context,
             roomForTemporaries(context, totalSize(launch.placed)));
    Program program = compileToBytecode(record);
    std::vector<abi::U64> results(loop.resultSlots);
    bindCall(program, values, results.data());
    const DeviceLock lock(context.device);
    Interpreter::of(context.device).run(program);
    return results;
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
  PreparedLaunch launch;
  const std::vector<Range> arrays;
  const bool isRaceFree = areIterationsApart(launch.call, launch.footprint);
  Terms terms{isRaceFree, findLargestTerm(launch)};
  /// Of the launch as it is, and then perhaps of its parts in reverse.
  std::vector<Snapshot> outcomes;
};

/// Owned. Loops may run after thread-locals with destructors are gone.
thread_local Trial *trial = nullptr;

void countTrial(bool agrees) {
  static std::atomic<std::uint64_t> all, passed;
  passed += agrees;
  if (all++ == 0)
    std::atexit([] {
      printDiagnostic(concat("tornado: --verify: ", passed.load(), " of ",
                             all.load(),
                             " launches gave the sequential result\n"));
    });
}

} // namespace

bool isLeftToTrials(const abi::Loop &loop) {
  return Options::get().verify && (trial || loop.isFused);
}

bool takesTrials(const abi::Loop &loop) {
  return Options::get().verify && !loop.isSearch && !loop.hasAtomics &&
         !loop.isThreadLevel && !hasWindows(loop);
}

bool startTrial(const abi::Loop &loop, DeviceDriver *placed,
                const abi::U64 *values, abi::U64 *results,
                const std::function<void()> &expectHostLoop) try {
  if (LoopCall(loop, values).iterations == 0)
    return false;
  const HostStateGuard guard;
  checkProcess(&loop);
  DeviceDriver &device = placed ? *placed : defaultDeviceFor(loop);
  expectHostLoop();
  const residency::BareScope scope;
  auto fresh = std::make_unique<Trial>(loop, device, values);
  fresh->runOnDevice(values, results);
  LoopState::of(loop).noteRun();
  trial = fresh.release();
  return true;
} catch (const Abandoned &outcome) {
  react(loop, outcome);
  takeAbandonment();
  return false;
}

void noteTrialStore(const char *name, Range range, bool isFloat) noexcept {
  if (trial)
    trial->stored.push_back({name, range, isFloat, bitsAt(range)});
}

bool undoTrial(const abi::Loop &loop) noexcept {
  if (!trial || &trial->original != &loop)
    return false;
  trial->undo();
  return true;
}

void endTrial(const abi::Loop &loop) noexcept {
  if (!trial || &trial->original != &loop)
    return;
  const HostStateGuard guard;
  const std::unique_ptr<Trial> ended(std::exchange(trial, nullptr));
  countTrial(ended->judge());
}

} // namespace tornado
