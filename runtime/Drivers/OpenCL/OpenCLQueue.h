// An OpenCL command queue, and the objects that its commands name.

#ifndef TORNADO_RUNTIME_DRIVERS_OPENCL_OPENCLQUEUE_H
#define TORNADO_RUNTIME_DRIVERS_OPENCL_OPENCLQUEUE_H

#include "Drivers/DeviceDriver.h"
#include "Drivers/OpenCL/Api.h"

namespace tornado::opencl {

struct OpenCLBuffer : Buffer {
  OpenCLBuffer(Owned<cl_mem> memory, std::uint64_t size)
      : Buffer(size), memory(std::move(memory)) {}
  Owned<cl_mem> memory;
};

inline cl_mem handleOf(const Buffer &buffer) {
  return static_cast<const OpenCLBuffer &>(buffer).memory.get();
}

struct OpenCLKernel : Kernel {
  Owned<cl_kernel> handle;
  /// The handle holds the arguments from when they are set until the launch.
  mutable std::mutex mutex;
  /// PoCL aborts if one kernel runs on two queues at once with grids of unlike
  /// sizes. So there a launch waits for the last, if that had another queue.
  bool runsOnOneQueue = false;
  mutable const Queue *lastQueue = nullptr;
  mutable Owned<cl_event> lastLaunch;
};

/// The queue must have profiling enabled.
std::unique_ptr<Queue> makeQueue(Owned<cl_command_queue> queue);

} // namespace tornado::opencl

#endif // TORNADO_RUNTIME_DRIVERS_OPENCL_OPENCLQUEUE_H
