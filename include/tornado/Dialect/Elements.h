// The parts of an access, which is a load or a store.

#ifndef TORNADO_DIALECT_ELEMENTS_H
#define TORNADO_DIALECT_ELEMENTS_H

#include "tornado/Dialect/Tornado.h"

namespace tornado {

inline mlir::Value bufferOf(mlir::Operation *access) {
  return access->getOperand(access->getNumOperands() - 2);
}

inline mlir::Value offsetOf(mlir::Operation *access) {
  return access->getOperands().back();
}

inline void setPlace(mlir::Operation *access, mlir::Value buffer,
                     mlir::Value offset) {
  access->setOperands(access->getNumOperands() - 2, 2, {buffer, offset});
}

inline mlir::Type elementOf(mlir::Operation *access) {
  return (mlir::isa<LoadOp>(access) ? access->getResult(0)
                                    : access->getOperand(0))
      .getType();
}

/// The load that gives a row its address, from a table that the host can see.
inline LoadOp slotOf(mlir::Value buffer) {
  auto row = buffer.getDefiningOp<RowOp>();
  auto load = row ? row.getAddress().getDefiningOp<LoadOp>() : nullptr;
  return load && load.getBuffer().getType().getSpace() == Space::Global
             ? load
             : nullptr;
}

/// Memory that a variant for disjoint arrays takes to be apart from all other:
/// a buffer that is no row, and the number of pointers that lead on from it.
/// Rows that come from no table count as one array.
using Array = std::pair<mlir::Value, unsigned>;

inline Array arrayOf(mlir::Value buffer) {
  if (!buffer.getDefiningOp<RowOp>())
    return {buffer, 0};
  LoadOp slot = slotOf(buffer);
  const Array table = slot ? arrayOf(slot.getBuffer()) : Array();
  return {table.first, table.first ? table.second + 1 : 1};
}

/// The user's name for a buffer.
inline llvm::StringRef nameOfBuffer(mlir::Value buffer) {
  if (auto root = buffer.getDefiningOp<RootOp>())
    return root.getName();
  if (auto temporary = buffer.getDefiningOp<TemporaryOp>())
    return temporary.getName();
  return nameOf(buffer.getLoc());
}

/// The loads and stores under an operation, in order.
inline llvm::SmallVector<mlir::Operation *> accessesIn(mlir::Operation *scope) {
  llvm::SmallVector<mlir::Operation *> accesses;
  scope->walk([&](mlir::Operation *op) {
    if (mlir::isa<LoadOp, StoreOp>(op))
      accesses.push_back(op);
  });
  return accesses;
}

/// Whether a kernel's buffer may be declared `restrict`. LLVM takes that to
/// mean that no other thread writes it either, and moves accesses past
/// barriers.
inline bool isRestricted(mlir::Value buffer) {
  mlir::Operation *kernel = buffer.getParentRegion()->getParentOp();
  bool exchanges = false;
  kernel->walk([&](BarrierOp barrier) { exchanges |= barrier.getGlobal(); });
  return kernel->hasAttr(disjointAttrName) &&
         (!exchanges ||
          llvm::all_of(buffer.getUsers(), llvm::IsaPred<LoadOp, AddressOp>));
}

} // namespace tornado

#endif // TORNADO_DIALECT_ELEMENTS_H
