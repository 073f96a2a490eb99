#include "tornado/Analysis/Reductions.h"

#include "llvm/ADT/BitVector.h"

using namespace mlir;

namespace tornado {

ValueSet mergeClosure(Value source, Operation *loop) {
  ValueSet closure;
  closure.insert(source);
  for (std::size_t next = 0; next < closure.size(); ++next)
    for (OpOperand &use : Value(closure[next]).getUses())
      if (use.getOwner() != loop->getRegion(0).front().getTerminator())
        closure.insert_range(mergedInto(use));
  return closure;
}

static bool isOwnYield(OpOperand &use, scf::ForOp loop, unsigned position) {
  return use.getOwner() == loop.getBody()->getTerminator() &&
         use.getOperandNumber() == position;
}

bool isRead(Value value, scf::ForOp loop, unsigned position) {
  return llvm::any_of(value.getUses(), [&](OpOperand &use) {
    if (use.getOwner() == loop.getBody()->getTerminator())
      return !isOwnYield(use, loop, position);
    return mergedInto(use).empty();
  });
}

static bool isOnlyAssigned(scf::ForOp loop, unsigned position) {
  return llvm::none_of(
      mergeClosure(loop.getRegionIterArg(position), loop),
      [&](Value value) { return isRead(value, loop, position); });
}

/// A helper with a local array may be called under a flag, as in `any || f()`.
static bool fillsScratch(Operation *op, const ForwardSlice &slice) {
  auto store = dyn_cast<StoreOp>(op);
  return store && store.getBuffer().getDefiningOp<AllocaOp>() &&
         llvm::none_of(
             op->getOperands(),
             [&](Value operand) { return slice.values.contains(operand); }) &&
         llvm::all_of(store.getBuffer().getUsers(), [&](Operation *user) {
           return slice.operations.contains(user);
         });
}

static std::optional<Reduction> classify(scf::ForOp loop,
                                         ArrayRef<unsigned> positions,
                                         const ForwardSlice &slice) {
  const unsigned position = positions.front();
  const Value carried = loop.getRegionIterArg(position);
  Reduction reduction{Reduction::Kind::Last,
                      SmallVector<unsigned, 2>(positions)};
  if (positions.size() == 1 && isOnlyAssigned(loop, position))
    return reduction;
  if (llvm::any_of(slice.operations,
                   [&](Operation *op) {
                     return hasOwnEffect(op) && !fillsScratch(op, slice);
                   }) ||
      !slice.values.contains(loop.getYieldedValues()[position]))
    return std::nullopt;

  auto chain = [&](unsigned bits) {
    return chainOperator(carried, slice.values, bits, [&](OpOperand &use) {
      return isOwnYield(use, loop, position);
    });
  };
  if (positions.size() == 1) {
    if (const auto op = chain(carried.getType().getIntOrFloatBitWidth()))
      return Reduction{Reduction::Kind::Simple, {position}, *op};
    if (const auto op =
            matchLogical(carried, loop.getYieldedValues()[position], slice))
      return Reduction{Reduction::Kind::Logical, {position}, *op};
    if ((carried.getType().isInteger(8) && chain(1) == Operator::Xor) ||
        isToggled(carried, loop.getYieldedValues()[position], slice))
      return Reduction{Reduction::Kind::Logical, {position}, Operator::Xor};
  }
  if (positions.size() == 2 && isComplexProduct(loop, positions)) {
    reduction.kind = Reduction::Kind::ComplexProduct;
    return reduction;
  }
  const std::optional<Preference> preference =
      matchBest(loop, positions, slice);
  if (!preference || !llvm::all_of(positions.drop_front(), [&](unsigned other) {
        return isOnlyAssigned(loop, other);
      }))
    return std::nullopt;
  reduction.kind = Reduction::Kind::Best;
  reduction.preference = *preference;
  return reduction;
}

static void reportCarried(scf::ForOp loop, unsigned position) {
  const Value carried = loop.getRegionIterArg(position);
  Location place = loop.getLoc();
  const ValueSet closure = mergeClosure(carried, loop);
  for (const Value value : llvm::reverse(closure))
    for (OpOperand &use : value.getUses())
      if (mergedInto(use).empty())
        place = use.getOwner()->getLoc();
  const StringRef name = nameOf(carried.getLoc());
  InFlightDiagnostic error = emitError(place);
  error << "iteration 1 reads "
        << (name.empty() ? "a variable" : "'" + name.str() + "'")
        << ", which iteration 0 writes";
  error.attachNote(loop.getLoc()) << "in this parallel loop";
  error.attachNote(place)
      << "assign it before use in every iteration, make it a plain "
         "reduction, or remove [[tornado::parallel]]";
  if (loop.getNumResults() > 1)
    error.attachNote(place) << "if two partial results can be merged, build "
                               "with --stdpar and write "
                               "std::transform_reduce(std::execution::par, "
                               "first, last, Summary{}, merge, summaryOfOne)";
}

SmallVector<Reduction> sortCarried(scf::ForOp loop,
                                   SmallVectorImpl<unsigned> &others) {
  const unsigned count = loop.getNumRegionIterArgs();
  SmallVector<ForwardSlice> slices;
  for (const Value carried : loop.getRegionIterArgs())
    slices.emplace_back(carried, loop);
  auto steers = [&](unsigned key, unsigned other) {
    return key != other &&
           slices[key].values.contains(loop.getYieldedValues()[other]);
  };

  SmallVector<Reduction> reductions;
  llvm::BitVector done(count);
  // A value that steers others goes first, and takes them as its companions.
  for (const bool leaders : {true, false})
    for (unsigned position = 0; position < count; ++position) {
      SmallVector<unsigned> positions{position};
      for (unsigned other = 0; other < count; ++other)
        if (steers(position, other))
          positions.push_back(other);
      const Value carried = loop.getRegionIterArg(position);
      if (done[position] || leaders != (positions.size() > 1) ||
          loop.getYieldedValues()[position] == carried)
        continue;
      std::optional<Reduction> reduction =
          classify(loop, positions, slices[position]);
      for (const unsigned member : positions) {
        if (done[member])
          reduction.reset();
        done.set(member);
      }
      if (reduction)
        reductions.push_back(*reduction);
      else
        others.push_back(position);
    }
  return reductions;
}

FailureOr<SmallVector<Reduction>> findReductions(scf::ForOp loop) {
  SmallVector<unsigned> others;
  SmallVector<Reduction> reductions = sortCarried(loop, others);
  for (const unsigned position : others)
    reportCarried(loop, position);
  if (!others.empty())
    return failure();
  return reductions;
}

} // namespace tornado
