// A kernel or an inspector may divide where the sequential loop does not:
// beyond a tile's edge, or after a flag has settled. That must not raise
// SIGFPE.

#include "Printer.h"

#include "tornado/Dialect/Builder.h"

using namespace mlir;

namespace tornado::c {

void guardDivisions(Operation *code) {
  code->walk([](Operation *op) {
    const bool isSigned = isa<arith::DivSIOp, arith::RemSIOp>(op);
    if ((!isSigned && !isa<arith::DivUIOp, arith::RemUIOp>(op)) ||
        constantOf(op->getOperand(1)) ||
        !op->getOperand(1).getType().isInteger())
      return;
    tornado::Builder builder(op);
    const Value divisor = op->getOperand(1);
    const Type type = divisor.getType();
    Value faults = builder.equal(divisor, builder.integer(type, 0));
    if (const unsigned bits = type.getIntOrFloatBitWidth();
        isSigned && bits >= 32)
      faults = builder.bitOr(
          faults,
          builder.bitAnd(
              builder.equal(divisor, builder.integer(type, -1)),
              builder.equal(op->getOperand(0),
                            builder.integer(type, llvm::minIntN(bits)))));
    op->setOperand(1,
                   builder.select(faults, builder.integer(type, 1), divisor));
  });
}

} // namespace tornado::c
