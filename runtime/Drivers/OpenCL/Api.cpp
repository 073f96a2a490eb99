#include "Drivers/OpenCL/Api.h"

#include "Support/SharedLibrary.h"

namespace tornado::opencl {

const Api &api() {
  static const Api loaded = [] {
    const SharedLibrary library(
        "libOpenCL.so.1",
        "install an OpenCL driver, such as Debian's pocl-opencl-icd");
    Api symbols;
#define TORNADO_BIND(symbol) library.bind(symbols.symbol, #symbol);
    TORNADO_OPENCL_SYMBOLS(TORNADO_BIND)
#undef TORNADO_BIND
    return symbols;
  }();
  return loaded;
}

static const char *nameOf(cl_int status) {
  switch (status) {
#define TORNADO_NAME(code)                                                     \
  case code:                                                                   \
    return #code;
    TORNADO_NAME(CL_BUILD_PROGRAM_FAILURE)
    TORNADO_NAME(CL_COMPILER_NOT_AVAILABLE)
    TORNADO_NAME(CL_DEVICE_NOT_AVAILABLE)
    TORNADO_NAME(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
    TORNADO_NAME(CL_INVALID_ARG_SIZE)
    TORNADO_NAME(CL_INVALID_BUFFER_SIZE)
    TORNADO_NAME(CL_INVALID_COMMAND_QUEUE)
    TORNADO_NAME(CL_INVALID_KERNEL_ARGS)
    TORNADO_NAME(CL_INVALID_KERNEL_NAME)
    TORNADO_NAME(CL_INVALID_VALUE)
    TORNADO_NAME(CL_INVALID_WORK_GROUP_SIZE)
    TORNADO_NAME(CL_MAP_FAILURE)
    TORNADO_NAME(CL_MEM_OBJECT_ALLOCATION_FAILURE)
    TORNADO_NAME(CL_OUT_OF_HOST_MEMORY)
    TORNADO_NAME(CL_OUT_OF_RESOURCES)
#undef TORNADO_NAME
  default:
    return "OpenCL error";
  }
}

std::string describeFailure(cl_int status, const char *action) {
  return concat(action, " failed with ", nameOf(status), " (", status, ")");
}

void check(cl_int status, const char *action) {
  if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE)
    throw NoRoom(describeFailure(status, action));
  if (status != CL_SUCCESS)
    throw Failure(describeFailure(status, action));
}

} // namespace tornado::opencl
