#include "Drivers/Host/DriverCall.h"
#include "Drivers/OpenCL/OpenCLQueue.h"
#include "Support/Failure.h"

#include <cstring>
#include <map>

namespace tornado {
namespace opencl {
namespace {

constexpr const char *pocl = "Portable Computing Language";
constexpr const char *nvidia = "NVIDIA CUDA";

template <typename Query, typename... Subject>
std::string queryText(Query query, Subject... subject) {
  std::size_t size = 0;
  check(query(subject..., 0, nullptr, &size), "a query");
  std::string text(size, '\0');
  check(query(subject..., size, text.data(), nullptr), "a query");
  text.resize(std::strlen(text.c_str()));
  return text;
}

template <typename T>
T query(cl_device_id device, cl_device_info what) {
  T value{};
  check(api().clGetDeviceInfo(device, what, sizeof value, &value, nullptr),
        "a query");
  return value;
}

abi::U32 queryFeatures(cl_device_id device) {
  const std::string extensions =
      queryText(api().clGetDeviceInfo, device, CL_DEVICE_EXTENSIONS);
  auto has = [&](const char *name) {
    return extensions.find(name) != std::string::npos;
  };
  const auto single =
      query<cl_device_fp_config>(device, CL_DEVICE_SINGLE_FP_CONFIG);
  abi::U32 features = 0;
  if (has("cl_khr_fp64"))
    features |= abi::Float64;
  if (has("cl_khr_int64_base_atomics"))
    features |= abi::Atomics64;
  if (has("cl_khr_int64_extended_atomics"))
    features |= abi::AtomicMaximum;
  if (single & CL_FP_DENORM)
    features |= abi::Denormals;
  // A CPU divides with its own IEEE instructions, whatever it advertises.
  if ((single & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) ||
      (query<cl_device_type>(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU))
    features |= abi::RoundedDivide;
  return features;
}

void checkUsable(cl_device_id device, const DeviceInfo &info) {
  if (info.version.starts_with("OpenCL 1.0") ||
      info.version.starts_with("OpenCL 1.1"))
    throw Failure(info.name + " lacks OpenCL 1.2");
  if (!query<cl_bool>(device, CL_DEVICE_AVAILABLE))
    throw Failure(info.name + " is not available");
  if (!query<cl_bool>(device, CL_DEVICE_COMPILER_AVAILABLE))
    throw Failure(info.name + " has no compiler");
}

/// A device on another machine reports that machine's type and memory, but it
/// cannot call this process's functions.
bool isPoclInProcess(cl_device_id device, const DeviceInfo &info) {
  return info.platform == pocl &&
         (query<cl_device_exec_capabilities>(device,
                                             CL_DEVICE_EXECUTION_CAPABILITIES) &
          CL_EXEC_NATIVE_KERNEL);
}

/// Throws Failure if the device can run no kernel.
DeviceInfo queryInfo(cl_platform_id platform, cl_device_id device) {
  DeviceInfo info;
  info.name = queryText(api().clGetDeviceInfo, device, CL_DEVICE_NAME);
  info.version = queryText(api().clGetDeviceInfo, device, CL_DEVICE_VERSION);
  checkUsable(device, info);
  // A layer may change what is built.
  const char *layers = std::getenv("OPENCL_LAYERS");
  info.compiler = queryText(api().clGetDeviceInfo, device, CL_DRIVER_VERSION) +
                  (layers ? layers : "");
  info.platform =
      queryText(api().clGetPlatformInfo, platform, CL_PLATFORM_NAME);
  info.prefersOwnCache = info.platform == pocl;
  info.isThreadSafe = info.platform != "Oclgrind";
  const auto type = query<cl_device_type>(device, CL_DEVICE_TYPE);
  info.isGpu = type & CL_DEVICE_TYPE_GPU;
  info.isCpu = (type & CL_DEVICE_TYPE_CPU) && !info.isGpu;
  // Shared buffers are widened to aligned bounds, so they may overlap. That is
  // undefined in OpenCL, since a driver may work on copies. PoCL never does.
  info.sharesHostMemory = info.isCpu && isPoclInProcess(device, info) &&
                          query<cl_bool>(device, CL_DEVICE_HOST_UNIFIED_MEMORY);
  info.readsAnyHostMemory = info.sharesHostMemory;
  info.computeUnits = query<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS);
  info.vectorBytes =
      4 * query<cl_uint>(device, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT);
  info.globalMemory = query<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE);
  info.maxAllocation = query<cl_ulong>(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  info.localMemory = query<cl_ulong>(device, CL_DEVICE_LOCAL_MEM_SIZE);
  info.maxGroupSize = query<std::size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE);
  const auto shape =
      query<std::array<std::size_t, 8>>(device, CL_DEVICE_MAX_WORK_ITEM_SIZES);
  info.maxGroupShape = {shape[0], shape[1], shape[2]};
  info.features = queryFeatures(device);
  return info;
}

/// Mapped for its whole life, which is the process's.
struct OpenCLStaging : Staging {
  void upload(Queue &queue, const Buffer &to, std::uint64_t offset,
              std::uint64_t size) override {
    queue.upload(to, offset, {hostAddress(data), hostAddress(data + size)});
  }
  void download(Queue &queue, const Buffer &from, std::uint64_t offset,
                std::uint64_t size) override {
    queue.download(from, offset, {hostAddress(data), hostAddress(data + size)});
  }

