#include "Drivers/CUDA/CudaQueue.h"
#include "Drivers/CUDA/Parameters.h"
#include "Drivers/Host/DriverCall.h"
#include "Support/Failure.h"

#include <cstring>

namespace tornado {
namespace cuda {
namespace {

unsigned attributeOf(int device, int what) {
  int value = 0;
  check(api().cuDeviceGetAttribute(&value, what, device), "a query");
  return static_cast<unsigned>(value);
}

DeviceInfo queryInfo(int device) {
  auto query = [&](int what) { return attributeOf(device, what); };
  DeviceInfo info;
  info.backend = Backend::PTX;
  std::array<char, 256> name{};
  check(api().cuDeviceGetName(name.data(), name.size() - 1, device), "a query");
  info.name = name.data();
  int driver = 0;
  check(api().cuDriverGetVersion(&driver), "a query");
  info.platform = concat("CUDA ", driver / 1000, ".", driver % 1000 / 10);
  info.ptxTarget = 10 * query(attribute::computeCapabilityMajor) +
                   query(attribute::computeCapabilityMinor);
  info.version = concat("sm_", info.ptxTarget);
  info.loadsExactPtx = driver >= 12000;
  info.overlapsLaunches = info.ptxTarget >= 90 && api().hasEarlyLaunches;
  info.hasWatchdog = query(attribute::kernelExecTimeout);
  info.isGpu = true;
  info.computeUnits = query(attribute::multiprocessorCount);
  check(api().cuDeviceTotalMem_v2(&info.globalMemory, device), "a query");
  info.maxAllocation = info.globalMemory;
  info.localMemory = std::max(query(attribute::maxSharedMemoryPerBlock),
                              query(attribute::maxSharedMemoryOnRequest));
  info.maxGroupSize = query(attribute::maxThreadsPerBlock);
  for (int axis = 0; axis < 3; ++axis)
    info.maxGroupShape[axis] = query(attribute::maxBlockDimX + axis);
  info.features = abi::Float64 | abi::Atomics64 | abi::Denormals |
                  abi::RoundedDivide | abi::AtomicMaximum;
  return info;
}

/// The options with which the driver compiles PTX. It keeps the lines that the
/// code has, and says what is wrong with it.
struct JitOptions {
  static constexpr std::array names{5, 6, 13};

  explicit JitOptions(const char *image)
      : values{log.data(), hostPointer(log.size() - 1),
               hostPointer(std::strstr(image, ".file") != nullptr)} {}

  std::string action() const {
    return log[0] ? concat("loading the kernel [", log.data(), "]")
                  : "loading the kernel";
  }

  std::array<char, 1024> log{};
  std::array<void *, names.size()> values;
};

/// The image is PTX, or a binary.
Result loadModule(ModuleHandle *module, const char *image) {
  JitOptions options(image);
  const Result result =
      api().cuModuleLoadDataEx(module, image, JitOptions::names.size(),
                               JitOptions::names.data(), options.values.data());
  check(result, options.action().c_str());
  return result;
}

struct CudaModule : Module {
  CudaModule(Context &context, const char *image)
      : module(std::make_shared<LoadedModule>(context, "loading the kernel",
                                              api().cuModuleUnload, loadModule,
                                              image)) {}
  ~CudaModule() override { module->isRetired = true; }

  std::vector<Parameter> parametersOf(const Kernel &kernel,
                                      std::string_view source) override {
    return readParameters(source, kernel.name);
  }

  std::unique_ptr<Kernel> kernel(const char *name,
                                 unsigned localBytes) override {
    auto kernel = std::make_unique<CudaKernel>();
    kernel->name = name;
    kernel->module = module;
    check(api().cuModuleGetFunction(&kernel->function, module->get(), name),
          "loading the kernel");
    kernel->sharedBytes = localBytes;
    kernel->allow(localBytes);
    int limit = 0;
    check(api().cuFuncGetAttribute(
              &limit, attribute::functionMaxThreadsPerBlock, kernel->function),
          "a query");
    kernel->maxGroupSize = limit;
    return kernel;
  }

  std::shared_ptr<LoadedModule> module;
};

std::string compile(Context &context, const char *ptx) {
  constexpr const char *action = "loading the kernel";
  constexpr int ptxInput = 1;
  JitOptions options(ptx);
  const Owned<Linker> linker(
      context, action, api().cuLinkDestroy, [&](Linker *made) {
        return api().cuLinkCreate_v2(JitOptions::names.size(),
                                     JitOptions::names.data(),
                                     options.values.data(), made);
      });
  check(api().cuLinkAddData_v2(linker.get(), ptxInput, ptx,
                               std::strlen(ptx) + 1, "kernel", 0, nullptr,
                               nullptr),
        action);
  void *binary = nullptr;
  std::size_t size = 0;
  check(api().cuLinkComplete(linker.get(), &binary, &size), action);
  return {static_cast<const char *>(binary), size};
}

class CudaDevice : public DeviceDriver {
public:
  CudaDevice(DeviceInfo info, int device)
      : DeviceDriver(std::move(info)), context(device) {}

  bool enter() override { return context.enter(); }
  void leave() noexcept override { Context::leave(); }

  DeviceDriver &current() override {
    if (!context.wasReset())
      return *this;
    std::call_once(isSucceeded, [&] {
      successor = std::make_unique<CudaDevice>(info, context.device);
    });
    return successor->current();
  }

  std::unique_ptr<Module> build(const char *source, bool wantsBinary) override {
    if (!wantsBinary)
      return std::make_unique<CudaModule>(context, source);
    std::string binary = compile(context, source);
    std::unique_ptr<Module> module = load(binary);
    module->binary = std::move(binary);
    return module;
  }

  std::unique_ptr<Module> load(const std::string &binary) override {
    return std::make_unique<CudaModule>(context, binary.c_str());
  }

  std::unique_ptr<Buffer> allocate(std::uint64_t size) override {
    return std::make_unique<CudaBuffer>(context, size);
  }

  std::unique_ptr<Staging> allocateStaging(std::uint64_t size) override {
    return makeStaging(context, size);
  }

  std::unique_ptr<Buffer> share(Range memory, bool) override {
    return std::make_unique<CudaBuffer>(memory);
  }

  std::unique_ptr<Queue> makeQueue() override {
    return cuda::makeQueue(context);
  }

private:
  Context context;
  std::once_flag isSucceeded;
  std::unique_ptr<CudaDevice> successor;
};

} // namespace
} // namespace cuda

DeviceList findCudaDevices() {
  using namespace cuda;
  const DriverCall call(DriverCall::Starting);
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
