#include "Residency/Messages.h"

#include "Drivers/Host/Process.h"
#include "Residency/Holdings.h"

#include <fstream>

namespace tornado {

/// All addresses, if the system does not say.
static RangeSet findSharedMappings() {
  RangeSet mappings;
  std::ifstream table("/proc/self/maps");
  table.imbue(std::locale::classic());
  if (!table)
    mappings.add(allAddresses);
  Range range;
  char dash = 0;
  for (std::string access, rest;
       table >> std::hex >> range.begin >> dash >> range.end >> access &&
       std::getline(table, rest);)
    if (access.ends_with('s'))
      mappings.add(range);
  return mappings;
}

/// Any call may tell another rank that it can now use a shared window.
void Messages::touchSharedMemory() {
  const RangeSet &spans = holdings::heldSpans();
  if (!std::ranges::all_of(
          spans, [&](Range span) { return examined.contains(span); })) {
    examined = spans;
    shared = findSharedMappings();
  }
  for (const Range mapping : shared)
    holdings::touchExactly(mapping, abi::Touch::Update);
}

bool Messages::knowsRequests() const {
  return !isLost && untrackedReceives.empty() &&
         std::ranges::all_of(awaited, [&](std::uint64_t handle) {
           return handle == nullRequest || tracked.contains(handle);
         });
}

void Messages::expectArrivals() const {
  for (const auto &[handle, request] : tracked)
    holdings::touchExactly(request.incoming, abi::Touch::Overwrite);
}

void Messages::prepare(const mpi::Call &call) {
  awaited = call.awaitedRequests();
  isLost |= call.startsUnknownRequest();
  if (!tornado_thread.holds)
    return;
  const auto buffers = call.buffers();
  if (!buffers || !knowsRequests())
    return holdings::release();
  expectArrivals();
  touchSharedMemory();
  for (const auto &[range, how] : *buffers)
    holdings::touchExactly(range, how);
}

void Messages::noteReturn(const mpi::Call &call) {
  if (const std::optional<std::uint64_t> handle = call.startedRequest()) {
    const std::optional<Range> incoming = call.incoming();
    if (incoming && tornado_thread.holds) {
      Request &request = tracked[*handle];
      request.incoming = request.count++ ? Range{} : *incoming;
    } else if (!incoming || !incoming->empty()) {
      untrackedReceives.insert(*handle);
    }
  }
  const std::vector<std::uint64_t> handles = call.awaitedRequests();
  for (std::size_t at = 0; at < std::min(handles.size(), awaited.size());
       ++at) {
    if (handles[at] == awaited[at])
      continue;
    nullRequest = handles[at];
    untrackedReceives.erase(awaited[at]);
    if (const auto found = tracked.find(awaited[at]);
        found != tracked.end() && --found->second.count == 0)
      tracked.erase(found);
  }
}

void Messages::loseTrack() {
  expectArrivals();
  for (const auto &[handle, request] : std::exchange(tracked, {}))
    if (!request.incoming.empty())
      untrackedReceives.insert(handle);
  examined = {};
}

} // namespace tornado

using namespace tornado;

void tornado_message(const char *function, const abi::U64 *arguments,
                     abi::U32 count, bool hasReturned) noexcept {
  const HostStateGuard guard;
  const mpi::Call call(function, {arguments, count});
  if (hasReturned)
    holdings::messages().noteReturn(call);
  else
    holdings::messages().prepare(call);
}
