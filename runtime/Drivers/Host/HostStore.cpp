#include "Drivers/Host/HostStore.h"

#include "Support/Failure.h"

#include <cstring>

namespace tornado {
namespace {

[[noreturn]] void refuse() { throw Error("the host store only holds data"); }

/// Not cleared, so that the parts that are never used take no memory.
struct StoreBuffer : Buffer {
  explicit StoreBuffer(std::uint64_t size)
      : Buffer(size), bytes(new std::byte[size]) {}
  std::unique_ptr<std::byte[]> bytes;
};

class StoreQueue : public Queue {
  static std::byte *at(const Buffer &buffer, std::uint64_t offset) {
    return hostPointer(storeAddress(buffer) + offset);
  }

  void upload(const Buffer &to, std::uint64_t offset, Range from) override {
    std::memcpy(at(to, offset), hostPointer(from.begin), from.size());
  }
  void download(const Buffer &from, std::uint64_t offset, Range to) override {
    std::memcpy(hostPointer(to.begin), at(from, offset), to.size());
  }
  void copy(const Buffer &to, std::uint64_t toOffset, const Buffer &from,
            std::uint64_t fromOffset, std::uint64_t size) override {
    std::memcpy(at(to, toOffset), at(from, fromOffset), size);
  }
  void wait() override {}

  void fill(const Buffer &, std::uint64_t, std::uint64_t, std::uint64_t,
            unsigned) override {
    refuse();
  }
  void publish(const Buffer &) override { refuse(); }
  void launch(const Kernel &, const Geometry &,
              std::span<const KernelArgument>) override {
    refuse();
  }
  std::unique_ptr<Event> record() override { refuse(); }
  void waitFor(const Event &) override { refuse(); }
  std::unique_ptr<Timing> startTiming() override { refuse(); }
};

class HostStore : public DeviceDriver {
public:
  HostStore()
      : DeviceDriver({.name = "the plan's host memory",
                      .isHostStore = true,
                      .maxAllocation = UINT64_MAX / 2}) {}

  bool enter() override { return false; }
  std::unique_ptr<Buffer> allocate(std::uint64_t size) override {
    return std::make_unique<StoreBuffer>(size);
  }
  std::unique_ptr<Queue> makeQueue() override {
    return std::make_unique<StoreQueue>();
  }

  std::unique_ptr<Module> build(const char *, bool) override { refuse(); }
  std::unique_ptr<Module> load(const std::string &) override { refuse(); }
  std::unique_ptr<Staging> allocateStaging(std::uint64_t) override { refuse(); }
  std::unique_ptr<Buffer> share(Range, bool) override { refuse(); }
};

} // namespace

DeviceDriver &hostStore() {
  // Never destroyed, since a plan may be a global.
  static DeviceDriver *const store = new HostStore;
  return *store;
}

std::uint64_t storeAddress(const Buffer &buffer) {
  return hostAddress(static_cast<const StoreBuffer &>(buffer).bytes.get());
}

} // namespace tornado
