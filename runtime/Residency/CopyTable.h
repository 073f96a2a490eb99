// The table of address ranges: which host bytes a device has, and where each
// is current. Each device has one for the loops outside plans, which its lock
// guards, and each plan has its own.

#ifndef TORNADO_RUNTIME_RESIDENCY_COPYTABLE_H
#define TORNADO_RUNTIME_RESIDENCY_COPYTABLE_H

#include "Bytecode/WriteLog.h"
#include "Residency/ConstantTables.h"
#include "tornado/AbiCalls.h"

#include <deque>
#include <thread>

namespace tornado {

/// The device's copy of one stretch of host memory. Each of its sets holds the
/// next.
struct DeviceCopy {
  /// The host addresses that the buffer has room for.
  Range capacity;
  /// Those that loops have used. The spans of a table are disjoint.
  Range span;
  std::unique_ptr<Buffer> buffer;
  /// Takes the place of that, if it shares one with others. It then starts so
  /// many bytes in.
  std::shared_ptr<std::unique_ptr<Buffer>> arena;
  std::uint64_t start = 0;
  /// The thread whose host code is checked against this device copy.
  std::thread::id owner;

  /// Accessed by a loop and not freed since, so safe to copy.
  RangeSet alive;
  /// Current on the device.
  RangeSet valid;
  /// Loops may have written here since. The table's log says which bytes.
  RangeSet dirty;

  /// The bytes that kept footprints depend on.
  RangeSet watched;
  /// Changes whenever those may have, on either side.
  std::uint64_t version = 0;
  std::uint64_t lastUse = 0;
  /// How the host has been asking for parts of it since the last launch.
  Range lastFetch;
  unsigned fetches = 0, frees = 0, columns = 0;
  std::uint64_t columnCost = 0;

  std::unique_ptr<Buffer> *slot() { return arena ? arena.get() : &buffer; }

  std::uint64_t offsetOf(std::uint64_t address) const {
    return start + (address - capacity.begin);
  }

  /// For a program whose only buffer is this one.
  Extent extentOf(Range range) const {
    return {0, offsetOf(range.begin), range};
  }

  /// Uploads what it lacks of the coalesced ranges. It is the program's buffer
  /// of that number.
  void appendUploads(Program &program, std::uint64_t number, WriteLog &log,
                     const std::vector<Range> &ranges) const;

  /// Forgets the device's contents of a range.
  void outdate(Range range) {
    valid.remove(range);
    dirty.remove(range);
  }
};

/// What is done, whoever does it.
inline abi::Touch withoutLoop(abi::Touch how) {
  if (how == abi::Touch::ReadForLoop)
    return abi::Touch::Read;
  return how == abi::Touch::UpdateForLoop ? abi::Touch::Update : how;
}

class CopyTable {
public:
  /// Tables between which written data passes share a log.
  explicit CopyTable(DeviceDriver &device, WriteLog *sharedLog = nullptr)
      : device(device), log(sharedLog ? *sharedLog : ownLog) {}
  virtual ~CopyTable() = default;

  /// The device's table, which lasts as long as the device.
  static CopyTable &of(DeviceDriver &device);

  /// Gives each range a device copy of the calling thread, and evicts others
  /// when memory runs short. Throws Failure when they do not fit even so.
  std::vector<DeviceCopy *> place(const std::vector<Range> &ranges);

  /// Moves the device copies of some placed ranges into one buffer, since
  /// OpenCL has no pointers from one to another. Throws Failure when there is
  /// no room.
  void join(const std::vector<Range> &ranges);

  /// Makes valid what a device copy spans of the coalesced ranges.
  void upload(DeviceCopy &deviceCopy, const std::vector<Range> &ranges);

  /// Somebody has written there.
  void noteChange(DeviceCopy &deviceCopy, Range range);

  /// The calling thread's device copy that spans the range, if there is one.
  DeviceCopy *find(Range range) const;
  /// The stretches in and around a range that none of the thread's copies
  /// spans.
  std::vector<Range> vacancies(Range range) const;

  /// Lets the calling thread's host code access the range. Returns a range
  /// around it for which the same call would now do nothing. Neighbours may
  /// move with it, but none outside `bounds`.
  Range touch(Range range, abi::Touch how, Range bounds = allAddresses);

  /// Likewise to read or update a column, and moves nothing else. False if the
  /// caller had better touch its hull.
  bool touchColumn(const Column &whole, abi::Touch how);

  /// Writes back and frees the device copies that match, and says whether any
  /// did.
  bool evict(const std::function<bool(const DeviceCopy &)> &matches);

  /// Evicts the least recently used until `bytes` more are within the limit.
  void makeRoom(std::uint64_t bytes);

  /// Forgets the device's contents of a range, and keeps its memory.
  void outdate(Range range);

  /// Arrays are mostly freed in the order of their addresses, or the reverse.
  using Copies = std::deque<std::unique_ptr<DeviceCopy>>;
  std::ranges::subrange<Copies::const_iterator> overlapping(Range range) const;
  /// The size of all spans.
  std::uint64_t usedBytes() const;

  /// A number that no earlier call gave.
  std::uint64_t tick() { return ++clock; }

  /// Changes whenever a device copy comes or goes, or one of its sets changes.
  std::uint64_t epoch = 1;
  /// Changes whenever a device copy comes, goes or grows.
  std::uint64_t layoutEpoch = 1;
  /// The most that `usedBytes` may become.
  std::uint64_t limit = UINT64_MAX;
  /// Its device works in the host's memory, so its copies have no buffers. They
  /// only notice changes to what kept footprints depend on.
  bool onlyWatches = false;
  DeviceDriver &device;
  WriteLog &log;
  /// For the device's own table. They go with its last device copy.
  ConstantTables constants{device, epoch};

protected:
  /// Returns when the program has been interpreted.
  virtual void run(const Program &program);
  virtual void writeBack(DeviceCopy &deviceCopy, Range range);
  /// Secures the contents of a device copy that is about to be evicted.
  virtual void rescue(DeviceCopy &deviceCopy) {
    writeBack(deviceCopy, deviceCopy.span);
  }
  /// A device copy is about to have that span.
  virtual void expectSpan(Range) {}
  /// Whose device copies the caller works with.
  virtual std::thread::id caller() const { return std::this_thread::get_id(); }

private:
  bool isOwn(const DeviceCopy &deviceCopy) const {
    return deviceCopy.owner == caller();
  }
  /// From the end of the copy before those in a range to the start of the next.
  Range surroundings(Range range) const;
  void forgetFreed(DeviceCopy &deviceCopy, Range range);
  void cover(Range range, std::uint64_t now);
  std::unique_ptr<DeviceCopy> merge(Range span,
                                    const std::vector<DeviceCopy *> &parts,
                                    std::uint64_t slack);
  std::uint64_t oldestUse(std::uint64_t now) const;
  bool evictOldest(std::uint64_t now);
  /// An arena goes with its last member.
  void deallocate(DeviceCopy &deviceCopy);
  void erase(const DeviceCopy &deviceCopy);

  WriteLog ownLog;
  /// By address.
  Copies deviceCopies;
  std::uint64_t clock = 0;
};

} // namespace tornado

#endif // TORNADO_RUNTIME_RESIDENCY_COPYTABLE_H
