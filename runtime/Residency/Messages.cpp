#include "Residency/Messages.h"

#include "Residency/State.h"

namespace tornado {

/// Any call may tell another rank that it can now use shared memory.
static void touchSharedMemory() {
  const RangeSet &spans = residency::heldSpans();
  for (const Range part :
       residency::sharedMappings().sharedParts({spans.begin(), spans.end()}))
    residency::touchExactly(part, abi::Touch::Update);
}

bool Messages::knowsRequests() const {
  return std::ranges::all_of(awaited, [&](std::uint64_t handle) {
    return handle == nullRequest || pending.contains(handle);
  });
}

void Messages::prepare(const mpi::Call &call) {
  awaited = call.awaitedRequests();
  hasWindows |= call.usesWindow();
  if (!tornado_thread.holds)
    return;
  const auto buffers = call.buffers();
  if (!buffers || hasWindows || !knowsRequests())
    return residency::flush();
  // What a loop wrote there stays, since a message may be short, or not come.
  for (const std::uint64_t handle : awaited)
    for (auto [next, end] = pending.equal_range(handle); next != end; ++next)
      residency::touchExactly(next->second, abi::Touch::Update);
  touchSharedMemory();
  for (const auto &[range, how] : *buffers)
    residency::touchExactly(range, how);
}

void Messages::noteReturn(const mpi::Call &call) {
  if (const std::optional<std::uint64_t> handle = call.startedRequest();
      handle && tornado_thread.holds)
    pending.emplace(*handle, call.incoming());
  const std::vector<std::uint64_t> handles = call.awaitedRequests();
  for (std::size_t at = 0; at < std::min(handles.size(), awaited.size());
       ++at) {
    if (handles[at] == awaited[at])
      continue;
    nullRequest = handles[at];
    if (const auto found = pending.find(awaited[at]); found != pending.end())
      pending.erase(found);
  }
}

void Messages::loseTrack() { pending.clear(); }

} // namespace tornado
