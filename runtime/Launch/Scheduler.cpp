#include "Launch/Scheduler.h"

#include "Launch/Capabilities.h"
#include "Launch/Geometry.h"
#include "Launch/Queries.h"
#include "Launch/ThreadLevel.h"
#include "Summary/Summary.h"

#include <exception>

namespace tornado {
namespace {

/// Like the records of a reduction, this little is never held against a limit.
constexpr std::uint64_t minRoom = 1 << 20;

using Schedules = std::vector<const abi::Schedule *>;

/// A variant that can run: each stage's legal schedules, in the table's order.
using Candidate = std::vector<Schedules>;

/// A schedule for each stage of one candidate.
struct Choice {
  std::size_t candidate = 0;
  Schedules schedules;
};

/// A user's grid is laid out as a GPU's, and fits only one nest.
bool serves(const abi::Loop &loop, const abi::Variant &variant,
            const LaunchContext &context) {
  if (loop.isThreadLevel)
    return true;
  if (!context.grid)
    return variant.forCpu == context.device.info.isCpu;
  return !variant.forCpu && variant.stages.size == 1 &&
         std::ranges::any_of(variant.stages[0], &abi::Schedule::takesGrid);
}

bool serves(const abi::Schedule &schedule, const LaunchContext &context) {
  return !context.grid || schedule.takesGrid;
}

class Scheduler {
public:
  Scheduler(LaunchRecord &record, const Queries &queries,
            const LaunchContext &context, std::uint64_t room)
      : record(record), loop(record.call.loop), context(context),
        device(context.device.info), room(room),
        formulas(loop, record.call.values, queries) {}

  void run() {
    findCandidates();
    while (!candidates.empty()) {
      const Choice choice = context.forcedVariant
                                ? chooseByNumber(*context.forcedVariant)
                                : chooseCheapest();
      std::optional<std::size_t> stage = findTooLarge(choice.schedules);
      if (!stage)
        stage = findTooHeavy(choice.schedules);
      if (!stage)
        return take(choice.schedules);
      Schedules &legal = candidates[choice.candidate][*stage];
      std::erase(legal, choice.schedules[*stage]);
      if (legal.empty())
        candidates.erase(candidates.begin() +
                         static_cast<std::ptrdiff_t>(choice.candidate));
    }
    summarize({});
    if (obstacle)
      std::rethrow_exception(obstacle);
    throw NoSchedule("an array that it writes overlaps another that it uses");
  }

private:
  void findCandidates() {
    bool hasAny = false;
    for (const abi::Variant &variant : loop.variants) {
      if (!serves(loop, variant, context))
        continue;
      hasAny = true;
      if (!areAssumptionsTrue(variant))
        continue;
      Candidate candidate;
      for (const abi::Table<abi::Schedule> &stage : variant.stages)
        candidate.push_back(findLegal(stage));
      if (std::ranges::any_of(candidate, &Schedules::empty))
        continue;
      if (std::cmp_equal(&variant - loop.variants.begin(),
                         context.preference.variant))
        preferred = &variant;
      candidates.push_back(std::move(candidate));
    }
    if (!hasAny)
      throw NoSchedule(concat("the program has no kernel for ", device.name));
  }

  bool areAssumptionsTrue(const abi::Variant &variant) {
    for (const abi::Assumption &assumption : variant.assumptions)
      if (!formulas.holds(assumption.holdsFormula)) {
        if (!failedAssumption)
          failedAssumption = assumption.text;
        return false;
      }
    return true;
  }

  Schedules findLegal(abi::Table<abi::Schedule> stage) {
    Schedules legal;
    for (const abi::Schedule &schedule : stage)
      if (serves(schedule, context) &&
          formulas.holds(schedule.conditionFormula) && canLoad(schedule))
        legal.push_back(&schedule);
    return legal;
  }

  bool canLoad(const abi::Schedule &schedule) {
    for (const abi::Launch &launch : schedule.launches) {
      if (!sourceOf(launch, device)) {
        obstacle = std::make_exception_ptr(
            NoSchedule(describeMissingSource(launch, device)));
        return false;
      }
      if (!allowsGroups(launch, device.maxGroupShape[0]))
        return false;
    }
    return true;
  }