  std::unique_ptr<Buffer> memory;
};

std::string withKernelSuffix(std::string source, const std::string &suffix) {
  for (std::size_t at = 0;
       (at = source.find("__kernel void ", at)) != std::string::npos;)
    source.insert(at = source.find('(', at), suffix);
  return source;
}

/// Empty if the driver gives none.
std::string binaryOf(cl_program program) {
  std::size_t size = 0;
  if (api().clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size,
                             &size, nullptr) != CL_SUCCESS)
    return {};
  std::string binary(size, '\0');
  char *place = binary.data();
  return api().clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof place,
                                static_cast<void *>(&place),
                                nullptr) == CL_SUCCESS
             ? binary
             : std::string();
}

struct OpenCLModule : Module {
  std::unique_ptr<Kernel> kernel(const char *name, unsigned) override {
    // A plan may launch it from another thread, while this one waits.
    habits.checkCanLoadKernel();
    auto kernel = std::make_unique<OpenCLKernel>();
    kernel->name = name;
    kernel->handle = create("creating a kernel", api().clCreateKernel,
                            program.get(), (name + suffix).c_str());
    check(api().clGetKernelWorkGroupInfo(
              kernel->handle.get(), device, CL_KERNEL_WORK_GROUP_SIZE,
              sizeof kernel->maxGroupSize, &kernel->maxGroupSize, nullptr),
          "a query");
    kernel->mayExceedLimit = habits.understatesGroups;
    return kernel;
  }

  /// The driver checks the size of any other scalar.
  static Parameter describeType(const std::string &type) {
    static const std::map<std::string, Parameter> known{
        {"char", {1, false}}, {"short", {2, false}}, {"int", {4, false}},
        {"long", {8, false}}, {"float", {4, true}},  {"double", {8, true}}};
    if (type.ends_with('*'))
      return {0};
    const auto found = known.find(type.substr(type.starts_with('u') ? 1 : 0));
    return found == known.end() ? Parameter() : found->second;
  }

  std::vector<Parameter> parametersOf(const Kernel &kernel,
                                      std::string_view) override {
    cl_kernel handle = static_cast<const OpenCLKernel &>(kernel).handle.get();
    cl_uint count = 0;
    check(api().clGetKernelInfo(handle, CL_KERNEL_NUM_ARGS, sizeof count,
                                &count, nullptr),
          "a query");
    std::vector<Parameter> parameters;
    for (cl_uint index = 0; index < count; ++index) {
      const std::string type = queryText(api().clGetKernelArgInfo, handle,
                                         index, CL_KERNEL_ARG_TYPE_NAME);
      parameters.push_back(describeType(type));
    }
    return parameters;
  }

