#include "tornado/Analysis/Cooperation.h"

#include "tornado/Analysis/ByteSums.h"
#include "tornado/Analysis/Reuse.h"
#include "tornado/Analysis/Scans.h"

using namespace mlir;

namespace tornado {
namespace {

/// A load or a store, as a function of one loop's counter.
struct Step {
  Operation *op;
  Array array;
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
    if (isa<LoadOp, StoreOp>(op) && !bufferOf(op).getDefiningOp<AllocaOp>())
      steps.push_back({op, arrayOf(bufferOf(op)), byteWidth(elementOf(op)),
                       isInvariant(bufferOf(op), loop)
                           ? linearizer.linearize(offsetOf(op))
                           : std::nullopt});
  });
  return steps;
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

/// A team goes through a scan in rounds, which the whole group must share.
bool takeAsScans(SharedLoop &shared) {
  scf::ForOp loop = shared.loop;
  if (!isInvariant(countOf(loop), loop->getParentOfType<NestOp>()) ||
      holds<AllocaOp, scf::WhileOp>(loop))
    return false;
  shared.isScan = true;
  shared.reductions.clear();
  for (const unsigned position : llvm::seq(loop.getNumResults()))
    if (const std::optional<Scan> scan = matchScan(loop, position))
      shared.reductions.push_back(
          {Reduction::Kind::Simple, {position}, scan->kind});
  return shared.reductions.size() == loop.getNumResults();
}

} // namespace

bool canReorder(const Reduction &reduction, scf::ForOp loop) {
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
  auto function = loop->getParentOfType<func::FuncOp>();
  return (loop->hasAttr(parallelAttrName) ||
          !function->hasAttr(unfusedAttrName)) &&
         !function->hasAttr(reduction.op == Operator::AddFloat
                                ? steeredAttrName
                                : inspectedAttrName);
}

static SmallVector<Operation *> findContiguous(scf::ForOp loop) {
  SmallVector<Operation *> contiguous;
  const SmallVector<Step, 0> steps = stepsOf(loop);
  for (const Step &step : steps) {
    const auto same = llvm::filter_to_vector<4>(
        steps, [&](const Step &other) { return other.array == step.array; });
    const bool storesLast =
        llvm::none_of(ArrayRef(same).drop_back(),
                      [](const Step &other) { return isa<StoreOp>(other.op); });
    if (step.op->getParentOp() == loop && step.stride() == step.width &&
        !step.linear->mayWrap && storesLast)
      contiguous.push_back(step.op);
  }
  return contiguous;
}

std::optional<SharedLoop> findSharedLoop(scf::ForOp loop, bool mayTally) {
  if (!countOf(loop) || !(loop->hasAttr(independentAttrName) ||
                          (mayTally && loop->hasAttr(talliesAttrName))))
    return std::nullopt;
  SmallVector<unsigned> others;
  SharedLoop shared{loop, sortCarried(loop, others)};
  if ((!others.empty() && !takeAsScans(shared)) ||
      !llvm::all_of(shared.reductions, [&](const Reduction &reduction) {
        return canReorder(reduction, loop);
      }))
    return std::nullopt;
  shared.contiguous = findContiguous(loop);
  return shared;
}

SmallVector<SharedLoop, 1> findRecurrences(NestOp nest) {
  constexpr unsigned maxOperations = 64;
  SmallVector<SharedLoop, 1> found;
  for (const scf::ForOp loop : nest.getOps<scf::ForOp>())
    if (countOf(loop) && isInvariant(countOf(loop), nest) &&
        loop->hasAttr(independentAttrName) && !findSharedLoop(loop) &&
        countOperations(loop) <= maxOperations &&
        !holds<scf::WhileOp, TrapOp, AllocaOp>(loop) &&
        llvm::none_of(*scf::ForOp(loop).getBody(),
                      [](Operation &op) { return holds<scf::ForOp>(&op); }))
      if (auto contiguous = findContiguous(loop); !contiguous.empty())
        found.push_back({loop, {}, std::move(contiguous)});
  return found;
}

/// One thread does all that follows the last shared loop. Before that, all run
/// the scalar code and one does its effects, so no other may need what comes of
/// them.
SmallVector<SharedLoop, 2> findSharedLoops(NestOp nest) {
  SmallVector<SharedLoop, 2> loops;
  Block &core = coreOf(nest);
  for (Operation &op : core) {
    auto loop = dyn_cast<scf::ForOp>(op);
    const bool touchesPrivate =
        llvm::any_of(accessesIn(&op), [&](Operation *access) {
          return bufferOf(access).getDefiningOp<AllocaOp>() &&
                 isInvariant(bufferOf(access), &op);
        });
    if (touchesPrivate || holds<TrapOp>(&op))
      break;
    if (auto shared = loop ? findSharedLoop(loop) : std::nullopt)
      loops.push_back(std::move(*shared));
    else if (hasEffect(&op) && !op.use_empty())
      break;
  }
  return loops;
}

std::optional<Cooperation> findCooperation(const AccessAnalysis &analysis,
                                           ArrayRef<SharedLoop> loops,
                                           unsigned x) {
  // A warp's accesses then still fall in a few cache lines.
  constexpr std::int64_t maxStride = 64;
  Cooperation found{llvm::to_vector<2>(loops)};
  scf::ForOp along, across;
  for (const SharedLoop &shared : found.loops) {
    scf::ForOp loop = shared.loop;
    const Run run = findRun(shared, 4);
    const SmallVector<Operation *> bytes = findSummedBytes(loop);
    for (const Step &step : stepsOf(loop)) {
      const Access *access =
          llvm::find_if(analysis.accesses, [&](const Access &known) {
            return known.op == step.op;
          });
      if (access == analysis.accesses.end() || step.stride() == 0 ||
          (!analysis.variesWith(access->offset, x) &&
           !analysis.variesWith(access->buffer, x)))
        continue;
      if (access->hasUnitStride(x) ||
          (!access->linear &&
           apparentStride(analysis, access->offset, x) == step.width))
        across = across ? across : loop;
      else if (std::abs(step.stride().value_or(maxStride + 1)) <= maxStride ||
               loop->hasAttr(parallelAttrName) || run.isContiguous(step.op) ||
               llvm::is_contained(bytes, step.op))
        along = along ? along : loop;
    }
  }
  if (!along && !across)
    return std::nullopt;
  found.main = along ? along : across;
  found.interleaves = !along;
  return found;
}

} // namespace tornado
