// Ranges for NVIDIA's profilers. A tool names a library in
// NVTX_INJECTION64_PATH, and that fills in a table of functions. This is the
// client's side of that protocol, so building needs no CUDA Toolkit.

#ifndef TORNADO_RUNTIME_SUPPORT_NVTX_H
#define TORNADO_RUNTIME_SUPPORT_NVTX_H

#include <string>

namespace tornado::nvtx {

bool isWanted();

/// It lasts as long as the object, on its thread. Only if `isWanted`.
class Range {
public:
  explicit Range(const std::string &name);
  ~Range();
  Range(const Range &) = delete;
  Range &operator=(const Range &) = delete;
};

/// The statement of host code for which the thread is copying data, or null.
inline thread_local const char *site = nullptr;

} // namespace tornado::nvtx

#endif // TORNADO_RUNTIME_SUPPORT_NVTX_H
