// What a call of MPI does to memory.

#ifndef TORNADO_RUNTIME_RESIDENCY_MPICALLS_H
#define TORNADO_RUNTIME_RESIDENCY_MPICALLS_H

#include "Support/Range.h"
#include "tornado/AbiCalls.h"

#include <optional>
#include <span>
#include <string_view>

namespace tornado::mpi {

struct Buffer {
  Range range;
  abi::Touch how;
};

struct Signature;

class Call {
public:
  Call(std::string_view function, std::span<const abi::U64> arguments);

  /// All that it may touch. Nothing, if the function is not known.
  std::optional<std::vector<Buffer>> buffers() const;

  /// The handles that a wait or a test is given, as they are now.
  std::vector<std::uint64_t> awaitedRequests() const;
  /// The handle that a send or a receive has just returned.
  std::optional<std::uint64_t> startedRequest() const;
  /// From the first byte that the request receives to the last.
  Range incoming() const;
  bool usesWindow() const { return function.starts_with("MPI_Win_"); }

private:
  std::string_view function;
  std::span<const abi::U64> arguments;
  const Signature *signature;
};

} // namespace tornado::mpi

#endif // TORNADO_RUNTIME_RESIDENCY_MPICALLS_H
