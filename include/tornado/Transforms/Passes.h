#ifndef TORNADO_TRANSFORMS_PASSES_H
#define TORNADO_TRANSFORMS_PASSES_H

#include "tornado/Dialect/Tornado.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Pass/Pass.h"

namespace tornado {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tornado/Transforms/Passes.h.inc"

} // namespace tornado

#endif // TORNADO_TRANSFORMS_PASSES_H
