#include "Indices.h"

#include "tornado/Dialect/Builder.h"
#include "tornado/Dialect/Elements.h"

#include "mlir/IR/Dominance.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Transforms/CSE.h"

using namespace mlir;

namespace tornado::opencl {

Type elementTypeOf(Value buffer) {
  Type common;
  for (Operation *user : buffer.getUsers()) {
    if (isa<AddressOp, DisplaceOp>(user))
      continue;
    const Type type = getElementTypeOrSelf(elementOf(user));
    if (common && common != type)
      return nullptr;
    common = type;
  }
  return common;
}

/// `offset / width`, if the offset is visibly a multiple.
static Value toIndex(Builder &builder, Value offset, std::int64_t width) {
  if (width == 1)
    return offset;
  if (const auto constant = constantOf(offset))
    return *constant % width ? nullptr : builder.i64(*constant / width);
  if (auto sum = offset.getDefiningOp<arith::AddIOp>()) {
    const Value a = toIndex(builder, sum.getLhs(), width),
                b = toIndex(builder, sum.getRhs(), width);
    return a && b ? builder.add(a, b) : nullptr;
  }
  auto product = offset.getDefiningOp<arith::MulIOp>();
  const Value factor =
      product ? toIndex(builder, product.getRhs(), width) : nullptr;
  return factor ? builder.mul(product.getLhs(), factor) : nullptr;
}

void convertOffsetsToIndices(ModuleOp kernels) {
  kernels.walk([](Operation *op) {
    if (!isa<LoadOp, StoreOp>(op) || op->hasAttr(tolerantAttrName))
      return;
    OpOperand &offset = op->getOpOperands().back();
    const Type type = elementOf(op);
    if (elementTypeOf(bufferOf(op)) != type)
      return;
    Builder builder(op);
    if (const Value index = toIndex(builder, offset.get(), byteWidth(type))) {
      offset.set(index);
      op->setAttr(indexedAttrName, builder.getUnitAttr());
    }
  });
  IRRewriter rewriter(kernels.getContext());
  DominanceInfo dominance;
  eliminateCommonSubExpressions(rewriter, dominance, kernels);
  kernels.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (op->getNumResults() && isOpTriviallyDead(op))
      op->erase();
  });
}

} // namespace tornado::opencl
