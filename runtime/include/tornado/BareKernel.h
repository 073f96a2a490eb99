// Runs a thread-level task among bare loops, on the data that they left on the
// device. It is for the parallel algorithms, which have loops to use instead.

#ifndef TORNADO_BAREKERNEL_H
#define TORNADO_BAREKERNEL_H

#include "tornado/KernelContext.h"

namespace tornado {
inline namespace TORNADO_ABI_NAMESPACE {
namespace detail {

struct KernelArray {
  const void *data;
  std::size_t bytes;
};

struct BareKernel {
  std::int64_t groups, groupSize;
  /// The host's simple operations that the whole algorithm replaces.
  std::uint64_t work;
  /// It pays only where shuffles and ballots are instructions.
  bool needsSubGroups;
  /// It may only read the first two, and writes every byte of the third.
  KernelArray arrays[3];
  bool hasRun = false;
};

} // namespace detail
} // namespace TORNADO_ABI_NAMESPACE
} // namespace tornado

#pragma GCC visibility push(default)
extern "C" __thread tornado::detail::BareKernel *
    tornado_bare_kernel __asm__(TORNADO_SYMBOL(tornado_bare_kernel));
#pragma GCC visibility pop

namespace tornado {
inline namespace TORNADO_ABI_NAMESPACE {
namespace detail {

/// False, with the inputs unchanged, if no device has run it. The host may call
/// the task itself, which must then return at once: its group has one thread.
template <typename Task, typename... Arguments>
bool tryKernel(BareKernel kernel, Task task, Arguments... arguments) {
  tornado_bare_kernel = &kernel;
  task(KernelContext(), arguments...);
  tornado_bare_kernel = nullptr;
  return kernel.hasRun;
}

} // namespace detail
} // namespace TORNADO_ABI_NAMESPACE
} // namespace tornado

#endif // TORNADO_BAREKERNEL_H
