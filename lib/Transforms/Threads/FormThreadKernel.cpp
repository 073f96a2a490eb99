// The user has written the kernel, so there is nothing to choose. The loop over
// threads becomes a nest of one iteration, from which the stub learns what the
// task touches, and its body is the one schedule of the one variant.

#include "Group.h"
#include "tornado/Analysis/Flow.h"
#include "tornado/Analysis/Summary.h"
#include "tornado/Transforms/Passes.h"

using namespace mlir;

namespace tornado {
#define GEN_PASS_DEF_FORMTHREADKERNEL
#include "tornado/Transforms/Passes.h.inc"

namespace {

NestOp formNest(scf::ForOp threads) {
  Builder builder(threads);
  auto nest = builder.make<NestOp>(builder.i64(1));
  builder.fill(nest.getRegion(), builder.getI64Type(), [&](ValueRange counter) {
    IRMapping mapping;
    mapping.map(threads.getInductionVar(), counter[0]);
    mapping.map(threads.getRegionIterArgs(), threads.getInitArgs());
    for (Operation &op : threads.getBody()->without_terminator())
      builder.clone(op, mapping);
  });
  threads.replaceAllUsesWith(threads.getInitArgs());
  threads.erase();
  // No host can run the thread again, and throw.
  nest.walk([](TrapOp trap) {
    if (trap.getEnding() >= Ending::Thrown)
      trap.setEnding(Ending::Error);
  });
  return nest;
}

/// Leaves the builder in the kernel.
KernelOp openKernel(Builder &builder, ArrayRef<Value> sizes) {
  const Value always = builder.boolean(true), one = builder.i64(1),
              any = builder.i64(INT64_MAX);
  auto enter = [&](Operation *op) { builder.createBlock(&op->getRegion(0)); };
  enter(builder.make<VariantOp>("threads", false));
  enter(builder.make<StageOp>());
  auto schedule = builder.make<ScheduleOp>(
      "threads", "the task's own grid", always, one, ValueRange(),
      toAttribute(builder.getContext(), Plan{.axes = {0}}),
      /*takesGrid=*/true);
  enter(schedule);
  auto kernel = builder.make<KernelOp>(kernelNameOf(schedule), sizes, any,
                                       /*groupSize=*/1, ArrayRef<int>{-1, -1});
  enter(kernel);
  return kernel;
}

void numberSites(KernelOp kernel, Value thread) {
  unsigned traps = 0, prints = 0;
  kernel.walk([&](Operation *op) {
    if (isa<TrapOp, PrintOp>(op))
      Builder(op).make<SiteOp>(isa<TrapOp>(op) ? traps++ : prints++, thread);
  });
}

struct FormThreadKernel : impl::FormThreadKernelBase<FormThreadKernel> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    NestOp nest = formNest(*function.getOps<scf::ForOp>().begin());
    const bool isCooperative =
        holds<LocalMemoryOp, BarrierOp, LaneOp, BallotOp>(function);
    if (isCooperative)
      mark(function, cooperativeAttrName);

    Builder builder(nest);
    const SmallVector<Value> sizes = askSizes(builder, Question::GlobalSizeX);
    builder.setInsertionPointAfter(nest);
    KernelOp kernel = openKernel(builder, sizes);
    Value thread = builder.i64(0), isInGrid = builder.boolean(true);
    for (const unsigned axis : {2, 1, 0}) {
      auto grid = [&](GridQuery query) {
        return builder.make<GridOp>(query, axis);
      };
      const Value start = builder.mul(grid(GridQuery::GroupId),
                                      grid(GridQuery::LocalSize)),
                  id = builder.add(start, grid(GridQuery::LocalId));
      thread = builder.add(builder.mul(thread, sizes[axis]), id);
      isInGrid = builder.bitAnd(builder.less(id, sizes[axis]), isInGrid);
    }
    // Threads that work alone may have a last group that overhangs the grid.
    builder.ifThen(isCooperative ? builder.boolean(true) : isInGrid, [&] {
      IRMapping mapping;
      mapping.map(nest.getBody()->getArgument(0), thread);
      for (Operation &op : *nest.getBody())
        builder.clone(op, mapping);
    });
    numberSites(kernel, thread);
  }
};

} // namespace
} // namespace tornado
