// What the interpreter needs of a device. Every member may throw Failure.

#ifndef TORNADO_RUNTIME_DRIVERS_DEVICEDRIVER_H
#define TORNADO_RUNTIME_DRIVERS_DEVICEDRIVER_H

#include "Support/Attachment.h"
#include "Support/Pool.h"
#include "Support/Range.h"
#include "tornado/Abi.h"
#include "tornado/Native.h"

#include <array>
#include <atomic>
#include <chrono>
#include <functional>
#include <mutex>
#include <optional>
#include <span>

namespace tornado {

using Size3 = std::array<std::uint64_t, 3>;

struct DeviceInfo {
  Backend backend = Backend::OpenCL;
  unsigned index = 0;
  std::string name;
  std::string platform;
  std::string version;
  /// Whatever else decides the code that a build gives.
  std::string compiler;
  bool isCpu = false;
  bool isGpu = false;
  bool isHostStore = false;
  /// Kernels can work on host memory in place.
  bool sharesHostMemory = false;
  /// They can even read it beyond the buffers that they are given.
  bool readsAnyHostMemory = false;
  /// The driver keeps what it builds on disk, and a binary would take it
  /// several times as long as the build.
  bool prefersOwnCache = false;
  /// Several threads may call the driver at once.
  bool isThreadSafe = true;
  /// The driver ends a kernel that runs for more than a few seconds.
  bool hasWatchdog = false;
  /// The newest sm_NN whose PTX it runs.
  unsigned ptxTarget = 0;
  /// Its driver knows the instructions that only this generation has.
  bool loadsExactPtx = false;
  /// It can start a kernel early, if that waits itself for the one before.
  bool overlapsLaunches = false;
  unsigned computeUnits = 1;
  /// See abi::Query::VectorBytes.
  unsigned vectorBytes = 0;
  std::uint64_t globalMemory = 0;
  std::uint64_t maxAllocation = 0;
  std::uint64_t localMemory = 0;
  std::uint64_t maxGroupSize = 1;
  Size3 maxGroupShape = {1, 1, 1};
  /// The abi::Need bits that the device satisfies.
  abi::U32 features = 0;

  std::string id() const {
    if (isHostStore)
      return "host";
    return std::to_string(static_cast<int>(backend)) + ":" +
           std::to_string(index);
  }
};

/// Device memory, freed on destruction.
class Buffer {
public:
  explicit Buffer(std::uint64_t size) : size(size) {}
  virtual ~Buffer() = default;
  /// Says where its byte at an offset is, in the back end's own terms.
  virtual void locate(std::uint64_t, detail::NativeRange &) const {}
  const std::uint64_t size;
};

/// A kernel that is ready to launch.
class Kernel {
public:
  virtual ~Kernel() = default;
  std::string name;
  std::uint64_t maxGroupSize = 1;
  /// The driver gives that limit for every kernel, and takes larger groups too.
  bool mayExceedLimit = false;
  /// See DeviceInfo::overlapsLaunches.
  bool waitsItself = false;
  /// A larger launch loses more by the wait in each group than it gains.
  static constexpr std::uint64_t mostEarlyGroups = 1024;
};

/// A parameter of a kernel from a user's file.
struct Parameter {
  static constexpr unsigned anyScalar = ~0U;
  /// In bytes. OpenCL gives 0 for a pointer, and `anyScalar` if it cannot tell.
  unsigned size = anyScalar;
  /// Empty for plain bits, and for a type of the file's own.
  std::optional<bool> isFloat = {};
};

/// A built program.
class Module {
public:
  virtual ~Module() = default;
  /// See abi::Launch::localBytes.
  virtual std::unique_ptr<Kernel> kernel(const char *name,
                                         unsigned localBytes) = 0;
  /// For a module of the user's.
  virtual std::vector<Parameter> parametersOf(const Kernel &,
                                              std::string_view /*source*/) {
    return {};
  }

