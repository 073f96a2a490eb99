#ifndef TORNADO_LIB_DRIVER_REMARKS_H
#define TORNADO_LIB_DRIVER_REMARKS_H

#include "tornado/Dialect/Tornado.h"

namespace tornado {

/// Emits the remark of -Rpass=tornado, with a note for each decision.
void explain(NestOp nest);

} // namespace tornado

#endif // TORNADO_LIB_DRIVER_REMARKS_H
