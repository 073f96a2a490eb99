#include "Runs.h"

#include "tornado/Dialect/Plan.h"
#include "tornado/Transforms/Utils/Evaluate.h"
#include "tornado/Transforms/Utils/Vectors.h"

using namespace mlir;

namespace tornado {

static unsigned widthOf(Operation *access) {
  return byteWidth(elementOf(access));
}

RunEmitter::RunEmitter(Builder &builder, scf::ForOp loop, const Run &run,
                       const IRMapping &outside, bool forCpu)
    : builder(builder), loop(loop), run(run), outside(outside), forCpu(forCpu) {
}

IRMapping RunEmitter::mappingAt(Value step) {
  IRMapping mapping = outside;
  mapping.map(loop.getInductionVar(), builder.widen(step));
  return mapping;
}

Value RunEmitter::addressAt(Operation *access, Value step) {
  IRMapping mapping = mappingAt(step);
  return builder.add(
      builder.make<AddressOp>(outside.lookupOrDefault(bufferOf(access))),
      evaluate(builder, offsetOf(access), mapping, loop));
}

/// A CPU's compiler joins adjacent loads by itself, whatever their alignment.
unsigned RunEmitter::pieceOf(const Run::Contiguous &contiguous) const {
  return forCpu ? 1
                : std::min(contiguous.piece,
                           vectorBytes / widthOf(contiguous.access));
}

Value RunEmitter::valueAt(const Run::Dividend &dividend, Value step) {
  IRMapping mapping = mappingAt(step);
  return builder.widen(evaluate(builder, dividend.value, mapping, loop));
}

Value RunEmitter::findMisfit(Value step) {
  Value misfit = builder.i64(0);
  for (const Run::Dividend &dividend : run.dividends)
    misfit = builder.bitOr(
        builder.bitAnd(valueAt(dividend, step),
                       builder.i64((dividend.mustBeNatural ? INT64_MIN : 0) |
                                   (run.lanes - 1))),
        misfit);
  for (const Run::Contiguous &contiguous : run.contiguous)
    if (pieceOf(contiguous) > 1)
      misfit = builder.bitOr(
          builder.urem(addressAt(contiguous.access, step),
                       pieceOf(contiguous) * widthOf(contiguous.access)),
          misfit);
  return misfit;
}

/// It is where the first dividend is aligned, or else the narrowest access.
Value RunEmitter::findHead(Value count) {
  Value lead = builder.i64(0);
  if (!run.dividends.empty()) {
    lead = valueAt(run.dividends[0], builder.i32(0));
  } else if (!forCpu) {
    Operation *narrowest =
        llvm::min_element(run.contiguous, [](const auto &a, const auto &b) {
          return widthOf(a.access) < widthOf(b.access);
        })->access;
    lead =
        builder.udiv(addressAt(narrowest, builder.i32(0)), widthOf(narrowest));
  }
  const Value excess = builder.narrow(builder.urem(lead, run.lanes));
  const Value head = builder.min(
      builder.urem(builder.sub(builder.i32(run.lanes), excess), run.lanes),
      builder.add(count, -1));
  const Value misfit = findMisfit(head);
  return builder.named(
      builder.select(builder.equal(misfit, builder.i64(0)), head, count),
      "head");
}

void RunEmitter::load(const Run::Contiguous &contiguous, Lanes &lanes,
                      Bytewise &bytewise) {
  auto load = cast<LoadOp>(contiguous.access);
  const Value buffer = outside.lookupOrDefault(load.getBuffer()),
              offset = evaluate(builder, load.getOffset(), lanes[0], loop);
  const unsigned piece = pieceOf(contiguous);
  if (load.getType().isInteger(8) && piece > 1 && run.lanes >= 4)
    return bytewise.load(load, buffer, offset, piece);
  for (unsigned first = 0; first < run.lanes; first += piece)
    for (auto [index, element] : llvm::enumerate(
             loadVector(builder, load.getType(), buffer,
                        builder.add(offset, first * widthOf(load)), piece)))
      lanes[first + index].map(load.getResult(), element);
}

RunEmitter::Lanes RunEmitter::start(Value first,
                                    function_ref<void(Bytewise &)> then) {
  Lanes lanes;
  first = builder.resize(first, builder.getI64Type(), /*isSigned=*/false);
  for (const unsigned index : llvm::seq(run.lanes))
    lanes.push_back(mappingAt(builder.add(first, index)));
  Bytewise bytewise(builder, lanes);
  auto share = [&](Operation *op) {
    for (const Value result : op->getResults()) {
      const Value value = evaluate(builder, result, lanes[0], loop);
      for (IRMapping &lane : lanes)
        lane.map(result, value);
    }
  };
  // Loads come before any branch, so that they wait together.
  llvm::for_each(llvm::make_filter_range(run.shared, llvm::IsaPred<LoadOp>),
                 share);
  for (const Run::Contiguous &contiguous : run.contiguous)
    if (isa<LoadOp>(contiguous.access))
      load(contiguous, lanes, bytewise);
  llvm::for_each(run.shared, share);
  for (Operation &op : *loop.getBody())
    bytewise.follow(op, [&](Value value) {
      // A packer has no values for the other operand.
      return isInvariant(value, loop->getParentOfType<NestOp>()) ||
             (lanes[0].contains(value) &&
              (isInvariant(value, loop) ||
               llvm::is_contained(run.shared, value.getDefiningOp())));
    });
  if (then)
    then(bytewise);
  return lanes;
}

void RunEmitter::continueStep(IRMapping &lane, ArrayRef<Variable> state) {
  for (auto [carried, variable] : llvm::zip(loop.getRegionIterArgs(), state))
    lane.map(carried, variable.get(builder));
  for (Operation &op : loop.getBody()->without_terminator())
    if (!(op.getNumResults() && lane.contains(op.getResult(0))) &&
        !run.isContiguous(&op))
      builder.clone(op, lane);
}

IRMapping RunEmitter::runStep(Value step, ArrayRef<Variable> state) {
  IRMapping mapping = mappingAt(step);
  for (auto [carried, variable] : llvm::zip(loop.getRegionIterArgs(), state))
    mapping.map(carried, variable.get(builder));
  for (Operation &op : loop.getBody()->without_terminator())
    builder.clone(op, mapping);
  return mapping;
}

void RunEmitter::store(Lanes &lanes) {
  for (const Run::Contiguous &contiguous : run.contiguous)
    if (auto store = dyn_cast<StoreOp>(contiguous.access))
      storeVector(builder,
                  llvm::map_to_vector(lanes,
                                      [&](const IRMapping &lane) {
                                        return lane.lookupOrDefault(
                                            store.getValue());
                                      }),
                  outside.lookupOrDefault(store.getBuffer()),
                  lanes[0].lookup(store.getOffset()));
}

} // namespace tornado
