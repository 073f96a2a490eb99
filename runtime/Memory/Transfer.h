// Copies between host memory and a device. A large one goes through pinned
// chunks on several threads, since a driver stages pageable memory on one.

#ifndef TORNADO_RUNTIME_MEMORY_TRANSFER_H
#define TORNADO_RUNTIME_MEMORY_TRANSFER_H

#include "Drivers/DeviceDriver.h"
#include "Memory/Selection.h"

#include <atomic>

namespace tornado {

class Copier {
public:
  Copier(DeviceDriver &device, Queue &queue) : device(device), queue(queue) {}

  /// `copy`, if given, gets the very bytes that the device gets, even if
  /// another thread is writing some.
  void upload(const Buffer &to, std::uint64_t offset, Range from,
              std::byte *copy = nullptr) const;
  void download(const Buffer &from, std::uint64_t offset, Range to) const;

  /// Like `download`, but stores only the selection, or with none as
  /// `storeChanges` does. Sets `hasStored` before it does.
  void downloadChanges(const Buffer &from, std::uint64_t offset, Range to,
                       std::atomic<bool> &hasStored,
                       const Selection *selection = nullptr) const;

  /// Stages smaller copies too. That gains less for the threads that it takes.
  bool stagesEagerly = false;

private:
  bool forEachChunk(Range host,
                    const std::function<void(Staging &, Range)> &move) const;

  DeviceDriver &device;
  Queue &queue;
};

} // namespace tornado

#endif // TORNADO_RUNTIME_MEMORY_TRANSFER_H
