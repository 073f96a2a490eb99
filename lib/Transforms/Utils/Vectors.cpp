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

VectorType VectorLanes::typeFor(Value value) const {
  return VectorType::get(std::ssize(lanes), value.getType());
}

Value VectorLanes::vectorOf(Value value) {
  if (isVector(value))
    return vectors.lookup(value);
  return builder.make<vector::FromElementsOp>(
      typeFor(value), llvm::map_to_vector(lanes, [&](const IRMapping &lane) {
        return lane.lookupOrDefault(value);
      }));
}

void VectorLanes::spread(Value value, Value vector) {
  vectors.map(value, vector);
  for (const std::int64_t index : llvm::seq(std::ssize(lanes)))
    lanes[index].map(
        value, builder.make<vector::ExtractOp>(vector, index).getResult());
}

void VectorLanes::run(Operation &op) {
  const auto operands = llvm::map_to_vector(
      op.getOperands(), [&](Value one) { return vectorOf(one); });
  Operation *wide = builder.clone(op);
  wide->setOperands(operands);
  wide->getResult(0).setType(typeFor(op.getResult(0)));
  spread(op.getResult(0), wide->getResult(0));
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
