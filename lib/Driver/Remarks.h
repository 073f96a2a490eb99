#ifndef TORNADO_LIB_DRIVER_REMARKS_H
#define TORNADO_LIB_DRIVER_REMARKS_H

#include "tornado/Dialect/Tornado.h"

namespace tornado {

/// Says how a loop runs and what is copied. Its schedules must have been
/// chosen.
void explain(mlir::func::FuncOp function);

/// Says what keeps each of its inner loops from becoming threads.
void explainSerialLoops(mlir::func::FuncOp function);

} // namespace tornado

#endif // TORNADO_LIB_DRIVER_REMARKS_H
