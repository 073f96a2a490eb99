// An OpenCL command queue, and the objects that its commands name.

#ifndef TORNADO_RUNTIME_DRIVERS_OPENCL_OPENCLQUEUE_H
#define TORNADO_RUNTIME_DRIVERS_OPENCL_OPENCLQUEUE_H

#include "Drivers/DeviceDriver.h"
#include "Drivers/OpenCL/PendingCommands.h"

#include <set>

namespace tornado::opencl {

struct OpenCLBuffer : Buffer {
  OpenCLBuffer(Owned<cl_mem> memory, std::uint64_t size)
      : Buffer(size), memory(std::move(memory)) {}

  void locate(std::uint64_t offset, detail::NativeRange &range) const override {
    range.buffer = memory.get();
    range.offset = offset;
  }

  Owned<cl_mem> memory;
};

inline cl_mem handleOf(const Buffer &buffer) {
  return static_cast<const OpenCLBuffer &>(buffer).memory.get();
}

struct OpenCLKernel : Kernel {
  Owned<cl_kernel> handle;
  /// The handle holds the arguments from when they are set until the launch.
  mutable std::mutex mutex;
  mutable const Queue *lastQueue = nullptr;
  mutable Owned<cl_event> lastLaunch;
  /// The forms in which the driver has compiled it, as far as they differ.
  mutable std::set<std::pair<Size3, bool>> compiledForms;
  /// A form has failed to link, and another try would be slow.
  mutable bool isUnlinkable = false;
};

/// Where a driver departs from the others.
struct Habits {
  /// PoCL aborts if one kernel runs on two queues at once with grids of unlike
  /// sizes. So there a launch waits for the last, if that had another queue.
  bool runsKernelOnOneQueue = false;
  /// PoCL compiles and links a kernel for each shape of work-group, on a thread
  /// of its own, once it is about to run.
  bool linksAtLaunch = false;
  /// After a kernel's fault NVIDIA's driver fails every wait and read, so its
  /// launches can do without events, which are slow there.
  bool failsWaits = false;
  /// See Kernel::mayExceedLimit.
  bool understatesGroups = false;

  /// Throws Failure if that thread of PoCL's would wait for this one for ever.
  void checkCanLoadKernel() const;
};

/// The queue must have profiling enabled. `pending` is its device's.
std::unique_ptr<Queue> makeQueue(Owned<cl_command_queue> queue, Habits habits,
                                 PendingCommands &pending);

} // namespace tornado::opencl

#endif // TORNADO_RUNTIME_DRIVERS_OPENCL_OPENCLQUEUE_H