  bool allowsGroups(const abi::Launch &launch, std::uint64_t limit) {
    if (!(launch.flags & abi::FixedGroup) || launch.groupSize <= limit)
      return true;
    obstacle = std::make_exception_ptr(NoSchedule(concat(
        "its kernel needs larger work-groups than ", device.name, " has")));
    return false;
  }

  Choice chooseCheapest() {
    auto costOf = [&](const abi::Schedule *schedule) {
      return formulas.valueOr(schedule->costFormula, 0);
    };
    Choice best;
    Wide least = 0;
    for (std::size_t index = 0; index < candidates.size(); ++index) {
      Choice choice{index};
      Wide cost = 0;
      for (const Schedules &stage : candidates[index]) {
        choice.schedules.push_back(
            *std::ranges::min_element(stage, {}, costOf));
        cost += costOf(choice.schedules.back());
      }
      if (applyPreference(choice))
        return choice;
      if (index == 0 || cost < least) {
        best = std::move(choice);
        least = cost;
      }
    }
    return best;
  }

  /// False if the choice is of another variant.
  bool applyPreference(Choice &choice) const {
    if (!preferred || std::ranges::none_of(preferred->stages[0],
                                           [&](const abi::Schedule &one) {
                                             return &one == choice.schedules[0];
                                           }))
      return false;
    const std::vector<abi::U32> &numbers = context.preference.schedules;
    for (std::size_t stage = 0;
         stage < std::min(numbers.size(), choice.schedules.size()); ++stage)
      for (const abi::Schedule *legal : candidates[choice.candidate][stage])
        if (std::cmp_equal(legal - preferred->stages[stage].begin(),
                           numbers[stage]))
          choice.schedules[stage] = legal;
    return true;
  }

  /// Every legal schedule is in one of the choices that are numbered.
  Choice chooseByNumber(unsigned number) const {
    std::vector<Choice> all;
    for (std::size_t index = 0; index < candidates.size(); ++index) {
      std::size_t ranks = 1;
      for (const Schedules &stage : candidates[index])
        ranks = std::max(ranks, stage.size());
      for (std::size_t rank = 0; rank < ranks; ++rank) {
        Choice &choice = all.emplace_back(Choice{index});
        for (const Schedules &stage : candidates[index])
          choice.schedules.push_back(stage[std::min(rank, stage.size() - 1)]);
      }
    }
    return all[number % all.size()];
  }

  /// A size below zero has overflowed, and so counts as huge.
  Temporaries temporariesOf(std::span<const abi::Schedule *const> schedules) {
    Temporaries all;
    for (const abi::Schedule *schedule : schedules)
      for (const abi::Launch &launch : schedule->launches)
        for (const abi::Argument &argument : launch.arguments)
          if (argument.kind == abi::Parameter::Temporary) {
            std::uint64_t &size = all[argument.temporary];
            size = std::max<std::uint64_t>(size, formulas[argument.index]);
          }
    return all;
  }

  bool fits(const Temporaries &temporaries) const {
    return totalSize(temporaries) <= room &&
           std::ranges::all_of(temporaries, [&](const auto &temporary) {
             return temporary.second <= device.maxAllocation;
           });
  }

  /// If the temporaries do not fit, the stage that is most to blame.
  std::optional<std::size_t> findTooLarge(const Schedules &schedules) {
    const Temporaries all = temporariesOf(schedules);
    if (fits(all))
      return std::nullopt;
    obstacle = std::make_exception_ptr(
        NoRoom(concat("its ", totalSize(all),
                      " bytes of temporaries do not fit ", device.name)));
    auto blameOf = [&](const abi::Schedule *schedule) {
      const Temporaries own = temporariesOf({&schedule, 1});
      return std::pair(!fits(own), totalSize(own));
    };
    return std::ranges::max_element(schedules, {}, blameOf) - schedules.begin();
  }

