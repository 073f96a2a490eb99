#ifndef TORNADO_TEST_UNIT_FAKEDEVICE_H
#define TORNADO_TEST_UNIT_FAKEDEVICE_H

#include "Drivers/DeviceDriver.h"
#include "Support/Failure.h"

#include <cstring>
#include <map>

namespace tornado {

/// A device in host memory. Each buffer is a heap block of its exact size, so
/// that AddressSanitizer sees a copy that overruns it.
class FakeDevice : public DeviceDriver {
public:
  struct Memory : Buffer {
    explicit Memory(std::uint64_t size)
        : Buffer(size), owned(size, std::byte{0xEF}), bytes(owned.data()) {}
    ~Memory() override { --alive; }
    explicit Memory(Range host)
        : Buffer(host.size()), bytes(hostPointer(host.begin)) {}
    std::vector<std::byte> owned;
    std::byte *bytes;
    /// Counts those of all devices.
    static inline std::atomic<int> alive = 0;
    const int serial = ++alive;
  };

  using Body = std::function<void(std::span<const KernelArgument>)>;

  struct HostKernel : Kernel {
    Body body;
  };

  static constexpr std::chrono::nanoseconds timePerLaunch{100};

  static inline const DeviceInfo usual{
      .name = "fake", .globalMemory = 1 << 30, .maxAllocation = 1 << 28};

  explicit FakeDevice(const DeviceInfo &info = usual) : DeviceDriver(info) {}

  template <typename T>
  static T *pointer(const KernelArgument &argument) {
    // The pointer may lie before its buffer, which pointer arithmetic forbids.
    return reinterpret_cast<T *>(
        reinterpret_cast<uintptr_t>(bytesOf(*argument.buffer)) + argument.bits);
  }

  /// Makes some calls of that name fail, after `skip` that succeed.
  void failNext(std::string call, int skip = 0, int times = 1) {
    failing = std::move(call);
    skipped = skip;
    failures = times;
  }

  bool enter() override {
    note("enter");
    return true;
  }
  void leave() noexcept override { count("leave"); }

  std::unique_ptr<Module> build(const char *, bool) override {
    note("build");
    return std::make_unique<Program>(*this);
  }

  std::unique_ptr<Module> load(const std::string &) override {
    throw Failure("it has no binaries");
  }

  std::unique_ptr<Buffer> allocate(std::uint64_t size) override {
    note("allocate");
    if (size > largestFree)
      throw Failure("no block is that large");
    return std::make_unique<Memory>(size);
  }

  std::unique_ptr<Buffer> share(Range host, bool) override {
    note("share");
    return std::make_unique<Memory>(host);
  }

  std::unique_ptr<Staging> allocateStaging(std::uint64_t size) override {
    note("allocateStaging");
    return std::make_unique<Chunk>(size);
  }

  std::unique_ptr<Queue> makeQueue() override {
    return std::make_unique<Commands>(*this);
  }

  std::map<std::string, int> calls;
  /// What the kernels of a built program do: by their names, and otherwise. One
  /// named "heavy" allows groups of only 64 items.
  std::map<std::string, Body> bodies;
  Body body;
  std::uint64_t largestFree = UINT64_MAX;

private:
  struct Chunk : Staging {
    explicit Chunk(std::uint64_t size) : owned(size) { data = owned.data(); }
    void upload(Queue &, const Buffer &to, std::uint64_t offset,
                std::uint64_t size) override {
      std::memcpy(bytesOf(to) + offset, data, size);
    }
    void download(Queue &, const Buffer &from, std::uint64_t offset,
                  std::uint64_t size) override {
      std::memcpy(data, bytesOf(from) + offset, size);
    }
    std::vector<std::byte> owned;
  };

  struct Program : Module {
    explicit Program(const FakeDevice &device) : device(device) {}
    std::unique_ptr<Kernel> kernel(const char *name, unsigned) override {
      auto made = std::make_unique<HostKernel>();
      made->name = name;
      made->body =
          device.bodies.contains(name) ? device.bodies.at(name) : device.body;
      made->maxGroupSize =
          made->name == "heavy" ? 64 : device.info.maxGroupSize;
      return made;
    }
    const FakeDevice &device;
  };

  struct Done : Event {
    void wait() const override {}
  };

  struct Ticks : Timing {
    explicit Ticks(const std::chrono::nanoseconds &clock)
        : clock(clock), started(clock) {}
    void stop() override { length = clock - started; }
    Span read() const override { return {{}, length}; }

    const std::chrono::nanoseconds &clock;
    std::chrono::nanoseconds started, length{};
  };

  /// Does each command at once.
  struct Commands : Queue {
    explicit Commands(FakeDevice &device) : device(device) {}

    void copy(const Buffer &to, std::uint64_t toOffset, const Buffer &from,
              std::uint64_t fromOffset, std::uint64_t size) override {
      device.note("copy");
      std::memcpy(bytesOf(to) + toOffset, bytesOf(from) + fromOffset, size);
    }

    void fill(const Buffer &to, std::uint64_t offset, std::uint64_t size,
              std::uint64_t pattern, unsigned width) override {
      device.note("fill");
      for (std::uint64_t at = offset; at < offset + size; at += width)
        std::memcpy(bytesOf(to) + at, &pattern, width);
    }

    void publish(const Buffer &) override { device.note("publish"); }

    void upload(const Buffer &to, std::uint64_t offset, Range from) override {
      device.note("upload");
      std::memcpy(bytesOf(to) + offset, hostPointer(from.begin), from.size());
    }

    void download(const Buffer &from, std::uint64_t offset, Range to) override {
      device.note("download");
      std::memcpy(hostPointer(to.begin), bytesOf(from) + offset, to.size());
    }

    void launch(const Kernel &kernel, const Geometry &,
                std::span<const KernelArgument> arguments) override {
      device.note("launch");
      clock += timePerLaunch;
      static_cast<const HostKernel &>(kernel).body(arguments);
    }

    void wait() override { device.note("wait"); }
    std::unique_ptr<Event> record() override {
      return std::make_unique<Done>();
    }
    void waitFor(const Event &) override { device.note("waitFor"); }
    std::unique_ptr<Timing> startTiming() override {
      return std::make_unique<Ticks>(clock);
    }

    FakeDevice &device;
    std::chrono::nanoseconds clock{};
  };

  static std::byte *bytesOf(const Buffer &buffer) {
    return static_cast<const Memory &>(buffer).bytes;
  }

  /// Whether the call is to fail.
  bool count(const std::string &call) {
    const std::scoped_lock lock(counting);
    ++calls[call];
    return call == failing && skipped-- <= 0 && failures-- > 0;
  }

  void note(const std::string &call) {
    if (count(call))
      throw Failure(call + " failed");
  }

  std::mutex counting;
  std::string failing;
  int skipped = 0, failures = 0;
};

} // namespace tornado

#endif // TORNADO_TEST_UNIT_FAKEDEVICE_H
