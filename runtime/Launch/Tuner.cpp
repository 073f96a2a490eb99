#include "Launch/Tuner.h"

#include "Abi/Fallback.h"
#include "Bytecode/Interpreter.h"
#include "Drivers/Sample.h"
#include "Launch/LoopState.h"
#include "Residency/State.h"

namespace tornado {
namespace {

using Time = std::chrono::duration<double, std::milli>;

constexpr int runs = 3;
/// A smaller gain may be noise.
constexpr double leastGain = 1.03;

class KernelClock : public Recorder {
public:
  void add(Sample &&sample) override {
    if (sample.kind == Sample::Kind::Kernel)
      timings.push_back(std::move(sample.timing));
  }

  Time total() const {
    Time sum{};
    for (const std::unique_ptr<Timing> &timing : timings)
      sum += timing->read().length;
    return sum;
  }

private:
  std::vector<std::unique_ptr<Timing>> timings;
};

class Tuner {
public:
  /// With no writes listed, nothing comes back from the device.
  Tuner(const abi::Loop &loop, const abi::U64 *values,
        const LaunchContext &context)
      : values(values), context(context),
        launch(loop, values, context, /*keepsOffHost=*/true),
        record(launch.record) {
    static_cast<Writes &>(record.memory) = {};
    record.memory.modified = {};
    if (record.placement == Placement::Resident)
      record.placement = Placement::Copied;
  }

  /// Stages add up, so each is searched by itself.
  void run() {
    if (!launch.phases.empty())
      return;
    const Outcome usual = best = measure({});
    const abi::Table<abi::Variant> &variants = launch.call.loop.variants;
    for (abi::U32 variant = 0; variant < variants.size; ++variant) {
      if (variants[variant].forCpu != context.device.info.isCpu)
        continue;
      const auto &stages = variants[variant].stages;
      Outcome own = measure({variant, std::vector(stages.size, abi::none)});
      for (abi::U32 stage = 0; stage < stages.size; ++stage)
        for (abi::U32 number = 0; number < stages[stage].size; ++number) {
          Preference next = own.preference;
          next.schedules[stage] = number;
          keepFaster(own, measure(next));
        }
      keepFaster(best, own);
    }
    for (const std::uint64_t size : {128, 64}) {
      Preference next = best.preference;
      next.groupSize = size;
      keepFaster(best, measure(next));
    }
    LoopState::of(launch.call.loop)
        .winners.add(context.device.info, launch.call, best.preference);
    printDiagnostic(concat("tornado: --tune: ", describeLoop(launch.call.loop),
                           " takes ", best.time.count(), " ms as ", best.name,
                           "; untuned, ", usual.time.count(), " ms as ",
                           usual.name, "\n"));
  }

private:
  struct Outcome {
    Preference preference;
    Time time = Time::max();
    std::string name = {};
    /// Of its widest kernel.
    std::uint64_t items = 0;
  };

  static std::uint64_t itemsOf(const Geometry &geometry) {
    std::uint64_t items = 1;
    for (const std::size_t axis : {0, 1, 2})
      items *= geometry.groups[axis] * geometry.groupSize[axis];
    return items;
  }

  /// A few threads can take minutes over what keeps a whole GPU busy briefly.
  bool isHopeless(const Outcome &outcome) const {
    const DeviceInfo &device = context.device.info;
    return !device.isCpu && outcome.items < 64 * device.computeUnits &&
           outcome.items < best.items / 16 && best.time > Time(0.1);
  }

  static void keepFaster(Outcome &incumbent, const Outcome &other) {
    if (other.time < incumbent.time / leastGain)
      incumbent = other;
  }

  /// A preference that is not legal gives a launch that is known already.
  Outcome measure(const Preference &preference) {
    context.preference = preference;
    schedule(record, launch.footprint, launch.sharing, context,
             roomForTemporaries(context, totalSize(launch.placed)));
    Outcome outcome{preference};
    for (const ScheduledKernel &kernel : record.kernels)
      outcome.items = std::max(outcome.items, itemsOf(kernel.geometry));
    if (isHopeless(outcome))
      return outcome;
    Launches launches;
    const abi::Schedule *last = nullptr;
    for (const ScheduledKernel &kernel : record.kernels) {
      launches.emplace_back(kernel.launch, kernel.geometry.groupSize);
      if (std::exchange(last, kernel.schedule) != kernel.schedule)
        outcome.name += concat(outcome.name.empty() ? "" : ", ", last->name);
    }
    if (preference.groupSize != UINT64_MAX)
      outcome.name += concat(" in groups of ", preference.groupSize);
    const auto [known, isNew] = times.try_emplace(std::move(launches));
    outcome.time = isNew ? known->second = timeRecord() : known->second;
    return outcome;
  }

  /// The first run also pays for loading its kernels.
  Time timeRecord() {
    Program program = compileToBytecode(record);
    bindCall(program, values, nullptr);
    const DeviceLock lock(context.device);
    Time least = Time::max();
    for (int run = 0; run < runs && (run < 2 || least / 4 < best.time); ++run) {
      KernelClock clock;
      Interpreter::of(context.device).run(program, {.profile = &clock});
      least = std::min(least, clock.total());
    }
    return least;
  }

  using Launches = std::vector<std::pair<const abi::Launch *, Size3>>;

  const abi::U64 *values;
  LaunchContext context;
  const PreparedLaunch launch;
  LaunchRecord record;
  Outcome best;
  std::map<Launches, Time> times;
};

} // namespace

/// The loop's own launch reports whatever is wrong with it.
void tune(const LoopCall &call, const abi::U64 *values,
          const LaunchContext &context) try {
  const abi::Loop &loop = call.loop;
  if (loop.resultSlots || loop.print || loop.traps.size ||
      !LoopState::of(loop).winners.claimTuning(context.device.info, call))
    return;
  residency::flush();
  Tuner(loop, values, context).run();
} catch (const Failure &failure) {
  if (!call.loop.isFused)
    printDiagnostic(
        concat("tornado: warning: --tune: ", describeLoop(call.loop),
               " cannot be timed: ", failure.what(), "\n"));
}

} // namespace tornado
