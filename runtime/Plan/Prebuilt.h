#ifndef TORNADO_RUNTIME_PLAN_PREBUILT_H
#define TORNADO_RUNTIME_PLAN_PREBUILT_H

#include "tornado/TaskGraph.h"

namespace tornado {

/// See TaskGraph::prebuiltTask. Throws Error if the file cannot be read.
detail::Task makePrebuiltTask(const std::string &entry, const std::string &file,
                              std::vector<detail::PrebuiltArgument> arguments);

} // namespace tornado

#endif // TORNADO_RUNTIME_PLAN_PREBUILT_H
