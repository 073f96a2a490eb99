#ifndef TORNADO_RUNTIME_RESIDENCY_CONSTANTTABLES_H
#define TORNADO_RUNTIME_RESIDENCY_CONSTANTTABLES_H

#include "Drivers/DeviceDriver.h"

#include <list>

namespace tornado {

/// Tables that the runtime makes for kernels, kept on the device since the next
/// launch mostly needs the same. The device is locked.
class ConstantTables {
public:
  /// `epoch` changes whenever a buffer goes.
  ConstantTables(DeviceDriver &device, std::uint64_t &epoch)
      : device(device), epoch(epoch) {}

  /// A buffer with those contents. Throws Failure.
  std::unique_ptr<Buffer> *get(std::vector<abi::U64> words);
  void clear();

private:
  struct Entry {
    std::vector<abi::U64> words;
    std::unique_ptr<Buffer> buffer;
  };

  void dropOldest();

  DeviceDriver &device;
  std::uint64_t &epoch;
  /// The least recently used comes first.
  std::list<Entry> entries;
  std::uint64_t bytes = 0;
};

} // namespace tornado

#endif // TORNADO_RUNTIME_RESIDENCY_CONSTANTTABLES_H
