// A `__bf16` is the upper half of a float. Kernels hold it as an integer, so it
// needs nothing of a device.

#ifndef TORNADO_LIB_EXTRACT_BFLOAT_H
#define TORNADO_LIB_EXTRACT_BFLOAT_H

#include "tornado/Dialect/Builder.h"

namespace tornado::extract {

mlir::Value fromBFloat(Builder &builder, mlir::Value bits);

/// Rounds a float or a double to the nearest, with ties to even.
mlir::Value toBFloat(Builder &builder, mlir::Value real);

} // namespace tornado::extract

#endif // TORNADO_LIB_EXTRACT_BFLOAT_H
