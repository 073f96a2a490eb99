// Applies to each schedule's nest the transformations that its plan names. It
// decides nothing, and knows no kind of loop.

#include "Packed.h"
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
/// combine their results quickly. With several, a thread's end costs more.
constexpr std::int64_t contributingGroupsPerUnit = 32;

/// What a tile loads beyond its row's ends lies between what the rows before
/// and after it load.
void runMasked(Tile &tile) {
  Builder &builder = tile.builder;
  const Plan &plan = tile.kernel.plan;
  const SmallVector<Value, 3> limits = tile.limits();
  const Value row = tile.at({builder.i32(0), builder.i32(0)})
                        .lookup(tile.nest.getBody()->getArgument(plan.axes[1]));
  const Value hasNeighbours =
      builder.bitAnd(builder.less(builder.i64(0), row),
                     builder.less(builder.add(row, plan.layout.tile[1]),
                                  tile.nest.getCounts()[plan.axes[1]]));
  Value isWhole = builder.bitAnd(
      builder.equal(limits[0], builder.i32(plan.layout.tile[0])),
      builder.equal(limits[1], builder.i32(plan.layout.tile[1])));
  if (plan.skew)
    isWhole = builder.bitAnd(builder.equal(limits[2], builder.i32(0)), isWhole);
  builder.ifThen(
      builder.bitOr(hasNeighbours, isWhole),
      [&] {
        mark(tile.kernel.forall(Order::Interleaved, plan.layout, limits,
                                [&](Position position, Value) {
                                  IRMapping mapping = tile.at(position);
                                  for (Operation &op : *tile.nest.getBody())
                                    builder.clone(op, mapping);
                                }),
             maskedAttrName);
      },
      [&] {
        tile.runPoints([](const IRMapping &, Position, Value) {}, 0,
                       /*isRare=*/true);
      });
}

