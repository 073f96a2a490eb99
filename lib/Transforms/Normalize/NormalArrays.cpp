#include "NormalForm.h"
#include "WorkArrays.h"

#include "tornado/Analysis/Scratch.h"
#include "tornado/Dialect/Elements.h"
#include "tornado/Transforms/Utils/Cleanup.h"
#include "tornado/Transforms/Utils/Loops.h"

using namespace mlir;

namespace tornado {

static void expand(const ScratchRow &row, RootOp root, VariantOp variant,
                   Domain &domain) {
  auto loop = cast<scf::ForOp>(row.loop);
  Builder host(variant);
  const Value count = host.max(row.count, host.i64(0)),
              start = domain.materialize(host, {row.start, {}});
  const Expansion rows(loop, host.mul(count, row.step), root.getName(), domain);
  for (Operation *access : row.accesses) {
    Builder builder(access);
    const Value inRow = builder.sub(offsetOf(access), start);
    setPlace(access, rows.buffer, builder.add(rows.offset(builder), inRow));
    access->removeAttr(privateAttrName);
  }
  if (root.getScratch())
    return;

  IRMapping last;
  Value copied = count;
  for (; loop; loop = loop->getParentOfType<scf::ForOp>()) {
    last.map(loop.getInductionVar(), host.add(countOf(loop), -1));
    const Value zero = host.i64(0);
    copied = host.select(host.less(zero, countOf(loop)), copied, zero);
  }
  const Value from = rows.offset(host, last);
  Builder builder(row.accesses.front());
  builder.setInsertionPointToEnd(variant.getBody());
  mark(builder.forRange(host.i64(0), copied, host.i64(1),
                        [&](Value index) {
                          const Value at = builder.mul(index, row.step);
                          const Value value = builder.load(
                              row.type, rows.buffer, builder.add(from, at));
                          builder.store(value, root, builder.add(start, at));
                        }),
       independentAttrName);
}

LogicalResult expandScratchRows(VariantOp variant) {
  ValueSet roots;
  for (Operation *access : accessesIn(variant))
    if (access->hasAttr(privateAttrName))
      roots.insert(bufferOf(access));
  for (const Value root : roots) {
    Domain domain(variant, Linearizer::Mode::Optimistic);
    const std::optional<ScratchRow> row = findScratchRow(root, domain);
    if (!row)
      return variant.emitOpError("has a scratch row that is not filled");
    domain.commit(variant);
    expand(*row, root.getDefiningOp<RootOp>(), variant, domain);
  }
  return success();
}

/// With more, the elements would not stay in registers anyway.
static constexpr std::int64_t maxUnrolledSteps = 8;
static constexpr unsigned maxUnrolledOperations = 256;

static bool isWorthUnrolling(scf::ForOp loop) {
  const std::int64_t count =
      countOf(loop) ? constantOf(countOf(loop)).value_or(0) : 0;
  return count > 0 && count <= maxUnrolledSteps &&
         !loop->hasAttr(independentAttrName) &&
         count * countOperations(loop) <= maxUnrolledOperations &&
         llvm::any_of(accessesIn(loop), [&](Operation *access) {
           return bufferOf(access).getDefiningOp<AllocaOp>() &&
                  isInvariant(bufferOf(access), loop) &&
                  backwardSlice(offsetOf(access), loop)
                      .contains(loop.getInductionVar());
         });
}

static void unroll(scf::ForOp loop) {
  Builder builder(loop);
  SmallVector<Value> running(loop.getInitArgs());
  for (const std::int64_t step :
       llvm::seq(constantOf(countOf(loop)).value_or(0))) {
    IRMapping mapping;
    mapping.map(loop.getInductionVar(), builder.i64(step));
    mapping.map(loop.getRegionIterArgs(), running);
    for (Operation &op : loop.getBody()->without_terminator())
      builder.clone(op, mapping);
    running = llvm::map_to_vector(loop.getYieldedValues(), [&](Value next) {
      return mapping.lookupOrDefault(next);
    });
  }
  loop.replaceAllUsesWith(running);
  loop.erase();
}

void narrowLocalArrays(VariantOp variant) {
  SmallVector<AllocaOp> arrays;
  variant.walk([&](AllocaOp array) { arrays.push_back(array); });
  if (arrays.empty())
    return;
  Domain domain(variant);
  for (AllocaOp array : arrays)
    if (const std::optional<ScratchRow> row = findScratchRow(array, domain))
      array->moveBefore(&cast<scf::ForOp>(row->loop).getBody()->front());
    else
      narrowWorkArray(array, variant);
  variant.walk([&](scf::ForOp loop) {
    if (isWorthUnrolling(loop))
      unroll(loop);
  });
  tidy(variant);
  Domain unrolled(variant);
  rebuildOffsets(unrolled);
  tidy(variant);
}

} // namespace tornado
