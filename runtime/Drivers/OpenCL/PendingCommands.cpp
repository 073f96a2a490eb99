#include "Drivers/OpenCL/PendingCommands.h"

namespace tornado::opencl {

cl_int statusOf(cl_event event) {
  cl_int status = CL_COMPLETE;
  const cl_int query =
      api().clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS,
                           sizeof status, &status, nullptr);
  return query == CL_SUCCESS ? status : query;
}

void PendingCommands::add(Owned<cl_event> event) {
  const std::scoped_lock lock(mutex);
  events.push_back(std::move(event));
}

bool PendingCommands::empty() {
  const std::scoped_lock lock(mutex);
  return events.empty();
}

void PendingCommands::review(cl_int waitStatus) {
  const std::scoped_lock lock(mutex);
  auto note = [&](cl_int status) {
    if (status < 0 && failure == CL_SUCCESS)
      failure = status;
  };
  std::erase_if(events, [&](const Owned<cl_event> &event) {
    const cl_int status = statusOf(event.get());
    note(status);
    return status <= CL_COMPLETE;
  });
  note(waitStatus);
  checkNoneFailed();
}

void PendingCommands::checkNoneFailed() const {
  if (const cl_int status = failure; status != CL_SUCCESS)
    throw Failure(describeFailure(status, "a kernel"));
}

} // namespace tornado::opencl
