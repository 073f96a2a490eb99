// What the interpreter needs of a device. Every member may throw Failure.

#ifndef TORNADO_RUNTIME_DRIVERS_DEVICEDRIVER_H
#define TORNADO_RUNTIME_DRIVERS_DEVICEDRIVER_H

#include "Memory/BufferPool.h"
#include "Support/Range.h"
#include "tornado/Abi.h"
#include "tornado/Tornado.h"

#include <array>
#include <chrono>
#include <mutex>
#include <span>

namespace tornado {

using Size3 = std::array<std::uint64_t, 3>;

struct DeviceInfo {
  Backend backend = Backend::OpenCL;
  unsigned index = 0;
  std::string name;
  std::string platform;
  std::string version;
  bool isCpu = false;
  bool isGpu = false;
  /// Kernels can work on host memory in place.
  bool sharesHostMemory = false;
  unsigned computeUnits = 1;
  std::uint64_t globalMemory = 0;
  std::uint64_t maxAllocation = 0;
  std::uint64_t localMemory = 0;
  std::uint64_t maxGroupSize = 1;
  Size3 maxGroupShape = {1, 1, 1};
  /// The abi::Need bits that the device satisfies.
  abi::U32 features = 0;

  std::string id() const {
    return std::to_string(static_cast<int>(backend)) + ":" +
           std::to_string(index);
  }
};

/// A kernel that is ready to launch.
class Kernel {
public:
  virtual ~Kernel() = default;
  std::string name;
  std::uint64_t maxGroupSize = 1;
};

/// A built program.
class Module {
public:
  virtual ~Module() = default;
  virtual std::unique_ptr<Kernel> kernel(const char *name) = 0;
};

/// A pointer, `bits` bytes into a buffer that may be null, or else a scalar.
struct KernelArgument {
  bool isPointer = false;
  const Buffer *buffer = nullptr;
  std::uint64_t bits = 0;
  unsigned size = 0;
};

struct Geometry {
  Size3 groups = {1, 1, 1};
  Size3 groupSize = {1, 1, 1};

  std::uint64_t groupCount() const { return groups[0] * groups[1] * groups[2]; }
};

/// Pinned host memory. Any thread may use one while another holds the device's
/// lock for it. Copies are ordered after earlier launches, and done on return.
class Staging {
public:
  virtual ~Staging() = default;
  virtual void upload(const Buffer &to, std::uint64_t offset,
                      std::uint64_t size) = 0;
  virtual void download(const Buffer &from, std::uint64_t offset,
                        std::uint64_t size) = 0;

  std::byte *data = nullptr;
};

class MirrorTable;

class DeviceDriver {
public:
  explicit DeviceDriver(DeviceInfo info)
      : info(std::move(info)),
        pool([this](std::uint64_t size) { return allocate(size); },
             this->info.maxAllocation, this->info.globalMemory / 2) {}
  virtual ~DeviceDriver() = default;

  /// Brackets each use of the device on a thread, with `mutex` held.
  virtual void enter() = 0;
  virtual void leave() noexcept = 0;

  virtual std::unique_ptr<Module> build(const char *source) = 0;
  virtual std::unique_ptr<Buffer> allocate(std::uint64_t size) = 0;
  virtual std::unique_ptr<Staging> allocateStaging(std::uint64_t size) = 0;
  /// A buffer that is the given host memory, if `info.sharesHostMemory`.
  virtual std::unique_ptr<Buffer> share(Range host, bool writable) = 0;
  /// Makes what kernels wrote to a shared buffer visible to the host.
  virtual void publish(const Buffer &buffer) = 0;

  /// Copies are ordered with launches, and the host side is done on return.
  virtual void upload(const Buffer &to, std::uint64_t offset, Range from) = 0;
  virtual void download(const Buffer &from, std::uint64_t offset, Range to) = 0;
  virtual void copy(const Buffer &to, std::uint64_t toOffset,
                    const Buffer &from, std::uint64_t fromOffset,
                    std::uint64_t size) = 0;
  virtual void launch(const Kernel &kernel, const Geometry &geometry,
                      std::span<const KernelArgument> arguments) = 0;
  virtual void wait() = 0;

  /// The device's own clock over the launches between the two calls.
  virtual void startTimer() = 0;
  virtual std::chrono::nanoseconds stopTimer() = 0;

  const DeviceInfo info;
  std::mutex mutex;
  BufferPool pool;
  std::vector<std::unique_ptr<Staging>> staging;
  std::shared_ptr<MirrorTable> mirrors;
  /// Reused, so that a launch allocates nothing.
  std::vector<KernelArgument> arguments;
};

/// Exclusive use of a device by the calling thread.
class DeviceLock {
public:
  explicit DeviceLock(DeviceDriver &device)
      : device(device), lock(device.mutex) {
    device.enter();
  }
  ~DeviceLock() { device.leave(); }
  DeviceLock(const DeviceLock &) = delete;
  DeviceLock &operator=(const DeviceLock &) = delete;

private:
  DeviceDriver &device;
  std::scoped_lock<std::mutex> lock;
};

using DeviceList = std::vector<std::unique_ptr<DeviceDriver>>;

/// Each loads its driver, and throws Failure with advice if it has no device.
DeviceList findOpenCLDevices();
DeviceList findCudaDevices();

} // namespace tornado

#endif // TORNADO_RUNTIME_DRIVERS_DEVICEDRIVER_H