  const Kernel &build(const abi::Launch &launch) const {
    return context.kernels.get(context.device, launch, context.observer, &loop);
  }

  /// A stage with a kernel whose registers leave no room for its groups.
  std::optional<std::size_t> findTooHeavy(const Schedules &schedules) {
    for (std::size_t stage = 0; stage < schedules.size(); ++stage)
      for (const abi::Launch &launch : schedules[stage]->launches)
        if (!allowsGroups(launch, build(launch).maxGroupSize))
          return stage;
    return std::nullopt;
  }

  ScheduledKernel evaluate(const abi::Schedule &schedule,
                           const abi::Launch &launch) {
    const Kernel &kernel = build(launch);
    ScheduledKernel made{
        &schedule, &launch, &kernel,
        loop.isThreadLevel
            ? placeThreads(context.grid, loop.isCooperative, kernel, device)
            : fitGeometry(launch, kernel, record.call, formulas, device,
                          context.grid, context.preference.groupSize)};
    for (const abi::Argument &argument : launch.arguments) {
      const bool isLocal = argument.kind == abi::Parameter::LocalMemory;
      made.formulaValues.push_back(isLocal || argument.kind ==
                                                  abi::Parameter::Formula
                                       ? formulas[argument.index]
                                       : 0);
      if (isLocal)
        checkLocalMemory(made.formulaValues.back(), device);
    }
    return made;
  }

  void take(const Schedules &schedules) {
    std::vector<ScheduledKernel> kernels;
    for (const abi::Schedule *schedule : schedules)
      for (const abi::Launch &launch : schedule->launches)
        kernels.push_back(evaluate(*schedule, launch));
    record.temporaries = temporariesOf(schedules);
    record.kernels = std::move(kernels);
    summarize(schedules);
  }

  void summarize(const Schedules &schedules) const {
    if (!summary::isWanted())
      return;
    summary::remark(schedules.empty()
                        ? "no schedule suited a launch"
                        : "scheduled as " +
                              listOf(schedules, [](const abi::Schedule *each) {
                                return each->name;
                              }));
    if (failedAssumption)
      summary::remark(
          concat("a variant could not run, since it is not known that ",
                 failedAssumption));
  }

  LaunchRecord &record;
  const abi::Loop &loop;
  const LaunchContext &context;
  const DeviceInfo &device;
  const std::uint64_t room;
  Formulas formulas;
  std::vector<Candidate> candidates;
  const abi::Variant *preferred = nullptr;
  const char *failedAssumption = nullptr;
  /// Why a schedule whose condition holds was last passed over.
  std::exception_ptr obstacle;
};

} // namespace

std::uint64_t roomForTemporaries(const LaunchContext &context,
                                 std::uint64_t held) {
  const std::uint64_t onDevice = context.device.info.globalMemory;
  const std::uint64_t all = std::min(context.memoryLimit, onDevice);
  return std::max((all - std::min(held, all)) / 2,
                  std::min(minRoom, onDevice / 8));
}

void schedule(LaunchRecord &record, const Footprint &footprint, Sharing sharing,
              const LaunchContext &context, std::uint64_t room) {
  Scheduler(record, {record, footprint, sharing, context.device.info}, context,
            room)
      .run();
}

void precompile(const abi::Loop &loop, const LaunchContext &context) {
  auto build = [&](const abi::Schedule &schedule) {
    const DeviceInfo &device = context.device.info;
    if (std::ranges::all_of(schedule.launches, [&](const abi::Launch &launch) {
          return sourceOf(launch, device) &&
                 launch.localBytes <= device.localMemory;
        }))
      for (const abi::Launch &launch : schedule.launches)
        context.kernels.get(context.device, launch, context.observer, &loop);
  };
  for (const abi::Variant &variant : loop.variants)
    for (const abi::Table<abi::Schedule> &stage : variant.stages)
      for (const abi::Schedule &schedule : stage)
        if (serves(loop, variant, context) && serves(schedule, context))
          build(schedule);
}

} // namespace tornado
