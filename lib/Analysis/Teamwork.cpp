#include "tornado/Analysis/Teamwork.h"

#include "tornado/Analysis/Runs.h"

using namespace mlir;

namespace tornado {
namespace {

/// A load or a store, as a function of one loop's counter.
struct Step {
  Operation *op;
  Value buffer;
  unsigned width;
  std::optional<LinearValue> linear;

  std::optional<std::int64_t> stride() const {
    return linear ? linear->form.stride(0).constant() : std::nullopt;
  }
};

SmallVector<Step, 0> stepsOf(scf::ForOp loop) {
  Linearizer linearizer(loop);
  SmallVector<Step, 0> steps;
  loop.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (auto load = dyn_cast<LoadOp>(op))
      steps.push_back({op, load.getBuffer(), byteWidth(load.getType()),
                       linearizer.linearize(load.getOffset())});
    if (auto store = dyn_cast<StoreOp>(op))
      steps.push_back({op, store.getBuffer(),
                       byteWidth(store.getValue().getType()),
                       linearizer.linearize(store.getOffset())});
  });
  return steps;
}

/// Whether no other iteration touches, through `other`, what one stores.
bool keepsApart(const Step &store, const Step &other) {
  if (!store.stride() || !other.linear ||
      store.linear->form.strides.size() != 1 ||
      store.linear->form.strides != other.linear->form.strides ||
      llvm::any_of(other.linear->noWraps,
                   [](const NoWrap &part) { return part.bits < 31; }))
    return false;
  const auto gap =
      (other.linear->form.base - store.linear->form.base).constant();
  return gap && std::max<std::int64_t>(store.width, *gap + other.width) -
                        std::min<std::int64_t>(0, *gap) <=
                    std::abs(store.stride().value_or(0));
}

/// How an offset seems to grow with a counter, even where it is not linear in
/// the others. It takes no account of wrapping.
std::optional<std::int64_t> apparentStride(const AccessAnalysis &analysis,
                                           Value value, unsigned counter) {
  if (analysis.linearizer.counterNumber(value) == counter)
    return 1;
  if (!analysis.variesWith(value, counter))
    return 0;
  Operation *op = value.getDefiningOp();
  if (!isa_and_nonnull<arith::AddIOp, arith::MulIOp, arith::ExtSIOp,
                       arith::ExtUIOp, arith::TruncIOp>(op))
    return std::nullopt;
  const auto first = apparentStride(analysis, op->getOperand(0), counter);
  if (!first || op->getNumOperands() == 1)
    return first;
  const auto second = isa<arith::AddIOp>(op)
                          ? apparentStride(analysis, op->getOperand(1), counter)
                          : constantOf(op->getOperand(1));
  if (!second || *second != static_cast<std::int16_t>(*second) ||
      *first != static_cast<std::int16_t>(*first))
    return std::nullopt;
  return isa<arith::AddIOp>(op) ? *first + *second : *first * *second;
}

bool canReorder(const Reduction &reduction, scf::ForOp loop,
                const AccessAnalysis &analysis) {
  if (llvm::any_of(reduction.positions, [&](unsigned position) {
        return loop.getResult(position).getType().isF16();
      }))
    return false;
  const bool isFloat =
      !loop.getResult(reduction.positions[0]).getType().isInteger();
  if (reduction.kind == Reduction::Kind::Best)
    return !reduction.preference.orEqual &&
           !(isFloat && reduction.preference.isUnsigned);
  if (reduction.kind != Reduction::Kind::Simple)
    return false;
  if (reduction.op != Operator::AddFloat && reduction.op != Operator::MulFloat)
    return true;
  // An inspector must get the very sum that the device gets.
  return (loop->hasAttr(parallelAttrName) ||
          !analysis.scope->getParentOp()->hasAttr(unfusedAttrName)) &&
         !isSteeredByFloats(analysis) &&
         (reduction.op == Operator::AddFloat ||
          llvm::all_of(analysis.accesses, [&](const Access &access) {
            return analysis.isExact(access);
          }));
}

} // namespace

std::optional<SpreadLoop> findSpread(const AccessAnalysis &analysis,
                                     scf::ForOp loop) {
  if (!analysis.linearizer.counterNumber(loop.getInductionVar()))
    return std::nullopt;
  SmallVector<unsigned> others;
  SpreadLoop spread{loop, sortCarried(loop, others)};
  if (!others.empty() ||
      !llvm::all_of(spread.reductions, [&](const Reduction &reduction) {
        return canReorder(reduction, loop, analysis);
      }))
    return std::nullopt;

  const SmallVector<Step, 0> steps = stepsOf(loop);
  for (const Step &step : steps) {
    const auto same = llvm::filter_to_vector<4>(
        steps, [&](const Step &other) { return other.buffer == step.buffer; });
    if (isa<StoreOp>(step.op) && !llvm::all_of(same, [&](const Step &other) {
          return keepsApart(step, other);
        }))
      return std::nullopt;
    const bool storesLast =
        llvm::none_of(ArrayRef(same).drop_back(),
                      [](const Step &other) { return isa<StoreOp>(other.op); });
    if (step.op->getParentOp() == loop && step.stride() == step.width &&
        !step.linear->mayWrap && storesLast)
      spread.contiguous.push_back(step.op);
  }
  return spread;
}

std::optional<Teamwork> findTeamwork(const AccessAnalysis &analysis,
                                     unsigned x) {
  // A warp's accesses then still fall in a few cache lines.
  constexpr std::int64_t maxStride = 64;
  Teamwork found;
  std::optional<unsigned> along, across;
  for (Operation &op : *cast<NestOp>(analysis.scope).getBody()) {
    auto loop = dyn_cast<scf::ForOp>(op);
    std::optional<SpreadLoop> spread =
        loop ? findSpread(analysis, loop) : std::nullopt;
    // One member does the effects, so no other may need what comes of them.
    if (!spread && hasEffect(&op) && !op.use_empty())
      return std::nullopt;
    if (!spread)
      continue;
    const auto counter =
        analysis.linearizer.counterNumber(loop.getInductionVar());
    const Run run = findRun(*spread, 4);
    for (const Step &step : stepsOf(loop)) {
      const auto *access =
          llvm::find_if(analysis.accesses, [&](const Access &known) {
            return known.op == step.op;
          });
      if (access == analysis.accesses.end() ||
          !analysis.variesWith(access->offset, x) || step.stride() == 0)
        continue;
      if (access->hasUnitStride(x) ||
          (!access->linear &&
           apparentStride(analysis, access->offset, x) == step.width))
        across = across ? across : counter;
      else if (std::abs(step.stride().value_or(maxStride + 1)) <= maxStride ||
               loop->hasAttr(parallelAttrName) || run.isContiguous(step.op))
        along = along ? along : counter;
    }
    found.loops.push_back(std::move(*spread));
  }
  if (!along && !across)
    return std::nullopt;
  found.counter = along.value_or(across.value_or(0));
  found.interleaves = !along;
  return found;
}

} // namespace tornado
