#ifndef TORNADO_RUNTIME_DRIVERS_OPENCL_PENDINGCOMMANDS_H
#define TORNADO_RUNTIME_DRIVERS_OPENCL_PENDINGCOMMANDS_H

#include "Drivers/OpenCL/Api.h"

#include <atomic>
#include <mutex>
#include <vector>

namespace tornado::opencl {

/// A command that is aborted counts as complete, so a wait for it succeeds and
/// only its event tells. These are a device's commands that have yet to tell.
///
/// A failure is final. What the command should have written has by then been
/// entered as current, so nothing may be read from the device again.
class PendingCommands {
public:
  void add(Owned<cl_event> event);
  bool empty();

  /// Call after a wait, with what that returned. Throws Failure.
  void review(cl_int waitStatus);
  /// Throws Failure if one is known to have failed.
  void checkNoneFailed() const;

private:
  std::mutex mutex;
  std::vector<Owned<cl_event>> events;
  std::atomic<cl_int> failure = CL_SUCCESS;
};

/// CL_QUEUED down to CL_COMPLETE, or a negative error.
cl_int statusOf(cl_event event);

} // namespace tornado::opencl

#endif // TORNADO_RUNTIME_DRIVERS_OPENCL_PENDINGCOMMANDS_H
