#ifndef TORNADO_RUNTIME_DRIVERS_OPENCL_API_H
#define TORNADO_RUNTIME_DRIVERS_OPENCL_API_H

#include "Support/Failure.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <CL/cl_ext.h>

#include <memory>
#include <type_traits>

#define TORNADO_OPENCL_SYMBOLS(X)                                              \
  X(clBuildProgram)                                                            \
  X(clCreateBuffer)                                                            \
  X(clCreateCommandQueue)                                                      \
  X(clCreateContext)                                                           \
  X(clCreateKernel)                                                            \
  X(clCreateProgramWithBinary)                                                 \
  X(clCreateProgramWithSource)                                                 \
  X(clEnqueueMapBuffer)                                                        \
  X(clEnqueueMarkerWithWaitList)                                               \
  X(clEnqueueNDRangeKernel)                                                    \
  X(clEnqueueReadBufferRect)                                                   \
  X(clEnqueueReadBuffer)                                                       \
  X(clEnqueueUnmapMemObject)                                                   \
  X(clEnqueueWriteBufferRect)                                                  \
  X(clEnqueueWriteBuffer)                                                      \
  X(clEnqueueCopyBuffer)                                                       \
  X(clEnqueueFillBuffer)                                                       \
  X(clFlush)                                                                   \
  X(clFinish)                                                                  \
  X(clGetDeviceIDs)                                                            \
  X(clGetDeviceInfo)                                                           \
  X(clGetEventInfo)                                                            \
  X(clGetEventProfilingInfo)                                                   \
  X(clGetCommandQueueInfo)                                                     \
  X(clGetKernelArgInfo)                                                        \
  X(clGetKernelInfo)                                                           \
  X(clGetKernelWorkGroupInfo)                                                  \
  X(clGetPlatformIDs)                                                          \
  X(clGetPlatformInfo)                                                         \
  X(clGetProgramInfo)                                                          \
  X(clGetProgramBuildInfo)                                                     \
  X(clReleaseCommandQueue)                                                     \
  X(clReleaseContext)                                                          \
  X(clReleaseEvent)                                                            \
  X(clReleaseKernel)                                                           \
  X(clReleaseMemObject)                                                        \
  X(clReleaseProgram)                                                          \
  X(clRetainEvent)                                                             \
  X(clSetKernelArg)                                                            \
  X(clWaitForEvents)

namespace tornado::opencl {

/// The ICD loader's entry points.
struct Api {
// NOLINTNEXTLINE(bugprone-macro-parentheses): it is a member's name.
#define TORNADO_DECLARE(symbol) decltype(&::symbol) symbol = nullptr;
  TORNADO_OPENCL_SYMBOLS(TORNADO_DECLARE)
#undef TORNADO_DECLARE
};

/// Loads the library on first use; throws Failure if it is missing.
const Api &api();

std::string describeFailure(cl_int status, const char *action);

/// Throws Failure, with the code's name, unless `status` is success. A buffer
/// may get its memory only at its first use, so any command can throw NoRoom.
void check(cl_int status, const char *action);

struct Release {
  void operator()(cl_context p) const { api().clReleaseContext(p); }
  void operator()(cl_command_queue p) const { api().clReleaseCommandQueue(p); }
  void operator()(cl_event p) const { api().clReleaseEvent(p); }
  void operator()(cl_kernel p) const { api().clReleaseKernel(p); }
  void operator()(cl_mem p) const { api().clReleaseMemObject(p); }
  void operator()(cl_program p) const { api().clReleaseProgram(p); }
};

template <typename Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release>;

/// Calls a function that returns a handle and reports through its last
/// parameter.
template <typename Function, typename... Arguments>
auto create(const char *action, Function function, Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  const auto handle = function(arguments..., &status);
  check(status, action);
  return Owned<std::remove_const_t<decltype(handle)>>(handle);
}

} // namespace tornado::opencl

#endif // TORNADO_RUNTIME_DRIVERS_OPENCL_API_H
