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
    explicit Memory(Range host)
        : Buffer(host.size()), bytes(hostPointer(host.begin)) {}
    std::vector<std::byte> owned;
    std::byte *bytes;
  };

  struct HostKernel : Kernel {
    std::function<void(std::span<const KernelArgument>)> body;
  };

  static constexpr std::chrono::nanoseconds timePerLaunch{100};

  FakeDevice()
      : DeviceDriver({.name = "fake",
                      .globalMemory = 1 << 30,
                      .maxAllocation = 1 << 28}) {}

  template <typename T>
  static T *pointer(const KernelArgument &argument) {
    return reinterpret_cast<T *>(bytesOf(*argument.buffer) + argument.bits);
  }

  /// Makes the next call of that name fail, and no other.
  void failNext(std::string call) { failing = std::move(call); }

  void enter() override { note("enter"); }
  void leave() noexcept override { ++calls["leave"]; }

  std::unique_ptr<Module> build(const char *) override {
    note("build");
    return std::make_unique<Program>();
  }

  std::unique_ptr<Buffer> allocate(std::uint64_t size) override {
    note("allocate");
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

  void copy(const Buffer &to, std::uint64_t toOffset, const Buffer &from,
            std::uint64_t fromOffset, std::uint64_t size) override {
    note("copy");
    std::memcpy(bytesOf(to) + toOffset, bytesOf(from) + fromOffset, size);
  }

  void publish(const Buffer &) override { note("publish"); }

  void upload(const Buffer &to, std::uint64_t offset, Range from) override {
    note("upload");
    std::memcpy(bytesOf(to) + offset, hostPointer(from.begin), from.size());
  }

  void download(const Buffer &from, std::uint64_t offset, Range to) override {
    note("download");
    std::memcpy(hostPointer(to.begin), bytesOf(from) + offset, to.size());
  }

  void launch(const Kernel &kernel, const Geometry &,
              std::span<const KernelArgument> arguments) override {
    note("launch");
    clock += timePerLaunch;
    static_cast<const HostKernel &>(kernel).body(arguments);
  }

  void wait() override { note("wait"); }
  void startTimer() override { clock = {}; }
  std::chrono::nanoseconds stopTimer() override { return clock; }

  /// Unsynchronised, so that ThreadSanitizer sees a use without the lock.
  std::map<std::string, int> calls;

private:
  struct Chunk : Staging {
    explicit Chunk(std::uint64_t size) : owned(size) { data = owned.data(); }
    void upload(const Buffer &to, std::uint64_t offset,
                std::uint64_t size) override {
      std::memcpy(bytesOf(to) + offset, data, size);
    }
    void download(const Buffer &from, std::uint64_t offset,
                  std::uint64_t size) override {
      std::memcpy(data, bytesOf(from) + offset, size);
    }
    std::vector<std::byte> owned;
  };

  struct Program : Module {
    std::unique_ptr<Kernel> kernel(const char *name) override {
      auto made = std::make_unique<HostKernel>();
      made->name = name;
      return made;
    }
  };

  static std::byte *bytesOf(const Buffer &buffer) {
    return static_cast<const Memory &>(buffer).bytes;
  }

  void note(const std::string &call) {
    ++calls[call];
    if (call != failing)
      return;
    failing.clear();
    throw Failure(call + " failed");
  }

  std::string failing;
  std::chrono::nanoseconds clock{};
};

} // namespace tornado

#endif // TORNADO_TEST_UNIT_FAKEDEVICE_H
