// Builds a function for each variant of a nest. A plain kernel starts with its
// own copy of the nest, lowers what a device lacks, and then spreads the
// iterations over the grid. The other strategies clone the parts that they
// need.

#include "Kernel.h"
#include "tornado/Transforms/Occupancy.h"
#include "tornado/Transforms/Passes.h"

using namespace mlir;

namespace tornado {
#define GEN_PASS_DEF_SCHEDULEKERNELS
#include "tornado/Transforms/Passes.h.inc"

namespace {

/// The copy runs the part of each dimension that the launch names, so that a
/// loop can run in batches.
NestOp copyNest(Kernel &kernel) {
  auto nest =
      cast<NestOp>(kernel.builder.clone(*kernel.source(), kernel.mapping));
  Builder top(nest);
  top.setInsertionPointToStart(nest.getBody());
  for (BlockArgument counter : nest.getBody()->getArguments()) {
    const unsigned dimension = counter.getArgNumber();
    nest->setOperand(dimension,
                     kernel.parameter(abi::Parameter::Count, dimension));
    const Value shifted =
        top.add(kernel.parameter(abi::Parameter::First, dimension), counter);
    counter.replaceAllUsesExcept(shifted, shifted.getDefiningOp());
  }
  return nest;
}

/// `emit` runs the iterations of the copy.
void emitFromCopy(Kernel &kernel, function_ref<void(Kernel &, NestOp)> emit) {
  Builder &builder = kernel.builder;
  NestOp nest = copyNest(kernel);
  if (!kernel.variant.isTuned)
    makeUpdatesAtomic(kernel);
  else if (kernel.variant.forCpu)
    loosenInnerSums(kernel);
  lowerRows(kernel, nest);
  lowerLogging(kernel, nest);
  auto run = [&] {
    const OpBuilder::InsertionGuard guard(builder);
    if (!kernel.plan.traps.empty())
      builder.createBlock(&builder.make<ScopeOp>().getRegion());
    emit(kernel, nest);
  };
  kernel.variant.keepsTables ? collectInTables(kernel, run) : run();
  nest.erase();
}

void emitMain(Kernel &kernel) {
  switch (kernel.variant.strategy) {
  case Strategy::Plain:
    return emitFromCopy(kernel, emitIterations);
  case Strategy::Contraction:
    return emitContraction(kernel);
  case Strategy::Window:
    return emitWindow(kernel);
  case Strategy::Transposition:
    return emitTransposition(kernel);
  case Strategy::Teams:
    return emitTeams(kernel);
  case Strategy::Blocks:
    return emitBlocks(kernel);
  case Strategy::Scan:
    return emitFromCopy(kernel, emitScan);
  }
}

/// Left alone, a kernel with a large block of running values takes all
/// registers, though with two groups one computes while the other waits. And a
/// team with several rows takes too few to have all their loads in flight,
/// while too many teams with several passes push their rows out of the cache.
void chooseOccupancy(Kernel &kernel) {
  unsigned variables = 0;
  kernel.function.walk([&](AllocaOp) { ++variables; });
  if (variables > 32 ||
      (kernel.variant.strategy == Strategy::Teams &&
       (kernel.variant.lanes > 1 || kernel.plan.teamwork->loops.size() > 1)))
    kernel.function->setAttr(
        occupancyAttrName,
        kernel.builder.getI32IntegerAttr(variables > 32 ? 2 : 4));
}

/// The first kernel of a scan keeps its results after those of the main one.
void build(const KernelPlan &plan, const VariantPlan &variant, ModuleOp module,
           bool isFirst) {
  Kernel kernel(plan, variant, isFirst ? variant.firstKernel : variant.kernel,
                module);
  Builder &builder = kernel.builder;
  if (variant.strategy != Strategy::Plain)
    kernel.function->setAttr(groupSizeAttrName,
                             builder.getI32IntegerAttr(variant.maxGroupSize));
  Partials partials(kernel);
  isFirst ? emitFromCopy(kernel, emitScanSums) : emitMain(kernel);
  if (variant.strategy != Strategy::Plain && !variant.forCpu)
    chooseOccupancy(kernel);
  if (plan.accumulators.empty())
    return;
  partials.lowerContributions();
  const Value record = builder.add(
      flatten(kernel, GridQuery::GroupId, GridQuery::GroupCount), 1);
  partials.publish(
      isFirst ? builder.add(record, kernel.parameter(abi::Parameter::Groups))
              : record);
}

void buildFinish(const KernelPlan &plan, const VariantPlan &variant,
                 ModuleOp module) {
  Kernel kernel(plan, variant, variant.finishKernel, module);
  Partials partials(kernel);
  partials.gatherGroups();
  partials.publish(kernel.builder.i64(0));
}

struct ScheduleKernels : impl::ScheduleKernelsBase<ScheduleKernels> {
  void runOnOperation() override {
    for (auto function :
         llvm::to_vector(getOperation().getOps<func::FuncOp>())) {
      const NestOp nest = nestOf(function);
      if (!nest)
        continue;
      const KernelPlan plan(nest);
      for (const bool forCpu : {false, true}) {
        Builder builder(function);
        auto module =
            builder.make<ModuleOp>(kernelModuleName(function, forCpu));
        if (function->hasAttr(unfusedAttrName) ||
            isSteeredByFloats(plan.analysis))
          module->setAttr(unfusedAttrName, builder.getUnitAttr());
        if (function->hasAttr(approximateAttrName) &&
            !isSteeredByFloats(plan.analysis))
          module->setAttr(approximateAttrName, builder.getUnitAttr());
        const VariantPlan *last = nullptr;
        for (const VariantPlan &variant : plan.variants) {
          if (variant.forCpu != forCpu)
            continue;
          if (!variant.firstKernel.empty())
            build(plan, variant, module, /*isFirst=*/true);
          build(plan, *(last = &variant), module, /*isFirst=*/false);
        }
        if (last && !last->finishKernel.empty())
          buildFinish(plan, *last, module);
      }
    }
  }
};

} // namespace
} // namespace tornado
