// Running totals along a few long rows or columns. The nest itself keeps the
// last steps.
//
//   nest i: { for k: use(k, s += f(i, k)); rest(s) }
//     ==>   nest i, p: sums[i][p] = the sum of f over part p
//           nest i: for p: { before[i][p] = s; s += sums[i][p] }
//           nest i, p: the steps of part p, from before[i][p]
//           nest i: { the remaining steps, from the total; rest(s) }

#include "Steps.h"
#include "Transformations.h"

#include "tornado/Transforms/Utils/Cleanup.h"
#include "tornado/Transforms/Utils/Evaluate.h"

using namespace mlir;

namespace tornado {
namespace {

constexpr int warpLevels = 5, groupLevels = 8;

class RowScanSplitter {
public:
  RowScanSplitter(ScheduleOp schedule, NestOp nest, const SharedLoop &scan,
                  Value parts)
      : schedule(schedule), nest(nest), loop(scan.loop), scan(scan),
        host(Builder::hostOf(nest)), builder(nest), parts(parts),
        pitch(host.add(parts, 1)),
        plan(fromAttribute<Plan>(schedule.getPlan())),
        rows(countOf(host, nest, plan.axes)) {
    for (const Type type : loop.getResultTypes())
      for (auto *arrays : {&sums, &before})
        arrays->push_back(host.named(
            host.make<TemporaryOp>(
                host.mul(host.mul(rows, pitch), byteWidth(type)), "sums"),
            "sums"));
  }

  void run() {
    addKernel("_sums", /*hasParts=*/true, &RowScanSplitter::sumPart);
    addKernel("_totals", /*hasParts=*/false, &RowScanSplitter::scanSums);
    addKernel("_parts", /*hasParts=*/true, &RowScanSplitter::runPart);
    builder.setInsertionPoint(loop);
    const Value done = host.mul(parts, plan.splitScans);
    loop.replaceAllUsesWith(
        runSteps({}, done, host.sub(countOf(loop), done),
                 read(before, nest.getBody()->getArguments(), parts)));
    loop.erase();
    simplify(nest);
  }

private:
  using Action = void (RowScanSplitter::*)(const IRMapping &, ValueRange row,
                                           Value part);

  void addKernel(StringRef suffix, bool hasParts, Action action) {
    Plan own = plan;
    SmallVector<Value> counts(nest.getCounts());
    if (hasParts) {
      own.axes.insert(own.axes.begin() + isDownColumns(),
                      static_cast<int>(counts.size()));
      counts.push_back(parts);
    }
    builder.setInsertionPoint(nest);
    auto made = builder.make<NestOp>(counts);
    builder.fill(made.getRegion(), ValueRange(counts).getTypes(),
                 [&](ValueRange counters) {
                   const ValueRange row = counters.drop_back(hasParts);
                   IRMapping mapping;
                   mapping.map(nest.getBody()->getArguments(), row);
                   evaluateCaptures(builder, loop, mapping);
                   (this->*action)(mapping, row, counters.back());
                 });
    simplify(made);
    if (hasParts && isDownColumns()) {
      for (const scf::ForOp steps : made.getOps<scf::ForOp>())
        steps->setAttr(unrollAttrName, builder.getI32IntegerAttr(8));
      return runPlainly(schedule, made, own.axes, suffix);
    }
    own.cooperation = 1;
    Kernel kernel(schedule, own, suffix);
    cooperate(kernel, made,
              hasParts
                  ? host.i64(warpLevels)
                  : host.select(host.less(parts, host.i64(1024)),
                                host.i64(warpLevels), host.i64(groupLevels)));
    finish(kernel, made);
  }

  /// Adjacent threads then take adjacent columns, each with a part to itself.
  bool isDownColumns() const { return plan.cooperation == 2; }

  Value offsetOf(ValueRange row, Value part, Type type) {
    const Value number = numberOf(builder, nest, row);
    return builder.mul(isDownColumns()
                           ? builder.add(builder.mul(part, rows), number)
                           : builder.add(builder.mul(number, pitch), part),
                       byteWidth(type));
  }

  SmallVector<Value> read(ValueRange arrays, ValueRange row, Value part) {
    SmallVector<Value> values;
    for (auto [array, type] : llvm::zip(arrays, loop.getResultTypes()))
      values.push_back(builder.load(type, array, offsetOf(row, part, type)));
    return values;
  }

  void write(ValueRange values, ValueRange arrays, ValueRange row, Value part) {
    for (auto [value, array] : llvm::zip(values, arrays))
      builder.store(value, array, offsetOf(row, part, value.getType()));
  }

  scf::ForOp runSteps(const IRMapping &mapping, Value first, Value count,
                      ValueRange initial) {
    return makeLoop(builder, loop, count, initial,
                    [&](Value step, ValueRange running) {
                      return cloneStep(builder, loop, mapping,
                                       builder.add(first, step), running);
                    });
  }

  void sumPart(const IRMapping &mapping, ValueRange row, Value part) {
    SmallVector<Value> identities;
    for (auto [reduction, type] :
         llvm::zip(scan.reductions, loop.getResultTypes()))
      identities.push_back(builder.constant(identityOf(reduction.op, type)));
    scf::ForOp steps = runSteps(mapping, builder.mul(part, plan.splitScans),
                                host.i64(plan.splitScans), identities);
    steps.walk([](StoreOp store) { store.erase(); });
    write(steps.getResults(), sums, row, part);
  }

  void scanSums(const IRMapping &mapping, ValueRange row, Value) {
    IRMapping own = mapping;
    const auto initial =
        llvm::map_to_vector(loop.getInitArgs(), [&](Value value) {
          return evaluate(builder, value, own, nest);
        });
    scf::ForOp totals = makeLoop(
        builder, loop, parts, initial, [&](Value part, ValueRange running) {
          SmallVector<Value> next = read(sums, row, part);
          write(running, before, row, part);
          for (auto [value, reduction, earlier] :
               llvm::zip(next, scan.reductions, running))
            value = builder.apply(reduction.op, earlier, value);
          return next;
        });
    write(totals.getResults(), before, row, parts);
  }

  void runPart(const IRMapping &mapping, ValueRange row, Value part) {
    const SmallVector<Value> initial = read(before, row, part);
    runSteps(mapping, builder.mul(part, plan.splitScans),
             host.i64(plan.splitScans), initial);
  }

  ScheduleOp schedule;
  NestOp nest;
  scf::ForOp loop;
  const SharedLoop &scan;
  Builder host, builder;
  Value parts, pitch;
  const Plan plan;
  Value rows;
  SmallVector<Value> sums, before;
};

} // namespace

void splitRowScans(ScheduleOp schedule, NestOp nest, const SharedLoop &scan,
                   Value parts) {
  RowScanSplitter(schedule, nest, scan, parts).run();
}

} // namespace tornado
