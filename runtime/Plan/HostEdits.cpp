#include "Plan/HostEdits.h"

#include <cstring>

namespace tornado {

void HostEdits::setAside(Range host, const std::byte *planBytes) {
  // No block crosses a page, so one that is read-only is never written.
  constexpr std::uint64_t block = 4096;
  for (std::uint64_t begin = host.begin; begin < host.end;) {
    const std::uint64_t size =
        std::min(host.end - begin, block - begin % block);
    std::byte *users = hostPointer(begin);
    const std::byte *plans = planBytes + (begin - host.begin);
    if (std::memcmp(users, plans, size) != 0) {
      edits.push_back({begin, {users, users + size}, {plans, plans + size}});
      live.add({begin, begin + size});
      std::memcpy(users, plans, size);
    }
    begin += size;
  }
}

void HostEdits::drop(Range range) { live.remove(range); }

void HostEdits::restore() {
  for (const auto &[address, users, plans] : std::exchange(edits, {}))
    for (const Range part : live.within({address, address + users.size()})) {
      const std::size_t offset = part.begin - address;
      // A byte alone cannot show whether its element was written.
      if (std::memcmp(hostPointer(part.begin), &plans[offset], part.size()) ==
          0)
        std::memcpy(hostPointer(part.begin), &users[offset], part.size());
    }
  live = {};
}

} // namespace tornado
