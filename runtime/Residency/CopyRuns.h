// Which of many small ranges are better moved together.

#ifndef TORNADO_RUNTIME_RESIDENCY_COPYRUNS_H
#define TORNADO_RUNTIME_RESIDENCY_COPYRUNS_H

#include "Bytecode/Bytecode.h"

namespace tornado {

/// Cuts sorted ranges into runs that are worth one copy each, with their gaps.
/// No run has a gap that `isNeeded` matches.
std::vector<std::span<const Range>>
groupForCopies(std::span<const Range> ranges,
               const std::function<bool(Range)> &isNeeded);

/// Takes out of sorted ranges those that repeat at equal distances, alone or in
/// turns with a few others.
std::vector<Column> takeColumns(std::vector<Range> &ranges);

} // namespace tornado

#endif // TORNADO_RUNTIME_RESIDENCY_COPYRUNS_H
