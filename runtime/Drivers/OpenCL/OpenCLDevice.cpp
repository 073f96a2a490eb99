#include "Drivers/DeviceDriver.h"
#include "Drivers/OpenCL/Api.h"
#include "Support/Failure.h"

#include <cstring>

namespace tornado {
namespace opencl {
namespace {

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
  if (single & CL_FP_DENORM)
    features |= abi::Denormals;
  // A CPU divides with its own IEEE instructions, whatever it advertises.
  if ((single & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) ||
      (query<cl_device_type>(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU))
    features |= abi::RoundedDivide;
  return features;
}

DeviceInfo queryInfo(cl_platform_id platform, cl_device_id device) {
  DeviceInfo info;
  info.name = queryText(api().clGetDeviceInfo, device, CL_DEVICE_NAME);
  info.version = queryText(api().clGetDeviceInfo, device, CL_DEVICE_VERSION);
  info.platform =
      queryText(api().clGetPlatformInfo, platform, CL_PLATFORM_NAME);
  const auto type = query<cl_device_type>(device, CL_DEVICE_TYPE);
  info.isGpu = type & CL_DEVICE_TYPE_GPU;
  info.isCpu = (type & CL_DEVICE_TYPE_CPU) && !info.isGpu;
  info.sharesHostMemory =
      info.isCpu && query<cl_bool>(device, CL_DEVICE_HOST_UNIFIED_MEMORY);
  info.computeUnits = query<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS);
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

struct OpenCLBuffer : Buffer {
  OpenCLBuffer(Owned<cl_mem> memory, std::uint64_t size)
      : Buffer(size), memory(std::move(memory)) {}
  Owned<cl_mem> memory;
};

cl_mem handleOf(const Buffer &buffer) {
  return static_cast<const OpenCLBuffer &>(buffer).memory.get();
}

/// Mapped for its whole life, which is the process's.
struct OpenCLStaging : Staging {
  void upload(const Buffer &to, std::uint64_t offset,
              std::uint64_t size) override {
    device->upload(to, offset, {hostAddress(data), hostAddress(data + size)});
  }
  void download(const Buffer &from, std::uint64_t offset,
                std::uint64_t size) override {
    device->download(from, offset,
                     {hostAddress(data), hostAddress(data + size)});
  }

  DeviceDriver *device = nullptr;
  std::unique_ptr<Buffer> memory;
};

struct OpenCLKernel : Kernel {
  Owned<cl_kernel> handle;
};

struct OpenCLModule : Module {
  std::unique_ptr<Kernel> kernel(const char *name) override {
    auto kernel = std::make_unique<OpenCLKernel>();
    kernel->name = name;
    kernel->handle =
        create("creating a kernel", api().clCreateKernel, program.get(), name);
    check(api().clGetKernelWorkGroupInfo(
              kernel->handle.get(), device, CL_KERNEL_WORK_GROUP_SIZE,
              sizeof kernel->maxGroupSize, &kernel->maxGroupSize, nullptr),
          "a query");
    return kernel;
  }

  Owned<cl_program> program;
  cl_device_id device = nullptr;
};

class OpenCLDevice : public DeviceDriver {
public:
  OpenCLDevice(DeviceInfo info, cl_device_id device)
      : DeviceDriver(std::move(info)), device(device) {}

  void enter() override {
    if (queue)
      return;
    context = create("creating a context", api().clCreateContext, nullptr, 1U,
                     &device, nullptr, nullptr);
    queue =
        create("creating a queue", api().clCreateCommandQueue, context.get(),
               device, cl_command_queue_properties{CL_QUEUE_PROFILING_ENABLE});
  }

  void leave() noexcept override {}

  std::unique_ptr<Module> build(const char *source) override {
    auto module = std::make_unique<OpenCLModule>();
    module->device = device;
    module->program =
        create("creating a program", api().clCreateProgramWithSource,
               context.get(), 1U, &source, nullptr);
    std::string flags = "-cl-std=CL1.2 -w";
    if (query<cl_device_fp_config>(device, CL_DEVICE_SINGLE_FP_CONFIG) &
        CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT)
      flags += " -cl-fp32-correctly-rounded-divide-sqrt";
    // This simulator cannot run all that its own optimiser makes.
    if (info.platform == "Oclgrind")
      flags += " -cl-opt-disable";
    const cl_int status = api().clBuildProgram(
        module->program.get(), 1, &device, flags.c_str(), nullptr, nullptr);
    if (status != CL_SUCCESS)
      check(
          status,
          ("building the kernel" + firstError(module->program.get())).c_str());
    return module;
  }

  std::unique_ptr<Buffer> allocate(std::uint64_t size) override {
    return makeBuffer(CL_MEM_READ_WRITE, size, nullptr);
  }

  std::unique_ptr<Staging> allocateStaging(std::uint64_t size) override {
    auto staging = std::make_unique<OpenCLStaging>();
    staging->device = this;
    staging->memory =
        makeBuffer(CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, size, nullptr);
    cl_int status = CL_SUCCESS;
    staging->data = static_cast<std::byte *>(api().clEnqueueMapBuffer(
        queue.get(), handleOf(*staging->memory), CL_TRUE,
        CL_MAP_READ | CL_MAP_WRITE, 0, size, 0, nullptr, nullptr, &status));
    check(status, "mapping a buffer");
    return staging;
  }