  Owned<cl_program> program;
  cl_device_id device = nullptr;
  Habits habits;
  /// What the driver's name of each kernel ends with.
  std::string suffix;
};

class OpenCLDevice : public DeviceDriver {
public:
  OpenCLDevice(DeviceInfo info, cl_device_id device)
      : DeviceDriver(std::move(info)), device(device),
        habits{.runsKernelOnOneQueue = this->info.platform == pocl,
               .linksAtLaunch = isPoclInProcess(device, this->info),
               .failsWaits = this->info.platform == nvidia,
               .understatesGroups = this->info.platform == nvidia} {}

  bool enter() override {
    if (isStarted.load(std::memory_order_acquire))
      return false;
    const std::scoped_lock lock(starting);
    if (!isStarted) {
      const DriverCall call(DriverCall::Starting);
      context = create("creating a context", api().clCreateContext, nullptr, 1U,
                       &device, nullptr, nullptr);
      mappings = createQueue();
      isStarted = true;
    }
    return false;
  }

  std::unique_ptr<Module> build(const char *source, bool wantsBinary) override {
    const std::string renamed = withKernelSuffix(source, kernelSuffix());
    source = renamed.c_str();
    auto module =
        finish(create("creating a program", api().clCreateProgramWithSource,
                      context.get(), 1U, &source, nullptr));
    if (wantsBinary) {
      habits.checkCanLoadKernel();
      module->binary = binaryOf(module->program.get());
    }
    return module;
  }

  std::unique_ptr<Module> buildForUser(const std::string &source) override {
    const char *text = source.c_str();
    return finish(create("creating a program", api().clCreateProgramWithSource,
                         context.get(), 1U, &text, nullptr),
                  "-cl-kernel-arg-info", "");
  }

  std::unique_ptr<Module> load(const std::string &binary) override {
    const std::size_t size = binary.size();
    const auto *bytes = reinterpret_cast<const unsigned char *>(binary.data());
    return finish(create("creating a program", api().clCreateProgramWithBinary,
                         context.get(), 1U, &device, &size, &bytes, nullptr));
  }

  std::unique_ptr<Buffer> allocate(std::uint64_t size) override {
    return makeBuffer(CL_MEM_READ_WRITE, size, nullptr);
  }

  std::unique_ptr<Staging> allocateStaging(std::uint64_t size) override {
    auto staging = std::make_unique<OpenCLStaging>();
    staging->memory =
        makeBuffer(CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, size, nullptr);
    cl_int status = CL_SUCCESS;
    staging->data = static_cast<std::byte *>(api().clEnqueueMapBuffer(
        mappings.get(), handleOf(*staging->memory), CL_TRUE,
        CL_MAP_READ | CL_MAP_WRITE, 0, size, 0, nullptr, nullptr, &status));
    check(status, "mapping a buffer");
    return staging;
  }

  std::unique_ptr<Buffer> share(Range host, bool writable) override {
    return makeBuffer(CL_MEM_USE_HOST_PTR |
                          (writable ? CL_MEM_READ_WRITE : CL_MEM_READ_ONLY),
                      host.size(), hostPointer(host.begin));
  }

  std::unique_ptr<Queue> makeQueue() override {
    const DriverCall call(DriverCall::Starting);
    return opencl::makeQueue(createQueue(), habits, pending);
  }

private:
  /// This simulator charges a kernel for the local arrays of all whose names
  /// extend its own.
  std::string kernelSuffix() const {
    return info.platform == "Oclgrind" ? "_0" : "";
  }