  /// What DeviceDriver::load takes, if the build was asked for it and the
  /// driver has it.
  std::string binary;
};

/// A pointer, `bits` bytes into a buffer that may be null, or else a scalar.
struct KernelArgument {
  /// In place of a size: `bits` bytes of local memory; and a pointer to a
  /// buffer's start, for a kernel that takes no offset with it.
  static constexpr unsigned localMemory = ~0U, wholeBuffer = ~1U;

  bool isPointer = false;
  const Buffer *buffer = nullptr;
  std::uint64_t bits = 0;
  unsigned size = 0;
};

struct Geometry {
  Size3 groups = {1, 1, 1};
  Size3 groupSize = {1, 1, 1};

  std::uint64_t groupCount() const { return groups[0] * groups[1] * groups[2]; }
  bool operator==(const Geometry &) const = default;
};

/// A place in a queue, which is reached when all work before it is done.
class Event {
public:
  virtual ~Event() = default;
  virtual void wait() const = 0;
};

using Clock = std::chrono::steady_clock;

/// The device's own account of when some commands of one queue ran.
class Timing {
public:
  struct Span {
    Clock::time_point start;
    std::chrono::nanoseconds length{};
  };

  virtual ~Timing() = default;
  /// Leaves out the commands that follow. It does not wait.
  virtual void stop() = 0;
  /// Waits for the commands.
  virtual Span read() const = 0;
};

/// Equal runs of a buffer's bytes. On the host they lie one after another.
struct Runs {
  std::uint64_t offset, width, stride, count;
};

class Queue;

/// Pinned host memory. Several threads may each copy through their own on one
/// queue. Copies are ordered with the queue's commands, and done on return.
class Staging {
public:
  virtual ~Staging() = default;
  virtual void upload(Queue &queue, const Buffer &to, std::uint64_t offset,
                      std::uint64_t size) = 0;
  virtual void download(Queue &queue, const Buffer &from, std::uint64_t offset,
                        std::uint64_t size) = 0;

  std::byte *data = nullptr;
};

/// Commands that run in order. One thread at a time uses it, in a DeviceScope.
class Queue {
public:
  virtual ~Queue() = default;

  /// The host's side of a copy is done on return.
  virtual void upload(const Buffer &to, std::uint64_t offset, Range from) = 0;
  virtual void download(const Buffer &from, std::uint64_t offset, Range to) = 0;
  virtual void uploadRuns(const Buffer &to, Runs runs, const std::byte *from);
  virtual void downloadRuns(const Buffer &from, Runs runs, std::byte *to);
  virtual void copy(const Buffer &to, std::uint64_t toOffset,
                    const Buffer &from, std::uint64_t fromOffset,
                    std::uint64_t size) = 0;
  /// Repeats the low `width` bytes of a pattern: 1, 2, 4 or 8, of which the
  /// offset and the size are multiples.
  virtual void fill(const Buffer &to, std::uint64_t offset, std::uint64_t size,
                    std::uint64_t pattern, unsigned width) = 0;
  /// Makes what kernels wrote to a shared buffer visible to the host.
  virtual void publish(const Buffer &buffer) = 0;
  virtual void launch(const Kernel &kernel, const Geometry &geometry,
                      std::span<const KernelArgument> arguments) = 0;
  virtual void wait() = 0;

  virtual std::unique_ptr<Event> record() = 0;
  /// Later commands run after an event of the same device.
  virtual void waitFor(const Event &event) = 0;
  virtual std::unique_ptr<Timing> startTiming() = 0;

  /// Where the driver has graphs, runs of launches are held back from now on,
  /// and sent as graphs that are kept. Each call starts another round of what
  /// is likely to be the same work. A held launch that fails throws DataLost.
  virtual void startReplay() {}
  virtual void stopReplay() noexcept {}

  /// Without that request, launches may be held back and sent as graphs only
  /// while this is set. They must be short, and known to succeed.
  bool isRepeating = false;
  /// Sends those, which must come before a buffer that they name is freed.
  virtual void sendRepeats() {}

