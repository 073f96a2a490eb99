#ifndef TORNADO_RUNTIME_PLAN_REACH_H
#define TORNADO_RUNTIME_PLAN_REACH_H

#include "tornado/Abi.h"
#include "tornado/Capture.h"

namespace tornado {

/// The loops that a task leads to by direct calls, in any file that tornado-cc
/// built. Virtual calls, and function pointers in its arguments, are not
/// followed.
std::vector<const abi::Loop *> loopsReachedBy(const detail::Task &task);

} // namespace tornado

#endif // TORNADO_RUNTIME_PLAN_REACH_H
