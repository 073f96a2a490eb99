// Lets a call of MPI move only the buffers that it is given.
//
// Any call may deliver a message that an earlier one asked for. A loop that ran
// in between may have taken that buffer along with the data around it, so the
// device's copy of each such buffer is discarded first. That needs every
// receive to be tracked; while one is not, each call brings everything back.

#ifndef TORNADO_RUNTIME_RESIDENCY_MESSAGES_H
#define TORNADO_RUNTIME_RESIDENCY_MESSAGES_H

#include "Residency/MpiCalls.h"
#include "Support/RangeSet.h"

#include <map>
#include <set>

namespace tornado {

/// One thread's use of MPI.
class Messages {
public:
  void prepare(const mpi::Call &call);
  void noteReturn(const mpi::Call &call);

  /// Unknown code may now run, and complete requests or start others.
  void loseTrack();

private:
  struct Request {
    /// Empty for a send.
    Range incoming;
    /// A library may give one handle to all requests that complete at once.
    unsigned count = 0;
  };

  bool knowsRequests() const;
  void expectArrivals() const;
  void touchSharedMemory();

  /// By handle.
  std::map<std::uint64_t, Request> tracked;
  std::set<std::uint64_t> untrackedReceives;
  /// Some call has started a request whose end cannot be recognised.
  bool isLost = false;
  /// MPI_REQUEST_NULL, once a wait has been seen to store it.
  std::optional<std::uint64_t> nullRequest;
  /// The handles that the current call may complete, as they were before it.
  std::vector<std::uint64_t> awaited;
  /// The held addresses that have been looked up, and the mappings that other
  /// processes may have too.
  RangeSet examined, shared;
};

} // namespace tornado

#endif // TORNADO_RUNTIME_RESIDENCY_MESSAGES_H
