#include "Drivers/CUDA/Api.h"
#include "Drivers/DeviceDriver.h"
#include "Support/Failure.h"

namespace tornado {
namespace cuda {
namespace {

DeviceInfo queryInfo(int device) {
  auto query = [&](int what) {
    int value = 0;
    check(api().cuDeviceGetAttribute(&value, what, device), "a query");
    return static_cast<unsigned>(value);
  };
  DeviceInfo info;
  info.backend = Backend::PTX;
  std::array<char, 256> name{};
  check(api().cuDeviceGetName(name.data(), name.size() - 1, device), "a query");
  info.name = name.data();
  int driver = 0;
  check(api().cuDriverGetVersion(&driver), "a query");
  info.platform = concat("CUDA ", driver / 1000, ".", driver % 1000 / 10);
  info.version = concat("sm_", query(attribute::computeCapabilityMajor),
                        query(attribute::computeCapabilityMinor));
  info.isGpu = true;
  info.computeUnits = query(attribute::multiprocessorCount);
  check(api().cuDeviceTotalMem_v2(&info.globalMemory, device), "a query");
  info.maxAllocation = info.globalMemory;
  info.localMemory = query(attribute::maxSharedMemoryPerBlock);
  info.maxGroupSize = query(attribute::maxThreadsPerBlock);
  for (int axis = 0; axis < 3; ++axis)
    info.maxGroupShape[axis] = query(attribute::maxBlockDimX + axis);
  info.features =
      abi::Float64 | abi::Atomics64 | abi::Denormals | abi::RoundedDivide;
  return info;
}

struct CudaBuffer : Buffer {
  explicit CudaBuffer(std::uint64_t size) : Buffer(size) {
    check(api().cuMemAlloc_v2(&address, size), "allocating device memory");
  }
  ~CudaBuffer() override { free(address); }

  Address address = 0;
  decltype(Api::cuMemFree_v2) free = api().cuMemFree_v2;
};

Address addressOf(const Buffer &buffer) {
  return static_cast<const CudaBuffer &>(buffer).address;
}

/// Lasts as long as the process.
class CudaStaging : public Staging {
public:
  CudaStaging(Context context, Stream stream, std::uint64_t size)
      : context(context), stream(stream) {
    constexpr unsigned withoutTiming = 2;
    check(api().cuMemHostAlloc(reinterpret_cast<void **>(&data), size, 0),
          "allocating pinned memory");
    check(api().cuEventCreate(&done, withoutTiming), "creating an event");
  }

  void upload(const Buffer &to, std::uint64_t offset,
              std::uint64_t size) override {
    check(api().cuCtxSetCurrent(context), "entering the context");
    finish(
        api().cuMemcpyHtoDAsync_v2(addressOf(to) + offset, data, size, stream),
        "a copy to the device");
  }

  void download(const Buffer &from, std::uint64_t offset,
                std::uint64_t size) override {
    check(api().cuCtxSetCurrent(context), "entering the context");
    finish(api().cuMemcpyDtoHAsync_v2(data, addressOf(from) + offset, size,
                                      stream),
           "a copy from the device");
  }

private:
  /// Waits for this copy alone, while other threads queue theirs.
  void finish(Result started, const char *action) {
    check(started, action);
    check(api().cuEventRecord(done, stream), action);
    check(api().cuEventSynchronize(done), action);
  }

  Context context;
  Stream stream;
  Event done = nullptr;
};

struct CudaKernel : Kernel {
  Function function = nullptr;
};

struct CudaModule : Module {
  explicit CudaModule(const char *ptx) {
    check(api().cuModuleLoadData(&handle, ptx), "loading the kernel");
  }
  ~CudaModule() override { unload(handle); }

  std::unique_ptr<Kernel> kernel(const char *name) override {
    auto kernel = std::make_unique<CudaKernel>();
    kernel->name = name;
    check(api().cuModuleGetFunction(&kernel->function, handle, name),
          "loading the kernel");
    int limit = 0;
    check(api().cuFuncGetAttribute(
              &limit, attribute::functionMaxThreadsPerBlock, kernel->function),
          "a query");
    kernel->maxGroupSize = limit;
    return kernel;
  }

  ModuleHandle handle = nullptr;
  decltype(Api::cuModuleUnload) unload = api().cuModuleUnload;
};

/// Uses the device's primary context, and so shares it with any CUDA code in
/// the program. The context, stream and events last as long as the process.
class CudaDevice : public DeviceDriver {
public:
  CudaDevice(DeviceInfo info, int device)
      : DeviceDriver(std::move(info)), device(device) {}

