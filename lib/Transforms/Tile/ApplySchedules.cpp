// Applies to each schedule's nest the transformations that its plan names. It
// decides nothing, and knows no kind of loop.

#include "Promotion.h"
#include "Transformations.h"
#include "tornado/Analysis/Summary.h"
#include "tornado/Transforms/Passes.h"
#include "tornado/Transforms/Utils/Cleanup.h"

using namespace mlir;

namespace tornado {
#define GEN_PASS_DEF_APPLYSCHEDULES
#include "tornado/Transforms/Passes.h.inc"

namespace {

/// Enough to fill a GPU several times over, and few enough for one group to
/// combine their results quickly.
constexpr std::int64_t contributingGroupsPerUnit = 32;

void runTile(Tile &tile) {
  if (tile.kernel.plan.inStep)
    return runInStep(tile);
  Domain domain(tile.nest);
  const std::vector<Promotion> promotions = Promotion::findAll(tile, domain);
  for (const Promotion &promotion : promotions)
    promotion.fill({});
  tile.runPoints([&](const IRMapping &mapping, Position position, Value) {
    for (const Promotion &promotion : promotions) {
      Value copy = mapping.lookup(promotion.value);
      tile.builder.setInsertionPoint(copy.getDefiningOp());
      copy.replaceAllUsesWith(promotion.read(position, {}));
    }
  });
}

void finish(Kernel &kernel, NestOp nest) {
  resolveEdges(kernel.op, /*isInterior=*/false);
  nest.erase();
  simplify(kernel.op);
}

void runParts(ScheduleOp schedule, const Plan &plan, NestOp nest) {
  Plan parts{.axes = plan.axes, .groupSize = plan.groupSize};
  parts.axes.insert(parts.axes.begin() + plan.split - 1,
                    static_cast<int>(plan.axes.size()));
  Kernel kernel(schedule, parts, "_parts");
  Tile::forEach(kernel, nest, nullptr, runTile);
  finish(kernel, nest);
}

void apply(ScheduleOp schedule, bool contributes) {
  const Plan plan = fromAttribute<Plan>(schedule.getPlan());
  NestOp nest = *schedule.getOps<NestOp>().begin();
  const bool forCpu = schedule->getParentOfType<VariantOp>().getCpu();
  const Value factor =
      schedule.getFactors().empty() ? nullptr : schedule.getFactors()[0];
  if (plan.split)
    runParts(schedule, plan,
             splitReduction(nest, schedule.getFactors().back()));
  if (plan.jam > 1)
    unrollAndJam(nest, plan.axes[0], plan.jam);
  if (plan.vectorLoops && forCpu)
    vectorizeSums(nest);
  Value sums;
  if (holds<ScanOp>(nest)) {
    Kernel first(schedule, plan, "_sums");
    sums = sumChunks(first, nest, factor);
    simplify(first.op);
  }

  Kernel kernel(schedule, plan);
  promoteUpdates(kernel, nest, [&] {
    makeUpdatesAtomic(nest, forCpu);
    if (sums)
      scanChunks(kernel, nest, factor, sums);
    else if (plan.cooperation)
      cooperate(kernel, nest, factor);
    else
      Tile::forEach(kernel, nest, factor, runTile);
  });
  if (contributes) {
    kernel.builder.make<PublishOp>(kernel.host.service(Service::Partials));
    if (plan.getOwner() != Owner::Chunks)
      kernel.limitGroups(contributingGroupsPerUnit);
  }
  finish(kernel, nest);
}

/// It is the same for all of a device's schedules, so its name is too.
void addCombiner(ScheduleOp schedule) {
  Kernel kernel(
      schedule,
      {.groupSize = fromAttribute<Plan>(schedule.getPlan()).groupSize});
  kernel.op.setName((schedule->getParentOfType<func::FuncOp>().getName() +
                     (kernel.forCpu ? "_cpu_finish" : "_finish"))
                        .str());
  kernel.op.setCombines(true);
  kernel.op.getItemsMutable().assign(kernel.host.i64(kernel.plan.groupSize));
  kernel.builder.make<PublishOp>(kernel.host.service(Service::Partials));
}

struct ApplySchedules : impl::ApplySchedulesBase<ApplySchedules> {
  void runOnOperation() override {
    const bool hasResults = Results(getOperation()).slots > 0;
    for (VariantOp variant :
         llvm::to_vector(getOperation().getOps<VariantOp>())) {
      const auto stages = llvm::to_vector(variant.getOps<StageOp>());
      const auto *found = llvm::find_if(stages, holds<ContributeOp>);
      const StageOp contributor =
          found == stages.end() ? stages.back() : *found;
      for (StageOp stage : stages)
        for (ScheduleOp schedule : stage.getOps<ScheduleOp>()) {
          apply(schedule, hasResults && stage == contributor);
          if (hasResults && stage == stages.back())
            addCombiner(schedule);
        }
    }
  }
};

} // namespace
} // namespace tornado
