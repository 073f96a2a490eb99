#include "tornado/Transforms/Utils/Vectors.h"

#include "tornado/Dialect/Plan.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace tornado {

Value isAligned(Builder &builder, Value buffer, Value offset,
                std::int64_t bytes) {
  const Value address = builder.add(builder.make<AddressOp>(buffer), offset);
  return builder.equal(builder.urem(address, bytes), builder.i64(0));
}

SmallVector<Value> loadVector(Builder &builder, Type type, Value buffer,
                              Value offset, unsigned count) {
  const unsigned width = byteWidth(type),
                 piece = std::min(count, vectorBytes / width);
  if (count == 1)
    return {builder.load(type, buffer, offset)};
  SmallVector<Value> elements;
  while (elements.size() < count) {
    const Value vector =
        builder.load(VectorType::get(piece, type), buffer,
                     builder.add(offset, elements.size() * width));
    for (const std::int64_t lane : llvm::seq(piece))
      elements.push_back(builder.make<vector::ExtractOp>(vector, lane));
  }
  return elements;
}

void storeVector(Builder &builder, ValueRange elements, Value buffer,
                 Value offset) {
  const Type type = elements[0].getType();
  const unsigned piece =
      std::min<unsigned>(elements.size(), vectorBytes / byteWidth(type));
  for (unsigned first = 0; first < elements.size(); first += piece)
    builder.store(
        builder.make<vector::FromElementsOp>(VectorType::get(piece, type),
                                             elements.slice(first, piece)),
        buffer, builder.add(offset, first * byteWidth(type)));
}

bool hasVectorForm(LibmOp libm) {
  return llvm::is_contained({"cos", "erf", "erfc", "exp", "exp2", "log", "log2",
                             "pow", "sin", "tanh"},
                            libm.getFunction());
}

void allowReassociation(Value step) {
  if (Operation *op = step.getDefiningOp();
      isa_and_nonnull<arith::AddFOp, arith::MulFOp>(op))
    op->setAttr("fastmath",
                arith::FastMathFlagsAttr::get(op->getContext(),
                                              arith::FastMathFlags::reassoc));
}

} // namespace tornado