  void enter() override {
    if (!context)
      check(api().cuDevicePrimaryCtxRetain(&context, device),
            "creating a context");
    // A thread with no context keeps ours, which makes its next use cheaper.
    Context current = nullptr;
    check(api().cuCtxGetCurrent(&current), "entering the context");
    pushed = current && current != context;
    if (current != context)
      check(pushed ? api().cuCtxPushCurrent_v2(context)
                   : api().cuCtxSetCurrent(context),
            "entering the context");
    if (stream)
      return;
    constexpr unsigned nonBlocking = 1;
    if (const Result result = api().cuStreamCreate(&stream, nonBlocking)) {
      leave();
      check(result, "creating a stream");
    }
  }

  void leave() noexcept override {
    Context left = nullptr;
    if (pushed)
      pop(&left);
  }

  std::unique_ptr<Module> build(const char *source) override {
    return std::make_unique<CudaModule>(source);
  }

  std::unique_ptr<Buffer> allocate(std::uint64_t size) override {
    return std::make_unique<CudaBuffer>(size);
  }

  std::unique_ptr<Staging> allocateStaging(std::uint64_t size) override {
    return std::make_unique<CudaStaging>(context, stream, size);
  }

  std::unique_ptr<Buffer> share(Range, bool) override { refuseSharing(); }
  void publish(const Buffer &) override { refuseSharing(); }

  void upload(const Buffer &to, std::uint64_t offset, Range from) override {
    check(api().cuMemcpyHtoDAsync_v2(addressOf(to) + offset,
                                     hostPointer(from.begin), from.size(),
                                     stream),
          "a copy to the device");
    // The call returns early if the program has pinned this memory.
    check(api().cuStreamSynchronize(stream), "a copy to the device");
  }

  void download(const Buffer &from, std::uint64_t offset, Range to) override {
    check(api().cuMemcpyDtoHAsync_v2(hostPointer(to.begin),
                                     addressOf(from) + offset, to.size(),
                                     stream),
          "a copy from the device");
    check(api().cuStreamSynchronize(stream), "a copy from the device");
  }

  void copy(const Buffer &to, std::uint64_t toOffset, const Buffer &from,
            std::uint64_t fromOffset, std::uint64_t size) override {
    check(api().cuMemcpyDtoDAsync_v2(addressOf(to) + toOffset,
                                     addressOf(from) + fromOffset, size,
                                     stream),
          "a copy on the device");
  }

  void launch(const Kernel &kernel, const Geometry &geometry,
              std::span<const KernelArgument> arguments) override {
    words.clear();
    for (const KernelArgument &argument : arguments)
      words.push_back(argument.bits +
                      (argument.buffer ? addressOf(*argument.buffer) : 0));
    pointers.clear();
    for (std::uint64_t &word : words)
      pointers.push_back(&word);
    const auto &[groups, size] = geometry;
    check(api().cuLaunchKernel(static_cast<const CudaKernel &>(kernel).function,
                               groups[0], groups[1], groups[2], size[0],
                               size[1], size[2], 0, stream, pointers.data(),
                               nullptr),
          "the launch");
  }

  void wait() override {
    check(api().cuStreamSynchronize(stream), "the kernel");
  }

  void startTimer() override { record(started); }

  std::chrono::nanoseconds stopTimer() override {
    record(stopped);
    wait();
    float milliseconds = 0;
    check(api().cuEventElapsedTime(&milliseconds, started, stopped),
          "reading the device's clock");
    return std::chrono::duration_cast<std::chrono::nanoseconds>(
        std::chrono::duration<double, std::milli>(milliseconds));
  }

private:
  [[noreturn]] static void refuseSharing() {
    throw Failure("a CUDA device cannot work on host memory in place");
  }

  void record(Event &event) {
    if (!event)
      check(api().cuEventCreate(&event, 0), "creating an event");
    check(api().cuEventRecord(event, stream), "recording an event");
  }

  int device;
  decltype(Api::cuCtxPopCurrent_v2) pop = api().cuCtxPopCurrent_v2;
  Context context = nullptr;
  bool pushed = false;
  Stream stream = nullptr;
  Event started = nullptr;
  Event stopped = nullptr;
  std::vector<std::uint64_t> words;
  std::vector<void *> pointers;
};

} // namespace
} // namespace cuda

DeviceList findCudaDevices() {
  using namespace cuda;
  check(api().cuInit(0), "starting the NVIDIA driver");
  int count = 0;
  check(api().cuDeviceGetCount(&count), "listing devices");
  DeviceList devices;
  for (int index = 0; index < count; ++index) {
    int device = 0;
    check(api().cuDeviceGet(&device, index), "listing devices");
    DeviceInfo info = queryInfo(device);
    info.index = index;
    devices.push_back(std::make_unique<CudaDevice>(std::move(info), device));
  }
  if (devices.empty())
    throw Failure("the NVIDIA driver sees no GPU");
  return devices;
}

} // namespace tornado
