// Finds the arrays from outside that each iteration provably fills before it
// reads them. Before nests are formed, a small one becomes a local array.
// Afterwards the accesses of any other are marked, so that the variants give
// each iteration a row of a temporary. WorkArrays.h takes those with no proof.
//
//   for i: { for p: t[p] = f(i, p); use(t) }
//     ==>   for i: { float u[n]; for p: u[p] = f(i, p); use(u); if (last) t = u
//     }

#include "WorkArrays.h"
#include "tornado/Analysis/Intervals.h"
#include "tornado/Analysis/Scratch.h"
#include "tornado/Dialect/Elements.h"
#include "tornado/Transforms/Passes.h"

using namespace mlir;

namespace tornado {
#define GEN_PASS_DEF_PRIVATIZESCRATCH
#include "tornado/Transforms/Passes.h.inc"

namespace {

constexpr std::uint64_t maxLocalBytes = 16384;
constexpr std::int64_t maxRowBytes = 256 << 10;

void copyOutLast(const ScratchRow &row, Value copy, RootOp root,
                 const Domain &domain) {
  auto loop = cast<scf::ForOp>(row.loop);
  Builder builder(loop.getBody()->getTerminator());
  Value isLast = builder.boolean(true);
  for (; loop; loop = loop->getParentOfType<scf::ForOp>())
    isLast = builder.bitAnd(
        builder.equal(loop.getInductionVar(), builder.add(countOf(loop), -1)),
        isLast);
  builder.ifThen(isLast, [&] {
    const Value start = domain.materialize(builder, {row.start, {}});
    builder.forRange(
        builder.i64(0), row.count, builder.i64(1), [&](Value index) {
          const Value offset = builder.add(builder.mul(index, row.step), start);
          builder.store(builder.load(row.type, copy, offset), root, offset);
        });
  });
}

void makeLocal(RootOp root, scf::ForOp outermost) {
  const std::uint64_t size = root.getSize().value_or(0);
  if (size == 0 || size > maxLocalBytes)
    return;
  Domain domain(outermost);
  const std::optional<ScratchRow> row = findScratchRow(root, domain);
  if (!row || !outermost->isAncestor(row->loop) ||
      (!root.getScratch() && !isInRectangle(row->loop, outermost)))
    return;
  Builder builder(outermost);
  builder.make<PrivatizedOp>(root);
  builder.setInsertionPointToStart(cast<scf::ForOp>(row->loop).getBody());
  const Value copy = builder.allocate(size, Space::Private, root.getName());
  for (Operation *access : row->accesses)
    access->setOperand(access->getNumOperands() - 2, copy);
  if (!root.getScratch())
    copyOutLast(*row, copy, root, domain);
}

/// The launch then needs no inspection to find the extent.
void spellRange(Operation *access) {
  const ConstantIntRanges range = rangeAt(offsetOf(access), access);
  Builder builder(access);
  access->setOperand(
      access->getNumOperands() - 1,
      builder.min(builder.max(offsetOf(access),
                              builder.i64(range.smin().getSExtValue())),
                  builder.i64(range.smax().getSExtValue())));
}

void markAccesses(RootOp root, NestOp nest) {
  Domain domain(nest, Linearizer::Mode::Optimistic);
  const std::optional<ScratchRow> row = findScratchRow(root, domain);
  const bool isProved = row && isInRectangle(row->loop, nest);
  // A long row for each iteration would not fit, unlike one for each thread.
  const bool isLong =
      isProved && constantOf(row->count).value_or(0) * row->step > maxRowBytes;
  if (((!isProved || isLong) && privatizeWorkArray(root, nest)) || !isProved)
    return;
  for (Operation *access : row->accesses) {
    mark(access, privateAttrName);
    if (!domain.formOf(offsetOf(access)))
      spellRange(access);
  }
}

struct PrivatizeScratch : impl::PrivatizeScratchBase<PrivatizeScratch> {
  void runOnOperation() override {
    for (RootOp root : llvm::to_vector(getOperation().getOps<RootOp>())) {
      if (llvm::none_of(root->getUsers(), llvm::IsaPred<StoreOp>))
        continue;
      for (auto outermost : getOperation().getOps<scf::ForOp>())
        makeLocal(root, outermost);
      if (const NestOp nest = nestOf(getOperation()))
        markAccesses(root, nest);
    }
  }
};

} // namespace
} // namespace tornado
