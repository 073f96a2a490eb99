// Copies between host memory and a device that the caller has locked. A large
// one goes through pinned chunks on several threads, since a driver stages
// pageable memory on one.

#ifndef TORNADO_RUNTIME_MEMORY_TRANSFER_H
#define TORNADO_RUNTIME_MEMORY_TRANSFER_H

#include "Drivers/DeviceDriver.h"

#include <atomic>

namespace tornado {

void upload(DeviceDriver &device, const Buffer &to, std::uint64_t offset,
            Range from);
void download(DeviceDriver &device, const Buffer &from, std::uint64_t offset,
              Range to);

/// Like `download`, but as `storeChanges` stores. Sets `hasStored` before it
/// does.
void downloadChanges(DeviceDriver &device, const Buffer &from,
                     std::uint64_t offset, Range to,
                     std::atomic<bool> &hasStored);

/// Never stores into a page in which nothing changes: it may be read-only.
void storeChanges(Range host, const std::byte *source);

} // namespace tornado

#endif // TORNADO_RUNTIME_MEMORY_TRANSFER_H
