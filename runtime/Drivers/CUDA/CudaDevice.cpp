#include "Drivers/CUDA/CudaQueue.h"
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
/// the program. The context lasts as long as the process.
class CudaDevice : public DeviceDriver {
public:
  CudaDevice(DeviceInfo info, int device)
      : DeviceDriver(std::move(info)), device(device) {}

  bool enter() override {
    Context own = context.load(std::memory_order_acquire), current = nullptr;
    if (!own) {
      check(api().cuDevicePrimaryCtxRetain(&own, device), "creating a context");
      context = own;
    }
    check(api().cuCtxGetCurrent(&current), "entering the context");
    if (current == own)
      return false;
    // A thread with no context keeps ours, which makes its next use cheaper.
    check(current ? api().cuCtxPushCurrent_v2(own) : api().cuCtxSetCurrent(own),
          "entering the context");
    return current;
  }

  void leave() noexcept override {
    Context left = nullptr;
    pop(&left);
  }

  std::unique_ptr<Module> build(const char *source) override {
    return std::make_unique<CudaModule>(source);
  }

  std::unique_ptr<Buffer> allocate(std::uint64_t size) override {
    return std::make_unique<CudaBuffer>(size);
  }

  std::unique_ptr<Staging> allocateStaging(std::uint64_t size) override {
    return makeStaging(context, size);
  }

  std::unique_ptr<Buffer> share(Range, bool) override { refuseSharing(); }

  std::unique_ptr<Queue> makeQueue() override { return cuda::makeQueue(); }

private:
  int device;
  decltype(Api::cuCtxPopCurrent_v2) pop = api().cuCtxPopCurrent_v2;
  std::atomic<Context> context = nullptr;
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
