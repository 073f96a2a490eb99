#include "Stages.h"

#include "tornado/Analysis/Domain.h"
#include "tornado/Dialect/Elements.h"

#include <numeric>

using namespace mlir;

namespace tornado {

Value flatIteration(Builder &builder, ArrayRef<scf::ForOp> loops) {
  Value iteration = builder.i64(0);
  for (scf::ForOp loop : loops)
    iteration = builder.add(builder.mul(iteration, countOf(loop)),
                            loop.getInductionVar());
  return iteration;
}

Stages::Stages(const Summary &source, VariantOp variant,
               ArrayRef<scf::ForOp> dimensions)
    : source(source), variant(variant), dimensions(dimensions),
      loop(dimensions.front()), host(variant), builder(loop) {}

Column Stages::allocate(Type type, Value count, StringRef name) {
  return {type, host.named(host.make<TemporaryOp>(
                               host.mul(count, byteWidth(type)), name),
                           name)};
}

void Stages::add(Value count, function_ref<void(Value)> body) {
  builder.setInsertionPoint(loop);
  builder.forRange(host.i64(0), count, host.i64(1), body);
}

void Stages::forPart(Value part, Value length, Value total,
                     function_ref<void(Value)> body) {
  const Value first = builder.mul(part, length);
  builder.forRange(
      builder.i64(0), builder.min(length, builder.sub(total, first)),
      builder.i64(1), [&](Value step) { body(builder.add(first, step)); });
}

void Stages::declineUnless(Builder &at, Value holds) const {
  at.ifThen(at.bitNot(holds), [&] {
    const Value status = at.i32(0);
    at.make<SiteOp>(source.traps.size(), at.i64(0));
    at.make<TrapOp>(Ending::Declined, status, "");
  });
}

static bool commute(const Access *a, const Access *b) {
  if (a->update && b->update)
    return a->type == b->type && a->update->kind == b->update->kind &&
           a->update->effect == b->update->effect;
  return a->mode == abi::Mode::Write && b->mode == abi::Mode::Write &&
         a->op->getOperand(0) == b->op->getOperand(0) &&
         isInvariant(a->op->getOperand(0), a->op->getParentOfType<NestOp>());
}

static void claim(Stages &stages, ArrayRef<const Access *> accesses,
                  const IRMapping &copies) {
  Builder &host = stages.host;
  const Value root = accesses[0]->buffer;
  unsigned piece = 0;
  for (const Access *access : accesses)
    piece = std::gcd(piece, access->width());
  const Value least = host.query(Query::LeastOffset, 0, root),
              pieces =
                  host.ceilDiv(host.query(Query::SpanBytes, 0, root), piece);
  const Column owners = stages.allocate(host.getI64Type(), pieces, "owners");
  stages.add(pieces, [&](Value index) {
    owners.set(stages.builder, index, stages.builder.i64(0));
  });
  for (const Access *access : accesses) {
    Operation *copy = copies.lookup(access->op);
    Builder at(copy);
    const Value own = at.add(flatIteration(at, stages.dimensions), 1),
                free = at.i64(0),
                first = at.udiv(at.sub(offsetOf(copy), least), piece);
    for (const unsigned next : llvm::seq(access->width() / piece)) {
      const Value owner = at.make<CompareExchangeOp>(
          free, own, owners.buffer,
          at.mul(at.add(first, next), sizeof(abi::U64)));
      stages.declineUnless(
          at, at.bitOr(at.equal(owner, free), at.equal(owner, own)));
    }
  }
}

void checkWindows(Stages &stages, const IRMapping &copies) {
  const AccessAnalysis &analysis = stages.source.analysis;
  SetVector<Value> roots;
  for (auto [number, access] : llvm::enumerate(analysis.accesses))
    if (access.isWindowed) {
      Operation *copy = copies.lookup(access.op);
      Builder at(copy);
      at.make<NoteOp>(number, bufferOf(copy), offsetOf(copy), Value())
          ->setAttr(windowedAttrName, at.getI64IntegerAttr(access.width()));
      roots.insert(access.buffer);
    }
  if (analysis.scope->getParentOp()->hasAttr(trustedAttrName))
    return;
  for (const Value root : roots) {
    SmallVector<const Access *> plain;
    for (const Access &access : analysis.accesses)
      if (access.buffer == root && !isSharedAtomic(access.op))
        plain.push_back(&access);
    if (llvm::any_of(
            plain,
            [](const Access *one) { return one->mode != abi::Mode::Read; }) &&
        !llvm::all_of(
            plain, [&](const Access *one) { return commute(one, plain[0]); }))
      claim(stages, plain, copies);
  }
}

} // namespace tornado