  /// What others need to queue work after all that it has been given.
  virtual detail::NativeHandles handles() { return {}; }
  /// For CUDA: commands go on a stream of the program's until `giveBack`, and
  /// stay in order with those before and after.
  virtual void borrow(CUstream_st *) {}
  virtual void giveBack() {}
  /// Waits for the program's own work: that on a stream, or else all of it.
  virtual void awaitProgram(detail::StreamChoice) {}

  /// No other queue uses its buffers, so an upload need not have arrived when
  /// it returns.
  bool isAlone = false;
  /// Tells the device's queues apart in a timeline.
  unsigned number = 0;
};

/// Any thread may use it, in a DeviceScope.
class DeviceDriver {
public:
  explicit DeviceDriver(DeviceInfo info) : info(std::move(info)) {}
  virtual ~DeviceDriver() = default;

  /// Makes the device the thread's own, and says whether `leave` must undo it.
  /// The first call opens it.
  virtual bool enter() = 0;
  virtual void leave() noexcept {}
  /// Itself, or what has taken its place since the program reset the device.
  virtual DeviceDriver &current() { return *this; }

  virtual std::unique_ptr<Module> build(const char *source,
                                        bool wantsBinary) = 0;
  virtual std::unique_ptr<Module> load(const std::string &binary) = 0;
  virtual std::unique_ptr<Buffer> allocate(std::uint64_t size) = 0;
  virtual std::unique_ptr<Staging> allocateStaging(std::uint64_t size) = 0;
  /// As `build`, for the user's own source, with the driver's default options.
  virtual std::unique_ptr<Module> buildForUser(const std::string &source) {
    return build(source.c_str(), /*wantsBinary=*/false);
  }
  /// A buffer that is the given memory: the host's if `info.sharesHostMemory`,
  /// or else what the program itself has on the device.
  virtual std::unique_ptr<Buffer> share(Range host, bool writable) = 0;
  virtual std::unique_ptr<Queue> makeQueue() = 0;

  /// A queue with no work in it.
  Pool<Queue>::Loan borrowQueue() {
    return queues.borrow([&] {
      std::unique_ptr<Queue> made = makeQueue();
      made->number = queueCount++;
      return made;
    });
  }

  const DeviceInfo info;
  Pool<Staging> staging;

private:
  Pool<Queue> queues;
  std::atomic<unsigned> queueCount = 0;

public:
  /// What loops outside plans share. `mutex` guards it, and is held while a
  /// native call runs the user's code.
  std::recursive_mutex mutex;
  Attachment pool, interpreter, copyTable;
};

/// Lets the calling thread use a device.
class DeviceScope {
public:
  explicit DeviceScope(DeviceDriver &device)
      : device(device), mustLeave(device.enter()) {}
  ~DeviceScope() {
    if (mustLeave)
      device.leave();
  }
  DeviceScope(const DeviceScope &) = delete;
  DeviceScope &operator=(const DeviceScope &) = delete;

private:
  DeviceDriver &device;
  bool mustLeave;
};

/// Likewise, with exclusive use of what loops outside plans share.
class DeviceLock {
public:
  explicit DeviceLock(DeviceDriver &device)
      : lock(device.mutex), scope(device) {}

private:
  std::scoped_lock<std::recursive_mutex> lock;
  DeviceScope scope;
};

using DeviceList = std::vector<std::unique_ptr<DeviceDriver>>;

/// Each loads its driver, and throws Failure with advice if it has no device.
DeviceList findOpenCLDevices();
DeviceList findCudaDevices();

/// A block that the program has from CUDA.
struct CudaBlock {
  /// The index of its device.
  unsigned gpu;
  Range range;
  /// The host can reach it too.
  bool isManaged;
};

/// It loads no driver, since a program with such memory has done so.
std::optional<CudaBlock> findCudaBlock(std::uint64_t address);

} // namespace tornado

#endif // TORNADO_RUNTIME_DRIVERS_DEVICEDRIVER_H
