#ifndef TORNADO_RUNTIME_DRIVERS_HOST_HOSTSTORE_H
#define TORNADO_RUNTIME_DRIVERS_HOST_HOSTSTORE_H

#include "Drivers/DeviceDriver.h"

namespace tornado {

/// A device that runs no kernel, and whose buffers are the runtime's own host
/// memory. A plan keeps data there that must not reach the user's arrays yet.
DeviceDriver &hostStore();

/// Where a buffer of the host store starts.
std::uint64_t storeAddress(const Buffer &buffer);

} // namespace tornado

#endif // TORNADO_RUNTIME_DRIVERS_HOST_HOSTSTORE_H
