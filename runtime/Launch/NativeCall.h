// Lends a device's buffers and queue to code of the user's.

#ifndef TORNADO_RUNTIME_LAUNCH_NATIVECALL_H
#define TORNADO_RUNTIME_LAUNCH_NATIVECALL_H

#include "Launch/DevicePointers.h"
#include "Launch/LaunchRecord.h"
#include "Memory/Layout.h"
#include "Residency/State.h"

#include <deque>

namespace tornado {

/// It is opened, used and closed on one thread, which runs no other meanwhile.
/// Its kinds differ in where data is current: with the thread, or in a plan.
class NativeCall {
public:
  explicit NativeCall(std::span<const detail::NativeRange> ranges);
  virtual ~NativeCall();
  NativeCall(const NativeCall &) = delete;
  NativeCall &operator=(const NativeCall &) = delete;

  static bool isUnderWay();

  /// Makes the ranges current on the device. Throws Error, with nothing lost,
  /// if it cannot. Null stands for the program's default device.
  void open(DeviceDriver *usual);
  /// Enters the work that has been queued. Unless `isComplete`, ranges that
  /// were only to be written keep what they had. Throws DataLost.
  void close(bool isComplete);

  /// Only while it is open.
  DeviceDriver &device() const { return *chosen; }
  Queue &queue() const { return *lent; }
  /// Where some bytes start. An empty range has no buffer.
  struct Place {
    std::unique_ptr<Buffer> *buffer = nullptr;
    std::uint64_t offset = 0;
  };
  Place placeOf(detail::Bytes bytes) const;

protected:
  /// Fills `places`.
  virtual Queue &prepare() = 0;
  virtual void commit() = 0;
  virtual bool mayBorrowStream() const = 0;

  void addPlaces(const std::vector<DeviceCopy *> &deviceCopies);
  /// The device works on that memory itself.
  const Buffer &share(Range range, bool isWritten);

  MemoryUse memory;
  /// What may have been spoilt, if the call did not complete.
  std::vector<Range> doubtful;

private:
  DevicePointers pointers;
  const std::vector<detail::NativeRange> ranges;
  DeviceDriver *chosen = nullptr;
  Queue *lent = nullptr;
  std::optional<DeviceLock> lock;
  std::optional<DeviceScope> scope;
  std::vector<std::pair<Range, Place>> places;
  std::deque<std::unique_ptr<Buffer>> shared;
  std::optional<residency::KeptRanges> kept;
  std::optional<ProgramOrder> order;
};

/// Enters a closed call in the table that has its device copies.
void commitNative(CopyTable &table,
                  const std::vector<DeviceCopy *> &deviceCopies,
                  const MemoryUse &memory, const std::vector<Range> &doubtful);

/// For a call outside plans.
std::unique_ptr<NativeCall>
makeBareNativeCall(std::span<const detail::NativeRange> ranges);

} // namespace tornado

#endif // TORNADO_RUNTIME_LAUNCH_NATIVECALL_H
