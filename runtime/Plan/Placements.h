// The devices that the environment gives to graphs and tasks.

#ifndef TORNADO_RUNTIME_PLAN_PLACEMENTS_H
#define TORNADO_RUNTIME_PLAN_PLACEMENTS_H

#include "Drivers/DeviceDriver.h"

namespace tornado {

/// Null if TORNADO_PLACEMENT does not have the name. Throws Error if it names
/// no device. When the program ends, each name that was never asked for is
/// reported, together with those that were.
DeviceDriver *placementOf(const std::string &name);

} // namespace tornado

#endif // TORNADO_RUNTIME_PLAN_PLACEMENTS_H
