// NVIDIA's driver 580 has three faults that ordinary integer code reaches.
//
// Its assembler confuses the high words of `x * A + B` and `x * A + C` when the
// 64-bit constants are multiples of 2^32. Its optimiser makes just that of
// `(long)((int)x * a + b)`, so the `int` is hidden from it.
//
// Its optimiser takes `(long)(i + c)` for `(long)i + c` even if the sum wraps
// around, and derives one address from another by that. A sum can wrap to a
// valid index only if the constant is large, or the sum is narrower than `int`.
//
// Its assembler loses the sign of `x` in `min(min(m, -x), -y)`.

#include "Hazards.h"

#include "tornado/Dialect/Builder.h"

using namespace mlir;

namespace tornado::opencl {
namespace {

constexpr std::int64_t largeAddend = 1 << 20;
/// The driver unrolls a loop this short, and then no arithmetic is left.
constexpr std::int64_t maxUnrolledCount = 16;
constexpr unsigned maxDepth = 16;

/// What an `int` is computed from, by operations that can be done in 64 bits.
class Computation {
public:
  explicit Computation(Value value) { visit(value, 0); }

  bool isHazard() const { return addsLargeConstant || (multiplies && narrows); }

private:
  static bool willBeConstant(Value value) {
    scf::ForOp loop = scf::getForInductionVarOwner(value);
    return loop && constantOf(loop.getUpperBound()).value_or(INT64_MAX) <=
                       maxUnrolledCount;
  }

  void visit(Value value, unsigned depth) {
    Operation *op = value.getDefiningOp();
    if (!op || depth == maxDepth || !seen.insert(op).second)
      return;
    if (isa<arith::TruncIOp>(op)) {
      const Value wide = op->getOperand(0);
      narrows |= !willBeConstant(wide) && !constantOf(wide) &&
                 !wide.getDefiningOp<GridOp>();
      return;
    }
    if (!isa<arith::AddIOp, arith::SubIOp, arith::MulIOp, arith::AndIOp,
             arith::OrIOp, arith::XOrIOp, arith::SelectOp>(op))
      return;
    for (const Value operand : op->getOperands().take_back(2)) {
      const std::optional<std::int64_t> constant = constantOf(operand);
      multiplies |=
          constant && isa<arith::MulIOp>(op) && !llvm::isPowerOf2_64(*constant);
      addsLargeConstant |= constant && std::abs(*constant) >= largeAddend &&
                           isa<arith::AddIOp, arith::SubIOp, arith::XOrIOp>(op);
      visit(operand, depth + 1);
    }
  }

  DenseSet<Operation *> seen;
  bool multiplies = false, narrows = false, addsLargeConstant = false;
};

/// x * (a << 32)   ==>   (long)opaque((int)x * a) << 32
void narrowProduct(arith::MulIOp product) {
  const std::int64_t factor = constantOf(product.getRhs()).value_or(1);
  if (!product.getType().isInteger(64) ||
      llvm::countr_zero<std::uint64_t>(factor) < 32)
    return;
  Builder builder(product);
  auto high = builder.make<arith::MulIOp>(builder.narrow(product.getLhs()),
                                          builder.i32(factor >> 32));
  mark(high, opaqueAttrName);
  product.replaceAllUsesWith(
      builder.fold<arith::ShLIOp>(builder.widen(high), builder.i64(32)));
  product.erase();
}

/// min(m, -x)   ==>   min(m, opaque(~x) + 1)
void hideNegation(arith::SubIOp negation) {
  if (!negation.getType().isInteger(32) || constantOf(negation.getLhs()) != 0 ||
      llvm::none_of(negation->getUsers(),
                    llvm::IsaPred<arith::MinSIOp, arith::MaxSIOp,
                                  arith::MinUIOp, arith::MaxUIOp>))
    return;
  Builder builder(negation);
  auto complement =
      builder.make<arith::XOrIOp>(negation.getRhs(), builder.i32(-1));
  mark(complement, opaqueAttrName);
  negation.replaceAllUsesWith(
      builder.make<arith::AddIOp>(complement, builder.i32(1)).getResult());
  negation.erase();
}

bool isSum(Value value) {
  Operation *op = value.getDefiningOp();
  return isa_and_nonnull<arith::TruncIOp, arith::ShLIOp, arith::MulIOp>(op)
             ? isSum(op->getOperand(0))
             : isa_and_nonnull<arith::AddIOp, arith::SubIOp, arith::XOrIOp,
                               arith::OrIOp>(op) ||
                   scf::getForInductionVarOwner(value);
}

/// (long)(char)(i + c)   ==>   (long)opaque((int)(char)(i + c))
void hideNarrowSum(arith::ExtSIOp extension) {
  const Type from = extension.getIn().getType();
  if (!(from.isInteger(8) || from.isInteger(16)) ||
      extension.getType().getIntOrFloatBitWidth() < 32 ||
      !isSum(extension.getIn()))
    return;
  Builder builder(extension);
  auto hidden =
      builder.make<arith::ExtSIOp>(builder.getI32Type(), extension.getIn());
  mark(hidden, opaqueAttrName);
  extension.replaceAllUsesWith(
      builder.resize(hidden, extension.getType(), true));
  extension.erase();
}

/// The same, where two shifts extend the sign.
void hideShiftedSum(arith::ShRSIOp lowering) {
  auto raising = lowering.getLhs().getDefiningOp<arith::ShLIOp>();
  if (!raising || !isSum(raising))
    return;
  if (raising.getType().isInteger(32))
    return mark(raising, opaqueAttrName);
  const std::int64_t up = constantOf(raising.getRhs()).value_or(0);
  if (!raising.getType().isInteger(64) || up <= 32)
    return;
  Builder builder(lowering);
  auto high = builder.make<arith::ShLIOp>(builder.narrow(raising.getLhs()),
                                          builder.i32(up - 32));
  mark(high, opaqueAttrName);
  lowering.getLhsMutable().assign(
      builder.fold<arith::ShLIOp>(builder.widen(high), builder.i64(32)));
}

} // namespace

void avoidHazards(ModuleOp kernels) {
  kernels.walk(narrowProduct);
  kernels.walk(hideNegation);
  kernels.walk(hideNarrowSum);
  kernels.walk(hideShiftedSum);
  kernels.walk([](arith::ExtSIOp extension) {
    const Value index = extension.getIn();
    if (index.getType().isInteger(32) && Computation(index).isHazard())
      mark(index.getDefiningOp(), opaqueAttrName);
  });
}

} // namespace tornado::opencl
