// A thread that must go along its row in order can still move the row's data a
// few vectors at a time.
//
//   for k: y[k] = s = f(s, x[k])
//     ==>   for k by 16: { v = x[k..k+15]; for each of v: ...; y[k..k+15] = w }

#include "Runs.h"
#include "Transformations.h"

using namespace mlir;

namespace tornado {

static void runInRuns(const SharedLoop &recurrence) {
  constexpr unsigned lanes = 16;
  scf::ForOp loop = recurrence.loop;
  const Run run = findRun(recurrence, lanes);
  Builder builder(loop);
  const IRMapping outside;
  RunEmitter runs(builder, loop, run, outside, /*forCpu=*/false);
  SmallVector<Variable> state;
  for (auto [initial, carried] :
       llvm::zip(loop.getInitArgs(), loop.getRegionIterArgs()))
    state.emplace_back(builder, initial, nameOf(carried.getLoc()));
  auto keep = [&](const IRMapping &step) {
    for (auto [next, variable] : llvm::zip(loop.getYieldedValues(), state))
      variable.set(builder, step.lookupOrDefault(next));
  };
  auto runSingly = [&](Value begin, Value end) {
    builder.forUnrolled(begin, end, builder.i32(1), 1,
                        [&](Value step) { keep(runs.runStep(step, state)); });
  };
  const Value count = builder.narrow(countOf(loop)),
              head = runs.findHead(count);
  const Value tail =
      builder.sub(count, builder.urem(builder.sub(count, head), run.lanes));
  runSingly(builder.i32(0), head);
  builder.forUnrolled(head, tail, builder.i32(run.lanes), 1, [&](Value first) {
    RunEmitter::Lanes steps = runs.start(first);
    for (IRMapping &step : steps) {
      runs.continueStep(step, state);
      keep(step);
    }
    runs.store(steps);
  });
  runSingly(tail, count);
  loop.replaceAllUsesWith(llvm::map_to_vector(
      state, [&](Variable variable) { return variable.get(builder); }));
  loop.erase();
}

void vectorizeRecurrences(NestOp nest) {
  llvm::for_each(findRecurrences(nest), runInRuns);
}

} // namespace tornado
