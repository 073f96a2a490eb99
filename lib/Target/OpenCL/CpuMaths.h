#ifndef TORNADO_LIB_TARGET_OPENCL_CPUMATHS_H
#define TORNADO_LIB_TARGET_OPENCL_CPUMATHS_H

#include "tornado/Dialect/Tornado.h"

namespace tornado::opencl {

/// Defines `FUNCTION_TYPE`, to stand in for a call that PoCL makes slowly.
/// Empty for any other.
std::string defineForCpu(LibmOp call);

} // namespace tornado::opencl

#endif // TORNADO_LIB_TARGET_OPENCL_CPUMATHS_H
