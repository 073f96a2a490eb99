// Spreads programs over interpreters. Where two of them use the same memory and
// one writes it, ADD_DEPENDENCY keeps them in the order that they were given.

#ifndef TORNADO_RUNTIME_BYTECODE_DISPATCHER_H
#define TORNADO_RUNTIME_BYTECODE_DISPATCHER_H

#include "Bytecode/Stream.h"

#include <map>

namespace tornado {

struct DispatchMode {
  /// Each device has a thread, so that devices work at once.
  bool threads = false;
  /// Each device has several streams, so that its copies and kernels overlap.
  bool streams = false;
  /// Launches go in CUDA graphs.
  bool replay = false;
  bool stagesEagerly = false;
  /// How much freed device memory is kept for reuse.
  std::uint64_t idleBytes = 0;

  bool operator==(const DispatchMode &) const = default;
};

/// Memory that a program touches.
struct Use {
  /// Stands for one device buffer. Null for host memory.
  const void *space;
  Range range;
  bool writes;
};

/// One thread at a time uses it. Once work that was not waited for has failed,
/// its members throw DataLost.
class Dispatcher {
public:
  enum class Role : std::uint8_t { Upload, Download, Compute };

  explicit Dispatcher(DispatchMode mode) : mode(mode) {}
  ~Dispatcher();

  /// With `waits`, or with no threads, it returns when the program has been
  /// interpreted, and throws what that throws.
  void submit(DeviceDriver &device, Role role, const Program &program,
              std::span<const Use> uses, const Observer &observer,
              bool waits = false);
  /// Work that depends on the last program need not wait for later ones too.
  void markLast();
  /// Runs a program while nothing else uses the device or host memory.
  void runAlone(DeviceDriver &device, const Program &program,
                const Observer &observer);

  /// A queue on which the caller may put work itself, after all that has been
  /// submitted. It must then call `takeBack`.
  Queue &lend(DeviceDriver &device);
  void takeBack(DeviceDriver &device);

  /// Waits until the host may read its memory, or write it too.
  void waitForHost(bool toWrite);
  /// Waits for the work of one device, or of all.
  void finish(const DeviceDriver *only = nullptr);
  /// Abandons the work that has not begun, and waits for the rest.
  void cancel();
  /// Frees the memory that is kept for reuse on a device.
  void trim(DeviceDriver &device);
  /// Starts another round of what is likely to be the same work. None may be
  /// under way.
  void rewind();

  /// Whether a download on a thread has begun to change host memory.
  bool hasDownloaded() const { return storedOnHost; }

  const DispatchMode mode;

private:
  struct Lane {
    std::unique_ptr<Stream> stream;
    /// Follows the programs since the last RECORD_EVENT; not yet recorded.
    std::shared_ptr<Signal> next;
    bool isBusy = false;
  };

  static constexpr unsigned computeLanes = 4;
  static constexpr unsigned firstComputeLane = 2;

  struct Station {
    std::unique_ptr<BufferPool> pool;
    std::array<Lane, firstComputeLane + computeLanes> lanes;
    unsigned turn = 0;
  };

  struct Hazard {
    Range range;
    bool writes;
    Lane *lane;
    std::uint64_t number;
    std::shared_ptr<Signal> signal;
  };

  bool hasThreads() const { return mode.threads || mode.streams; }
  Lane &laneFor(DeviceDriver &device, Role role, std::span<const Use> uses);
  void open(Lane &lane, Station &station, DeviceDriver &device);
  std::vector<const Hazard *> conflicts(std::span<const Use> uses);
  void remember(Lane &lane, std::span<const Use> uses);
  void recordEvent(Lane &lane);

  FirstFailure failure;
  std::atomic<bool> storedOnHost = false;
  std::map<DeviceDriver *, Station> stations;
  std::map<const void *, std::vector<Hazard>> hazards;
  Lane *last = nullptr;
};

} // namespace tornado

#endif // TORNADO_RUNTIME_BYTECODE_DISPATCHER_H
