#ifndef TORNADO_LIB_TARGET_STUB_COMPLETION_H
#define TORNADO_LIB_TARGET_STUB_COMPLETION_H

#include "tornado/Dialect/Tornado.h"

namespace tornado::stub {

/// The prelude's function that does the operation, given its operands.
std::string readerOf(RelayedOp relayed);

} // namespace tornado::stub

#endif // TORNADO_LIB_TARGET_STUB_COMPLETION_H
