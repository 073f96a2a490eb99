// The floating-point modes in which a device would not compute as the host
// does.

#ifndef TORNADO_RUNTIME_DRIVERS_HOST_FLOATINGPOINT_H
#define TORNADO_RUNTIME_DRIVERS_HOST_FLOATINGPOINT_H

#include "tornado/Abi.h"

namespace tornado {

/// What the calling thread has set that keeps the loop on the host, or null.
/// With no loop, only what keeps every loop there.
const char *floatingPointObstacle(const abi::Loop *loop);

} // namespace tornado

#endif // TORNADO_RUNTIME_DRIVERS_HOST_FLOATINGPOINT_H