  std::unique_ptr<Buffer> share(Range host, bool writable) override {
    return makeBuffer(CL_MEM_USE_HOST_PTR |
                          (writable ? CL_MEM_READ_WRITE : CL_MEM_READ_ONLY),
                      host.size(), hostPointer(host.begin));
  }

  void publish(const Buffer &buffer) override {
    cl_int status = CL_SUCCESS;
    void *mapped = api().clEnqueueMapBuffer(
        queue.get(), handleOf(buffer), CL_FALSE, CL_MAP_READ, 0, buffer.size, 0,
        nullptr, nullptr, &status);
    check(status, "mapping a buffer");
    check(api().clEnqueueUnmapMemObject(queue.get(), handleOf(buffer), mapped,
                                        0, nullptr, nullptr),
          "unmapping a buffer");
  }

  void upload(const Buffer &to, std::uint64_t offset, Range from) override {
    check(api().clEnqueueWriteBuffer(queue.get(), handleOf(to), CL_TRUE, offset,
                                     from.size(), hostPointer(from.begin), 0,
                                     nullptr, nullptr),
          "a copy to the device");
  }

  void download(const Buffer &from, std::uint64_t offset, Range to) override {
    check(api().clEnqueueReadBuffer(queue.get(), handleOf(from), CL_TRUE,
                                    offset, to.size(), hostPointer(to.begin), 0,
                                    nullptr, nullptr),
          "a copy from the device");
  }

  void copy(const Buffer &to, std::uint64_t toOffset, const Buffer &from,
            std::uint64_t fromOffset, std::uint64_t size) override {
    check(api().clEnqueueCopyBuffer(queue.get(), handleOf(from), handleOf(to),
                                    fromOffset, toOffset, size, 0, nullptr,
                                    nullptr),
          "a copy on the device");
  }

  void launch(const Kernel &kernel, const Geometry &geometry,
              std::span<const KernelArgument> arguments) override {
    // A driver may queue without limit, and keep memory for every command.
    if (++queued > maxQueued)
      wait();
    cl_kernel handle = static_cast<const OpenCLKernel &>(kernel).handle.get();
    cl_uint position = 0;
    auto pass = [&](std::size_t size, const void *value) {
      check(api().clSetKernelArg(handle, position++, size, value),
            "setting a kernel argument");
    };
    // OpenCL 1.2 cannot offset a buffer argument, so the kernel does.
    for (const KernelArgument &argument : arguments) {
      if (argument.isPointer) {
        cl_mem memory = argument.buffer ? handleOf(*argument.buffer) : nullptr;
        pass(sizeof(cl_mem), static_cast<const void *>(&memory));
      }
      pass(argument.isPointer ? sizeof(cl_long) : argument.size,
           &argument.bits);
    }
    Size3 global;
    for (std::size_t axis = 0; axis < global.size(); ++axis)
      global[axis] = geometry.groups[axis] * geometry.groupSize[axis];
    cl_event event = nullptr;
    check(api().clEnqueueNDRangeKernel(queue.get(), handle, 3, nullptr,
                                       global.data(), geometry.groupSize.data(),
                                       0, nullptr, timing ? &event : nullptr),
          "the launch");
    if (event)
      timed.emplace_back(event);
    // A failure here shows again at the next wait.
    api().clFlush(queue.get());
  }

  void wait() override {
    queued = 0;
    check(api().clFinish(queue.get()), "the kernel");
  }

  void startTimer() override {
    timed.clear();
    timing = true;
  }

  std::chrono::nanoseconds stopTimer() override {
    timing = false;
    wait();
    if (timed.empty())
      return {};
    return std::chrono::nanoseconds(
        timeOf(timed.back().get(), CL_PROFILING_COMMAND_END) -
        timeOf(timed.front().get(), CL_PROFILING_COMMAND_START));
  }

private:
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

  static cl_ulong timeOf(cl_event event, cl_profiling_info moment) {
    cl_ulong time = 0;
    check(api().clGetEventProfilingInfo(event, moment, sizeof time, &time,
                                        nullptr),
          "reading the device's clock");
    return time;
  }

  cl_device_id device;
  Owned<cl_context> context;
  Owned<cl_command_queue> queue;
  static constexpr unsigned maxQueued = 1024;
  unsigned queued = 0;
  bool timing = false;
  std::vector<Owned<cl_event>> timed;
};

/// Calls a clGet...IDs function. Finding nothing is not an error here.
template <typename Id, typename List, typename... Subject>
std::vector<Id> listIds(List list, Subject... subject) {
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
  DeviceList devices;
  for (cl_platform_id platform :
       listIds<cl_platform_id>(api().clGetPlatformIDs))
    for (cl_device_id device : listIds<cl_device_id>(
             api().clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL)) {
      DeviceInfo info = queryInfo(platform, device);
      info.index = static_cast<unsigned>(devices.size());
      devices.push_back(
          std::make_unique<OpenCLDevice>(std::move(info), device));
    }
  if (devices.empty())
    throw Failure("no driver offers a device; install one, such as Debian's "
                  "pocl-opencl-icd");
  return devices;
}

} // namespace tornado
