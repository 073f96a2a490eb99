// The table of address ranges: which host bytes a device has, and where each
// is current. The caller holds the device's lock.

#ifndef TORNADO_RUNTIME_RESIDENCY_MIRRORTABLE_H
#define TORNADO_RUNTIME_RESIDENCY_MIRRORTABLE_H

#include "Bytecode/Bytecode.h"
#include "Support/RangeSet.h"

#include <thread>

namespace tornado {

/// The device's copy of one stretch of host memory. Each of the first three
/// sets holds the next.
struct Mirror {
  /// The host addresses that the buffer has room for.
  Range capacity;
  /// Those that loops have used. The spans of a table are disjoint.
  Range span;
  std::unique_ptr<Buffer> buffer;
  /// The thread whose host code is checked against this mirror.
  std::thread::id owner;

  /// Accessed by a loop and not freed since, so safe to copy.
  RangeSet alive;
  /// Current on the device.
  RangeSet valid;
  /// Current only on the device.
  RangeSet dirty;
  /// The dirty bytes that a loop surely wrote. Others may be read-only.
  RangeSet overwritten;

  /// Changes whenever the contents may have, on either side.
  std::uint64_t version = 0;
  std::uint64_t lastUse = 0;
  /// How the host has been asking for parts of it since the last launch.
  Range lastFetch;
  unsigned fetches = 0;

  std::uint64_t offsetOf(std::uint64_t address) const {
    return address - capacity.begin;
  }
};

class MirrorTable {
public:
  explicit MirrorTable(DeviceDriver &device) : device(device) {}

  /// The device's table, which lasts as long as the device.
  static MirrorTable &of(DeviceDriver &device);

  /// Gives each range a mirror of the calling thread, and evicts others when
  /// memory runs short. Throws Failure when they do not fit even so.
  std::vector<Mirror *> place(const std::vector<Range> &ranges);

  /// The calling thread's mirror that spans the range, if there is one.
  Mirror *find(Range range) const;
  /// The spans of the calling thread's mirrors.
  RangeSet spans() const;

  /// Lets the calling thread's host code access the range. Returns a range
  /// around it for which the same call would now do nothing.
  Range touch(Range range, abi::Touch how);

  /// Writes back and frees the mirrors that match, and says whether any did.
  bool evict(const std::function<bool(const Mirror &)> &matches);

  /// A number that no earlier call gave.
  std::uint64_t tick() { return ++clock; }

  /// Changes whenever a mirror comes or goes, or one of its sets changes.
  std::uint64_t epoch = 1;

private:
  std::vector<Mirror *> overlapping(Range range) const;
  void cover(Range range, std::uint64_t now);
  std::unique_ptr<Mirror> merge(Range span, const std::vector<Mirror *> &parts,
                                std::uint64_t slack);
  bool evictOldest(std::uint64_t now);
  void writeBack(Mirror &mirror, Range range);
  void erase(const Mirror &mirror);

  DeviceDriver &device;
  /// By address.
  std::vector<std::unique_ptr<Mirror>> mirrors;
  std::uint64_t clock = 0;
};

} // namespace tornado

#endif // TORNADO_RUNTIME_RESIDENCY_MIRRORTABLE_H
