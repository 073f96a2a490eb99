// The KernelTimers that exist. Each counts the launches of the thread that made
// it, wherever and in whatever order it is destroyed.

#ifndef TORNADO_RUNTIME_SUPPORT_KERNELTIMERS_H
#define TORNADO_RUNTIME_SUPPORT_KERNELTIMERS_H

#include <chrono>

namespace tornado {

bool hasKernelTimer();

/// To each timer of this thread.
void addKernelTime(std::chrono::nanoseconds time);

} // namespace tornado

#endif // TORNADO_RUNTIME_SUPPORT_KERNELTIMERS_H
