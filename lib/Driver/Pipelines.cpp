#include "tornado/Driver/Pipelines.h"

#include "tornado/Transforms/Passes.h"

#include "mlir/Pass/PassRegistry.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;

namespace tornado {

// Canonical form would hide reductions, and unroll an annotated loop that has
// one iteration, so it comes after the nest is formed.
void addInference(OpPassManager &function, bool hasEffect) {
  function.addPass(createHoistInvariants());
  if (hasEffect)
    function.addPass(createCSEPass());
  function.addPass(createCarryKeys());
  function.addPass(createInferScans());
  function.addPass(createInferReductions());
  function.addPass(createPrivatizeScratch());
  function.addPass(createPrivatizeArrays());
  function.addPass(createFormNest());
  function.addPass(createCSEPass());
  function.addPass(createMergeStores());
  function.addPass(createCanonicalizerPass());
  function.addPass(createCSEPass());
  function.addPass(createInferCounters());
  function.addPass(createSplitUpdates());
  function.addPass(createPrivatizeScratch());
  function.addPass(createCheckDependences());
  function.addPass(createAccumulateFixedUpdates());
}

void addNormalize(OpPassManager &module) {
  module.addNestedPass<func::FuncOp>(createMakeVariants());
}

// Only now is it known which differences are terms of a sum.
void addLoops(OpPassManager &module) {
  module.addNestedPass<func::FuncOp>(createRestructureLoops());
  module.addNestedPass<func::FuncOp>(createRoundDifferences());
}

void addSelect(OpPassManager &module) {
  module.addNestedPass<func::FuncOp>(createSelectSchedules());
}

void addTile(OpPassManager &module) {
  module.addNestedPass<func::FuncOp>(createApplySchedules());
  module.addNestedPass<func::FuncOp>(createPlaceBarriers());
  module.addNestedPass<func::FuncOp>(createBuildSurveys());
}

static void addOutlining(OpPassManager &module) {
  module.addPass(createOutlineKernels());
  OpPassManager &kernels = module.nest<ModuleOp>().nest<func::FuncOp>();
  kernels.addPass(createHoistInvariants());
  kernels.addPass(createCSEPass());
}

void addKernels(OpPassManager &module) {
  module.addNestedPass<func::FuncOp>(createMapToThreads());
  module.addNestedPass<func::FuncOp>(createVectorize());
  addOutlining(module);
}

void addThreads(OpPassManager &module) {
  OpPassManager &function = module.nest<func::FuncOp>();
  function.addPass(createFormThreadKernel());
  function.addPass(createConverge());
  function.addPass(createMapToThreads());
  addOutlining(module);
}

void registerPipelines() {
  auto add = [](StringRef name, StringRef summary,
                void (*build)(OpPassManager &)) {
    const PassPipelineRegistration<> registration(name, summary, build);
  };
  add("infer", "From an extracted loop to the source's nest",
      [](OpPassManager &module) { addInference(module.nest<func::FuncOp>()); });
  add("normalize", "Adds variants, with loops in normal form", addNormalize);
  add("loops", "Restructures the loops of variants into nests", addLoops);
  add("select", "Gives each nest its schedules", addSelect);
  add("tile", "Applies schedules, giving kernels in tile form", addTile);
  add("kernels", "Turns the tile form into functions of one thread",
      addKernels);
  add("thread-level", "From an extracted thread-level task to its kernel",
      addThreads);
}

} // namespace tornado