  std::unique_ptr<OpenCLModule> finish(Owned<cl_program> program) {
    std::string flags = "-cl-std=CL1.2 -w";
    if (query<cl_device_fp_config>(device, CL_DEVICE_SINGLE_FP_CONFIG) &
        CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT)
      flags += " -cl-fp32-correctly-rounded-divide-sqrt";
    if (info.platform == nvidia)
      flags +=
          concat(" -cl-nv-maxrregcount=128 -DNV_GENERATION=",
                 query<cl_uint>(device, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV),
                 query<cl_uint>(device, CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV));
    // This simulator cannot run all that its own optimiser makes.
    if (info.platform == "Oclgrind")
      flags += " -cl-opt-disable";
    return finish(std::move(program), flags, kernelSuffix());
  }

  std::unique_ptr<OpenCLModule> finish(Owned<cl_program> program,
                                       const std::string &flags,
                                       std::string suffix) {
    const cl_int status = api().clBuildProgram(program.get(), 1, &device,
                                               flags.c_str(), nullptr, nullptr);
    if (status != CL_SUCCESS)
      check(status,
            ("building the kernel" + firstError(program.get())).c_str());
    auto module = std::make_unique<OpenCLModule>();
    module->program = std::move(program);
    module->device = device;
    module->habits = habits;
    module->suffix = std::move(suffix);
    return module;
  }

  Owned<cl_command_queue> createQueue() const {
    return create("creating a queue", api().clCreateCommandQueue, context.get(),
                  device,
                  cl_command_queue_properties{CL_QUEUE_PROFILING_ENABLE});
  }

  std::unique_ptr<Buffer> makeBuffer(cl_mem_flags flags, std::uint64_t size,
                                     void *host) {
    return std::make_unique<OpenCLBuffer>(
        create("allocating device memory", api().clCreateBuffer, context.get(),
               flags, size, host),
        size);
  }

  std::string firstError(cl_program program) const try {
    const std::string log = queryText(api().clGetProgramBuildInfo, program,
                                      device, CL_PROGRAM_BUILD_LOG);
    const std::size_t start = log.find("error");
    if (start == std::string::npos)
      return "";
    return " [" + log.substr(start, log.find('\n', start) - start) + "]";
  } catch (const Failure &) {
    return "";
  }

  cl_device_id device;
  const Habits habits;
  PendingCommands pending;
  std::mutex starting;
  std::atomic<bool> isStarted = false;
  Owned<cl_context> context;
  /// Only for mapping staging memory.
  Owned<cl_command_queue> mappings;
};

/// Calls a clGet...IDs function. Finding nothing is not an error here.
template <typename Id, typename List, typename... Subject>
std::vector<Id> listIds(List Api::*function, Subject... subject) {
  const DriverCall call(DriverCall::Starting);
  const List list = api().*function;
  cl_uint count = 0;
  if (list(subject..., 0, nullptr, &count) != CL_SUCCESS || count == 0)
    return {};
  std::vector<Id> ids(count);
  check(list(subject..., count, ids.data(), nullptr), "listing devices");
  return ids;
}

} // namespace
} // namespace opencl

DeviceList findOpenCLDevices() {
  using namespace opencl;
  if (const DriverCall call(DriverCall::Starting); inheritsOpenCLDriver())
    throw Failure("a process cannot use a driver after fork() from one that "
                  "had started it");
  DeviceList devices;
  std::string problem = "no driver offers a device";
  for (cl_platform_id platform :
       listIds<cl_platform_id>(&Api::clGetPlatformIDs))
    for (cl_device_id device : listIds<cl_device_id>(
             &Api::clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL)) {
      try {
        const DriverCall call(DriverCall::Starting);
        DeviceInfo info = queryInfo(platform, device);
        info.index = static_cast<unsigned>(devices.size());
        devices.push_back(
            std::make_unique<OpenCLDevice>(std::move(info), device));
      } catch (const Failure &failure) {
        // One unfit device must neither hide the others nor be the default.
        problem =
            concat("no driver offers a usable device [", failure.what(), "]");
      }
    }
  if (devices.empty())
    throw Failure(problem + "; install one, such as Debian's pocl-opencl-icd");
  return devices;
}

} // namespace tornado
