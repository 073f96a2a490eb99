// How much a loop has to do, which decides whether a launch can pay.

#ifndef TORNADO_LIB_TARGET_STUB_WORK_H
#define TORNADO_LIB_TARGET_STUB_WORK_H

#include "tornado/Analysis/Accesses.h"

namespace tornado::stub {

/// Computes abi::Loop::workValue where `host` stands, before the nest.
mlir::Value estimateWork(const AccessAnalysis &analysis, Builder &host);

} // namespace tornado::stub

#endif // TORNADO_LIB_TARGET_STUB_WORK_H
