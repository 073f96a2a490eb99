// Copies between host memory and a device. A large one goes through pinned
// chunks on several threads, since a driver stages pageable memory on one.

#ifndef TORNADO_RUNTIME_MEMORY_TRANSFER_H
#define TORNADO_RUNTIME_MEMORY_TRANSFER_H

#include "Drivers/DeviceDriver.h"

#include <atomic>

namespace tornado {

class Copier {
public:
  Copier(DeviceDriver &device, Queue &queue) : device(device), queue(queue) {}

  void upload(const Buffer &to, std::uint64_t offset, Range from) const;
  void download(const Buffer &from, std::uint64_t offset, Range to) const;

  /// Like `download`, but as `storeChanges` stores. Sets `hasStored` before it
  /// does.
  void downloadChanges(const Buffer &from, std::uint64_t offset, Range to,
                       std::atomic<bool> &hasStored) const;

  /// Stages smaller copies too. That gains less for the threads that it takes.
  bool stagesEagerly = false;

private:
  bool forEachChunk(Range host,
                    const std::function<void(Staging &, Range)> &move) const;

  DeviceDriver &device;
  Queue &queue;
};

/// Never stores into a page in which nothing changes: it may be read-only.
void storeChanges(Range host, const std::byte *source);

} // namespace tornado

#endif // TORNADO_RUNTIME_MEMORY_TRANSFER_H
