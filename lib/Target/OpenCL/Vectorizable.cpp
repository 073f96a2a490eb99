// The request overrides the compiler's costs, and lets it reorder any sum. So
// it is made only where accesses are close together and sums may be reordered.

#include "Vectorizable.h"

#include "../C/Printer.h"
#include "tornado/Dialect/Builder.h"
#include "tornado/Dialect/Elements.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace tornado::opencl {

bool isReassociable(Operation *op) {
  auto flagged = dyn_cast<arith::ArithFastMathInterface>(op);
  return flagged && flagged.getFastMathFlagsAttr() &&
         flagged.getFastMathFlagsAttr().getValue() ==
             arith::FastMathFlags::reassoc;
}

/// What each step of the loop adds to an integer, if that is a constant.
static std::optional<std::int64_t> strideOf(Value value, scf::ForOp loop) {
  if (value == loop.getInductionVar())
    return 1;
  if (loop.isDefinedOutsideOfLoop(value))
    return 0;
  Operation *op = value.getDefiningOp();
  if (!op || op->getNumRegions())
    return std::nullopt;
  SmallVector<std::int64_t, 2> strides;
  for (const Value operand : op->getOperands())
    if (const std::optional<std::int64_t> stride = strideOf(operand, loop))
      strides.push_back(*stride);
    else
      return std::nullopt;
  if (llvm::count(strides, 0) == std::ssize(strides))
    return 0;
  if (isa<arith::AddIOp>(op))
    return strides[0] + strides[1];
  if (isa<arith::SubIOp>(op))
    return strides[0] - strides[1];
  if (isa<arith::ExtSIOp, arith::ExtUIOp, arith::TruncIOp>(op))
    return strides[0];
  const std::optional<std::int64_t> factor =
      isa<arith::MulIOp>(op) ? constantOf(op->getOperand(1)) : std::nullopt;
  return factor ? std::optional(strides[0] * *factor) : std::nullopt;
}

static bool mayReorder(Value next) {
  return next.getType().isInteger() ||
         (next.getDefiningOp() && isReassociable(next.getDefiningOp()));
}

/// A running value in a variable, as a thread's share of a reduction is.
static bool isRunningValue(StoreOp store, scf::ForOp loop) {
  auto variable = store.getBuffer().getDefiningOp<AllocaOp>();
  return variable && loop.isDefinedOutsideOfLoop(variable) &&
         variable.getSize() == byteWidth(store.getValue().getType()) &&
         mayReorder(store.getValue());
}

/// A sum in one vector would wait for each addition. A row may be short,
/// though.
static int countVectors(scf::ForOp loop) {
  if (llvm::any_of(loop.getOps<StoreOp>(),
                   [&](StoreOp store) { return isRunningValue(store, loop); }))
    return 4;
  return loop.getNumResults() ? 2 : 1;
}

/// Some releases of PoCL know no CPU's registers, and would choose one lane.
static int countLanes(scf::ForOp loop) {
  constexpr unsigned registerBytes = 32;
  unsigned widest = 1;
  for (Operation *access : accessesIn(loop))
    widest = std::max(widest, byteWidth(elementOf(access)));
  return static_cast<int>(registerBytes / widest);
}

/// The lanes and the vectors of a round. The steps beyond the last whole round
/// run singly, so those must be few of a short loop's.
static std::array<int, 2> chooseRound(scf::ForOp loop) {
  int lanes = countLanes(loop), vectors = countVectors(loop);
  if (const auto steps = constantOf(loop.getUpperBound()))
    while (lanes > 4 && *steps % (std::int64_t{lanes} * vectors) > *steps / 8)
      (vectors > 1 ? vectors : lanes) /= 2;
  return {lanes, vectors};
}

static bool suitsVectors(Operation *op, scf::ForOp loop) {
  if (llvm::any_of(op->getResultTypes(), llvm::IsaPred<VectorType>))
    return false;
  if (auto libm = dyn_cast<LibmOp>(op))
    return llvm::is_contained({"fabs", "fma", "fmax", "fmin", "sqrt"},
                              libm.getFunction());
  if (!isa<LoadOp, StoreOp>(op))
    return isa<scf::IfOp, scf::YieldOp>(op) ||
           isa<arith::ArithDialect>(op->getDialect());
  if (auto store = dyn_cast<StoreOp>(op); store && isRunningValue(store, loop))
    return true;
  const bool reads = isa<LoadOp>(op);
  const std::int64_t width = byteWidth(elementOf(op));
  const std::optional<std::int64_t> stride = strideOf(offsetOf(op), loop);
  return stride && std::abs(*stride) <= 4 * width && (reads || *stride != 0) &&
         loop.isDefinedOutsideOfLoop(bufferOf(op));
}

/// The compiler would not do this once it has been told to vectorise.
static void unswitch(scf::IfOp branch, scf::ForOp loop) {
  OpBuilder builder(loop);
  auto outer = scf::IfOp::create(builder, loop.getLoc(), loop.getResultTypes(),
                                 branch.getCondition(), true, true);
  for (const unsigned side : {0, 1}) {
    builder.setInsertionPointToStart(&outer.getRegion(side).front());
    IRMapping mapping;
    scf::YieldOp::create(builder, loop.getLoc(),
                         builder.clone(*loop, mapping)->getResults());
    Operation *copy = mapping.lookup(branch.getOperation());
    for (Block &block : copy->getRegion(side)) {
      copy->replaceAllUsesWith(block.getTerminator()->getOperands());
      block.getTerminator()->erase();
      copy->getBlock()->getOperations().splice(copy->getIterator(),
                                               block.getOperations());
    }
    copy->erase();
  }
  loop->replaceAllUsesWith(outer);
  loop.erase();
}

/// Where LLVM 15 chooses 16 lanes or more by itself, it runs the remainder on
/// shorter vectors, in which a truncated counter starts again from zero.
static bool mayGetManyLanes(scf::ForOp loop) {
  return llvm::any_of(accessesIn(loop), [](Operation *access) {
    return byteWidth(elementOf(access)) < 4;
  });
}

void markVectorizable(ModuleOp kernels) {
  constexpr std::int64_t fewSteps = 16;
  constexpr std::size_t manyOperations = 256;
  kernels.walk([&](scf::ForOp loop) {
    const auto fixed =
        llvm::filter_to_vector(loop.getOps<scf::IfOp>(), [&](scf::IfOp branch) {
          return loop.isDefinedOutsideOfLoop(branch.getCondition());
        });
    const bool isLong =
        constantOf(loop.getUpperBound()).value_or(fewSteps) >= fewSteps;
    if (fixed.size() <= 1 && constantOf(loop.getStep()) == 1 &&
        !loop->hasAttr(unrollAttrName) && isLong &&
        loop.getBody()->getOperations().size() <= manyOperations &&
        llvm::all_of(loop.getYieldedValues(), mayReorder) &&
        !loop.getBody()
             ->walk([&](Operation *op) {
               return suitsVectors(op, loop) ? WalkResult::advance()
                                             : WalkResult::interrupt();
             })
             .wasInterrupted()) {
      loop->setAttr(c::vectorizeAttrName,
                    Builder(loop).getDenseI32ArrayAttr(chooseRound(loop)));
      if (!fixed.empty())
        unswitch(fixed[0], loop);
    } else if (isLong && mayGetManyLanes(loop)) {
      loop->setAttr(c::vectorizeAttrName,
                    Builder(loop).getDenseI32ArrayAttr({1, 1}));
    }
  });
}

} // namespace tornado::opencl
