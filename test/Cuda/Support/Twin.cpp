#include "Twin.h"

#include "Driver.h"
#include "tornado/Abi.h"

#include <algorithm>
#include <cstring>
#include <span>

#include <link.h>

namespace cu {
namespace {

using tornado::abi::Image;
using StubLaunch = tornado::abi::Launch;

struct Search {
  const void *ptx;
  const char *opencl = nullptr;
};

using Bytes = std::span<const char>;

/// The launch's OpenCL C, if it is a real launch and lists the PTX.
const char *twinIn(const StubLaunch &launch, const std::vector<Bytes> &tables,
                   const void *ptx) {
  const auto begin = reinterpret_cast<std::uintptr_t>(launch.images.data);
  const std::uintptr_t size = launch.images.size * sizeof(Image);
  if (begin % alignof(Image) ||
      std::ranges::none_of(tables,
                           [&](Bytes table) {
                             const auto start =
                                 reinterpret_cast<std::uintptr_t>(table.data());
                             return size <= table.size() &&
                                    begin - start <= table.size() - size;
                           }) ||
      !std::ranges::count(launch.images, ptx, &Image::text))
    return nullptr;
  const Image *twin =
      std::ranges::find(launch.images, Image::Format::OpenCL, &Image::format);
  return twin == launch.images.end() ? nullptr : twin->text;
}

/// Looks for a Launch that leads to the PTX, in the object that holds that.
/// Tables of pointers lie in segments that were writable when it was loaded.
int searchObject(dl_phdr_info *object, std::size_t, void *given) {
  auto &search = *static_cast<Search *>(given);
  std::vector<Bytes> tables;
  bool holdsPtx = false;
  for (const auto &segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
    if (segment.p_type != PT_LOAD)
      continue;
    const auto *start =
        reinterpret_cast<const char *>(object->dlpi_addr + segment.p_vaddr);
    holdsPtx |= search.ptx >= start && search.ptx < start + segment.p_filesz;
    if (segment.p_flags & PF_W)
      tables.emplace_back(start, segment.p_filesz);
  }
  if (!holdsPtx)
    return 0;
  for (const Bytes table : tables)
    for (std::size_t at = -reinterpret_cast<std::uintptr_t>(table.data()) %
                          alignof(StubLaunch);
         !search.opencl && at + sizeof(StubLaunch) <= table.size();
         at += alignof(StubLaunch))
      search.opencl = twinIn(*reinterpret_cast<const StubLaunch *>(&table[at]),
                             tables, search.ptx);
  return 1;
}

void check(cl_int status, const std::string &what) {
  require(status == CL_SUCCESS,
          what + " (OpenCL error " + std::to_string(status) + ")");
}

struct Pocl {
  Pocl() {
    cl_platform_id platform = nullptr;
    check(clGetPlatformIDs(1, &platform, nullptr), "the double needs PoCL");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, nullptr),
          "the double needs PoCL's CPU device");
    context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    queue = clCreateCommandQueue(context, device, 0, nullptr);
    cl_int status = CL_SUCCESS;
    // PoCL works on this memory in place.
    memory = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, memoryBytes,
                            deviceMemory(), &status);
    check(status, "the double needs a buffer");
  }

  cl_device_id device = nullptr;
  cl_context context;
  cl_command_queue queue;
  cl_mem memory;
};

const Pocl &pocl() {
  static const Pocl started;
  return started;
}

} // namespace

const char *findInProgram(const char *text) {
  const std::string_view ptx = text;
  // The runtime may have put a wait at the start of the body.
  const std::size_t wait = ptx.find("griddepcontrol"),
                    begin = wait == std::string_view::npos
                                ? ptx.find(".entry")
                                : ptx.find('}', wait) + 1,
                    end = ptx.find("\n}\n", begin);
  if (end == std::string_view::npos)
    return text;
  struct Wanted {
    std::string_view kernel, start;
    const char *found;
  } wanted{ptx.substr(begin, end - begin), ptx.substr(0, ptx.find(".version")),
           text};
  dl_iterate_phdr(
      [](dl_phdr_info *object, std::size_t, void *given) {
        auto &[kernel, start, found] = *static_cast<Wanted *>(given);
        for (const auto &segment :
             std::span(object->dlpi_phdr, object->dlpi_phnum)) {
          const std::string_view bytes(
              reinterpret_cast<const char *>(object->dlpi_addr +
                                             segment.p_vaddr),
              segment.p_type == PT_LOAD ? segment.p_filesz : 0);
          if (const void *place = memmem(bytes.data(), bytes.size(),
                                         kernel.data(), kernel.size())) {
            found = &bytes.at(bytes.rfind(
                start, static_cast<const char *>(place) - bytes.data()));
            return 1;
          }
        }
        return 0;
      },
      &wanted);
  return wanted.found;
}

Twin::Twin(const void *ptx) {
  Search search{ptx};
  dl_iterate_phdr(searchObject, &search);
  if (!search.opencl)
    return;
  program = clCreateProgramWithSource(pocl().context, 1, &search.opencl,
                                      nullptr, nullptr);
  check(clBuildProgram(program, 1, &pocl().device,
                       "-cl-std=CL1.2 -w -cl-kernel-arg-info", nullptr,
                       nullptr),
        "the OpenCL C must build");
}

Twin::~Twin() {
  for (const auto &[name, kernel] : kernels)
    clReleaseKernel(kernel);
  if (program)
    clReleaseProgram(program);
}

void Twin::run(const std::string &name, const Ptx::Entry &entry,
               const Launch &launch) {
  require(program, "the double runs only loops that have OpenCL C too");
  cl_kernel &kernel = kernels[name];
  if (!kernel)
    kernel = clCreateKernel(program, name.c_str(), nullptr);
  const std::string rule = name + " must be alike in PTX and in OpenCL C";
  cl_uint position = 0;
  auto pass = [&](std::size_t size, const void *value) {
    check(clSetKernelArg(kernel, position++, size, value), rule);
  };
  // PTX has no parameter for a task's local memory.
  auto passLocal = [&] {
    cl_kernel_arg_address_qualifier space = 0;
    clGetKernelArgInfo(kernel, position, CL_KERNEL_ARG_ADDRESS_QUALIFIER,
                       sizeof space, &space, nullptr);
    if (space == CL_KERNEL_ARG_ADDRESS_LOCAL)
      pass(launch.sharedBytes, nullptr);
  };
  passLocal();
  for (std::size_t index = 0; index < entry.parameters.size(); ++index) {
    std::uint64_t word = launch.arguments[index];
    if (entry.parameters[index].isPointer) {
      pass(sizeof(cl_mem), static_cast<const void *>(&pocl().memory));
      word -= memoryStart;
    }
    pass(entry.parameters[index].size, &word);
    passLocal();
  }
  std::array<std::size_t, 3> global{};
  for (std::size_t axis = 0; axis < global.size(); ++axis)
    global[axis] = launch.grid[axis] * launch.block[axis];
  check(clEnqueueNDRangeKernel(pocl().queue, kernel, 3, nullptr, global.data(),
                               launch.block.data(), 0, nullptr, nullptr),
        rule);
  check(clFinish(pocl().queue), "the kernel must run");
}

} // namespace cu
