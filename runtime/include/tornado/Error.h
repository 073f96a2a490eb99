#ifndef TORNADO_ERROR_H
#define TORNADO_ERROR_H

#include "tornado/Version.h"

#include <cstdint>
#include <stdexcept>
#include <string>

#pragma GCC visibility push(default)
namespace tornado {
inline namespace TORNADO_ABI_NAMESPACE {

/// Thrown on misuse, when no device can be had, and when a plan's device fails.
class Error : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// A plan's named buffers exceed its memory limit.
class OutOfMemoryError : public Error {
public:
  OutOfMemoryError(std::uint64_t needed, std::uint64_t allowed)
      : Error("the plan's buffers need " + std::to_string(needed) +
              " bytes, and its memory limit allows " + std::to_string(allowed) +
              "; raise the limit, or use withBatch"),
        needed(needed), allowed(allowed) {}

  std::uint64_t bytesNeeded() const { return needed; }
  std::uint64_t bytesAllowed() const { return allowed; }

private:
  std::uint64_t needed, allowed;
};

} // namespace TORNADO_ABI_NAMESPACE
} // namespace tornado
#pragma GCC visibility pop

#endif // TORNADO_ERROR_H
