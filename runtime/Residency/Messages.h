// Lets a call of MPI move only the buffers that it is given.
//
// A message may arrive at any time after its receive has started. A loop that
// runs meanwhile may take that buffer along with the data around it. It never
// stores those bytes back, but the device's copy of them is stale. So a wait
// discards that copy, or brings everything back if it does not know a request.

#ifndef TORNADO_RUNTIME_RESIDENCY_MESSAGES_H
#define TORNADO_RUNTIME_RESIDENCY_MESSAGES_H

#include "Residency/MpiCalls.h"

#include <map>

namespace tornado {

/// One thread's use of MPI.
class Messages {
public:
  void prepare(const mpi::Call &call);
  void noteReturn(const mpi::Call &call);

  /// Unknown code may now run, and complete requests or start others.
  void loseTrack();

private:
  bool knowsRequests() const;

  /// What the pending requests receive into, by handle. That is empty for a
  /// send. A library may give one handle to all requests that complete at once.
  std::multimap<std::uint64_t, Range> pending;
  /// Other ranks may reach this one's memory, and any call may let them.
  bool hasWindows = false;
  /// MPI_REQUEST_NULL, once a wait has been seen to store it.
  std::optional<std::uint64_t> nullRequest;
  /// The handles that the current call may complete, as they were before it.
  std::vector<std::uint64_t> awaited;
};

} // namespace tornado

#endif // TORNADO_RUNTIME_RESIDENCY_MESSAGES_H
