// Memory that the program itself has from CUDA. A loop uses it in place, so it
// has no device copy, and the host may be unable to reach it.

#ifndef TORNADO_RUNTIME_LAUNCH_DEVICEPOINTERS_H
#define TORNADO_RUNTIME_LAUNCH_DEVICEPOINTERS_H

#include "Drivers/DeviceDriver.h"

namespace tornado {

/// Those of one launch.
struct DevicePointers {
  DevicePointers() = default;
  DevicePointers(const abi::Loop &loop, const abi::U64 *values);

  void add(std::uint64_t address, const char *owner);

  /// The device that must run the loop. If the host can reach all of the
  /// memory, it is `usual`, and other GPUs' blocks count as the host's from
  /// then on. Throws Failure if there can be none.
  DeviceDriver *settle(DeviceDriver *usual);

  bool holds(std::uint64_t address) const {
    return overlapsAny(blocks, {address, address + 1});
  }

  /// Coalesced.
  std::vector<Range> blocks;
  /// Names one that the host cannot reach, or is null if there is none.
  const char *barred = nullptr;
  bool hasManaged = false;

private:
  unsigned gpu = 0;
  bool areOnSeveral = false;
};

/// Whether the host cannot reach an address. It fills `tornado_host_blocks`.
bool isOnDevice(std::uint64_t address);

/// The error for a loop that neither its GPU nor the host can run.
std::string describeBar(const abi::Loop &loop, const char *name,
                        const std::string &cause);

/// The calling thread's; see StreamScope.
inline thread_local detail::StreamChoice chosenStream;

/// Orders the work that a queue gets, while it exists, with the program's own.
class ProgramOrder {
public:
  /// With `mayBorrow`, that work goes on the thread's stream, if it has one.
  ProgramOrder(Queue &queue, const DevicePointers &pointers, bool mayBorrow);
  ~ProgramOrder();
  ProgramOrder(const ProgramOrder &) = delete;
  ProgramOrder &operator=(const ProgramOrder &) = delete;

  /// Throws DataLost if the work, or the program's, has failed.
  void finish();

private:
  Queue &queue;
  bool hasBorrowed, mustWait;
};

/// Copies a scalar between a GPU's own memory and `bits`. Throws Failure.
void exchangeScalar(Range onDevice, std::uint64_t &bits, bool stores);

} // namespace tornado

#endif // TORNADO_RUNTIME_LAUNCH_DEVICEPOINTERS_H
