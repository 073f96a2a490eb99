// The parts of an access, which is a load or a store.

#ifndef TORNADO_ANALYSIS_ELEMENTS_H
#define TORNADO_ANALYSIS_ELEMENTS_H

#include "tornado/Dialect/Tornado.h"

namespace tornado {

inline mlir::Value bufferOf(mlir::Operation *access) {
  return access->getOperand(access->getNumOperands() - 2);
}

inline mlir::Value offsetOf(mlir::Operation *access) {
  return access->getOperands().back();
}

inline mlir::Type elementOf(mlir::Operation *access) {
  return (mlir::isa<LoadOp>(access) ? access->getResult(0)
                                    : access->getOperand(0))
      .getType();
}

} // namespace tornado

#endif // TORNADO_ANALYSIS_ELEMENTS_H
