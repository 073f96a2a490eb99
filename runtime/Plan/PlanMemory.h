// Where a plan's data is current. Each device has a table of device copies, and
// so has the host store, through which data passes between devices, and where
// it goes when a device is full. A byte is dirty in at most one table.
//
// A *named* buffer keeps its place between executions, and the user's array
// changes only when it is asked for. Other memory is back, and forgotten, at
// the end of each execution.

#ifndef TORNADO_RUNTIME_PLAN_PLANMEMORY_H
#define TORNADO_RUNTIME_PLAN_PLANMEMORY_H

#include "Bytecode/Dispatcher.h"
#include "Launch/PreparedLaunch.h"
#include "Plan/HostEdits.h"
#include "Plan/NamedRanges.h"
#include "Plan/OpenLoans.h"

namespace tornado {

class PlanMemory {
public:
  PlanMemory();
  ~PlanMemory();

  /// No work may be under way.
  void configure(DispatchMode mode, std::uint64_t limit);
  /// Frees all device memory, and forgets what it held.
  void clear();
  Dispatcher &dispatcher() { return *currentDispatcher; }
  CopyTable &tableOf(DeviceDriver &device);
  std::uint64_t usedBytes() const;
  bool hasDevices() const;

  /// Between executions, a buffer that has moved or changed its size starts
  /// afresh. Within one, hooks have kept the tables true.
  void rename(NamedRanges newNames, bool isBetweenExecutions);
  /// What has a directive to upload it, and what has FirstExecution.
  void setUploads(RangeSet any, RangeSet once);

  /// Whether a range has results that never reached the user's array.
  bool hasOnlyCopy(Range range) const;
  /// Whether a table has bytes of a range that the user's array may lack.
  bool isAhead(Range range) const;
  /// A buffer that had such results is now here, without them.
  void noteDropped(Range range) { dropped.add(range); }
  /// Throws Error, once, if a range lacks results for that reason.
  void checkNotDropped(Range range);

  const NamedRanges &names() const { return named; }
  /// The names and all device copies.
  RangeSet spans() const;

  /// The host's array has the contents, which the first device to use the
  /// buffer takes whole. With `discards`, even if the plan has its own.
  void expectUpload(Range range, bool discards);
  /// Puts what no table has of a range on a device, or else in the host store.
  /// With `onlyExpected`, only what no loop has taken up, and only on a device.
  void secure(Range range, DeviceDriver *device, bool onlyExpected);
  /// Starts to copy the plan's contents to the user's array.
  void sendToHost(Range range);
  /// Brings back and forgets what is not named, and waits for all work.
  void endExecution();
  /// From now on the user may change the named arrays.
  void distrustHost();

  /// Gives a launch its device copies. `maxWhole` is the largest named buffer
  /// that may be placed whole when part of it is needed.
  std::vector<DeviceCopy *> place(const std::vector<Range> &ranges,
                                  CopyTable &table, std::uint64_t maxWhole);
  /// Starts the uploads that a placed launch needs.
  void supplyInputs(const MemoryUse &use,
                    const std::vector<DeviceCopy *> &deviceCopies,
                    CopyTable &table);
  /// Outdates every copy but the table's of what a loop has written.
  void noteWrites(const MemoryUse &memory, const CopyTable *writer);

  /// Readies host memory for a loop that copies its own data. It may write the
  /// named arrays in `mayWrite` directly. Call `leaveHomes` if it has run.
  BackingStore findBackingStore(const PreparedLaunch &launch,
                                const RangeSet &mayWrite);
  void leaveBackingStore(const PreparedLaunch &launch,
                         const BackingStore &backingStore);

  /// A stub or an inspector is part of its loop, so what it touches of a named
  /// buffer is only lent to it. This takes in what it wrote, and puts the
  /// user's bytes back. Call it once that code is done.
  void endLoans();
  /// Likewise for a loop that is about to run on the host, until the execution
  /// ends. It may write the buffers that these ranges meet.
  void shelter(const std::vector<Range> &written);

  /// Lets unknown code read a range.
  void show(Range range);
  /// Call before `touch`, for a task's own host code.
  void noteHostUse(Range range);

  /// As the members of residency::MemoryContext.
  Range touch(Range range, abi::Touch how);
  void flush(Range range);
  bool isAlive(Range range) const;

  /// Those for whom work is now done.
  Observer observer;
  /// What `spans` has gained since this was last emptied.
  RangeSet newSpans;

private:
  class Table;

  template <typename Action>
  void forEachCopy(Range range, Action action) const;
  CopyTable &store();
  std::vector<Range> aheadOfHost(const DeviceCopy &deviceCopy,
                                 Range range) const;
  std::vector<Range> heldNowhere(Range range) const;
  DeviceCopy &stash(Range range);
  void supply(CopyTable &table, DeviceCopy &deviceCopy, Range range);
  void takeBaselines(CopyTable &table,
                     const std::vector<DeviceCopy *> &deviceCopies,
                     const MemoryUse &memory);
  void sendResults(Range range, std::uint64_t host);
  void rescue(DeviceCopy &deviceCopy, CopyTable &table);
  void adopt(Range range);
  void showInHost(Range range, HostEdits &displaced);
  Range lend(Range range, abi::Touch how);
  /// Makes what the user's array now has the plan's, kept in the host store.
  void takeIn(Range range);
  void takeIn(HostCopies &copies);
  void reclaim(Range range);
  void noteCameBack(Range buffer);
  void lendToUnknownCode(Range buffer, Range range);
  void endOpenLoans();
  Range touchTables(Range range, abi::Touch how, Range bounds);
  void forget(Range range);

  std::unique_ptr<Dispatcher> currentDispatcher;
  std::uint64_t limit = UINT64_MAX;
  WriteLog log;
  std::vector<std::unique_ptr<Table>> tables;
  NamedRanges named;
  /// Named bytes that a table holds clean from an earlier execution. The user
  /// may have changed the array since.
  RangeSet unverified;
  /// Named bytes whose upload is due, and those for which it always is.
  RangeSet expected, uploadedAlways;
  /// As `setUploads` gave them.
  RangeSet uploaded, uploadedOnce;
  /// What has reached the user's arrays since the user last had control.
  RangeSet returned;
  /// Buffers that are uploaded always, and whose results host code has used.
  /// They come back whole, so that the next upload is of one moment.
  RangeSet dueBack;
  RangeSet dropped;
  HostEdits edits;
  OpenLoans openLoans;
  /// Where the user's arrays show the plan's bytes for a stub; what that has
  /// displaced; and how it was before the stub wrote.
  RangeSet lent;
  unsigned loans = 0;
  HostEdits displacedByLoans;
  HostCopies beforeStubs, beforeHostLoops;
};

} // namespace tornado

#endif // TORNADO_RUNTIME_PLAN_PLANMEMORY_H