void runTile(Tile &tile) {
  if (tile.kernel.plan.overruns)
    return runMasked(tile);
  if (tile.kernel.plan.inStep)
    return runInStep(tile);
  if (tile.kernel.plan.records)
    return runOnRecords(tile);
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

/// Returns the plan for the kernel that combines the parts.
Plan runParts(ScheduleOp schedule, const Plan &plan, NestOp nest) {
  const bool forCpu = schedule->getParentOfType<VariantOp>().getCpu();
  Builder host = Builder::hostOf(nest);
  Cut cut{schedule.getFactors().back(), nullptr, plan.depth != 0};
  if (cut.isPadded)
    cut.length = host.i64(splitLength);
  else if (plan.stretches)
    cut.length = schedule.getFactors()[1];
  const NestOp parts = splitReduction(nest, cut);
  Plan first = plan;
  if (!plan.inStep && !plan.cooperation)
    first.owner = static_cast<int>(Owner::Threads);
  first.axes.insert(first.axes.begin() + plan.split - 1,
                    static_cast<int>(plan.axes.size()));
  Kernel kernel(schedule, first, "_parts");
  if (plan.cooperation)
    cooperate(kernel, parts, host.i64(llvm::Log2_32(plan.groupSize)));
  else
    Tile::forEach(kernel, parts, nullptr, runTile);
  finish(kernel, parts);
  if (forCpu)
    return {.axes = plan.axes,
            .owner = static_cast<int>(Owner::Chunks),
            .vectorLoops = 1};
  return {.axes = plan.axes,
          .owner = static_cast<int>(Owner::Groups),
          .groupSize = plan.inStep ? gpuGroupSize : plan.groupSize,
          .cooperation = 1,
          .unroll = 4};
}

SmallVector<PackedOperand, 2> packOperands(ScheduleOp schedule,
                                           const Plan &plan, NestOp nest,
                                           const SumOfProducts &product) {
  collapse(nest, {product.dimensions[0], product.dimensions[1], product.batch});
  SmallVector<PackedOperand, 2> operands;
  for (const unsigned side : {0, 1}) {
    Kernel kernel(schedule,
                  {.owner = static_cast<int>(Owner::Groups),
                   .groupSize = plan.groupSize == 1 ? 1 : gpuGroupSize},
                  side ? "_rows" : "_columns");
    pack(kernel, nest, product,
         operands.emplace_back(kernel.host, nest, product, plan, side));
    simplify(kernel.op);
  }
  return operands;
}

void apply(ScheduleOp schedule, bool contributes) {
  Plan plan = fromAttribute<Plan>(schedule.getPlan());
  NestOp nest = *schedule.getOps<NestOp>().begin();
  const bool forCpu = schedule->getParentOfType<VariantOp>().getCpu();
  if (plan.splitScans)
    splitRowScans(schedule, nest, findSharedLoops(nest).front(),
                  schedule.getFactors().back());
  else if (plan.split)
    plan = runParts(schedule, plan, nest);
  if (plan.balance)
    balance(schedule, nest, schedule.getFactors()[1], schedule.getFactors()[2]);
  std::optional<SumOfProducts> product;
  SmallVector<PackedOperand, 2> operands;
  if (plan.packs[0] >= 0) {
    product = findSumOfProducts(AccessAnalysis(nest), plan.axes);
    if (!product)
      return static_cast<void>(nest.emitOpError("has no operands to pack"));
    operands = packOperands(schedule, plan, nest, *product);
    plan.axes = {0, 1, 2};
  }
  if (plan.flat)
    collapse(nest, std::exchange(plan.axes, {0}));
  for (const unsigned axis : {0, 1})
    if (plan.jam[axis] > 1)
      unrollAndJam(nest, plan.axes[axis], plan.jam[axis]);
  if (plan.vectorLoops && forCpu)
    vectorizeSums(nest);
  else if (plan.vectorLoops && !plan.cooperation)
    vectorizeRecurrences(nest);
  // The rewrites above may have merged it with an equal value.
  const Value factor =
      schedule.getFactors().empty() ? nullptr : schedule.getFactors()[0];
  Value sums;
  if (plan.lookBack) {
    sums = clearBoard(schedule, nest, factor);
  } else if (holds<ScanOp>(nest)) {
    Kernel first(schedule, plan, "_sums");
    sums = sumChunks(first, nest, factor);
    simplify(first.op);
  }

  Kernel kernel(schedule, plan);
  if (plan.rowTables) {
    promoteRowUpdates(kernel, nest, factor);
    return finish(kernel, nest);
  }
  promoteUpdates(kernel, nest, [&] {
    makeUpdatesAtomic(nest, forCpu);
    if (sums)
      scanChunks(kernel, nest, factor, sums);
    else if (plan.cooperation)
      cooperate(kernel, nest, factor);
    else if (product)
      Tile::forEach(kernel, nest, nullptr, [&](Tile &tile) {
        multiplyPacked(tile, *product, operands);
      });
    else
      Tile::forEach(kernel, nest, factor, runTile);
  });
  if (contributes) {
    kernel.builder.make<PublishOp>(kernel.host.service(Service::Partials));
    // A scan needs a group for each stretch.
    if (plan.getOwner() != Owner::Chunks && !sums)
      kernel.limitGroups(
          Results(schedule->getParentOfType<func::FuncOp>()).slots > 2
              ? contributingGroupsPerUnit / 4
              : contributingGroupsPerUnit);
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

void finish(Kernel &kernel, NestOp nest) {
  resolveEdges(kernel.op, /*isInterior=*/false);
  nest.erase();
  simplify(kernel.op);
}

void runPlainly(ScheduleOp schedule, NestOp nest, Pair axes, StringRef suffix) {
  Kernel kernel(schedule, {.axes = std::move(axes), .groupSize = gpuGroupSize},
                suffix);
  Tile::forEach(kernel, nest, nullptr, runTile);
  finish(kernel, nest);
}

} // namespace tornado
