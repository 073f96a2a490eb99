#ifndef TORNADO_LIB_TARGET_STUB_INDIFFERENCE_H
#define TORNADO_LIB_TARGET_STUB_INDIFFERENCE_H

#include "tornado/Analysis/Accesses.h"

namespace tornado::stub {

/// The condition under which a read has one outcome, whether or not it sees
/// what other iterations store in its array. Null if there is none. A level of
/// a search is such a case, as long as `depth` is neither of the other numbers:
///
///   if (level[v] == depth) ... if (level[u] == -1) level[u] = depth + 1;
mlir::Value buildIndifference(const Access &read,
                              const AccessAnalysis &analysis, Builder &host);

} // namespace tornado::stub

#endif // TORNADO_LIB_TARGET_STUB_INDIFFERENCE_H
