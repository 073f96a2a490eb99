#include "Plan/HostEdits.h"

#include "Memory/Selection.h"

#include <cstring>

namespace tornado {

void HostEdits::setAside(Range host, const std::byte *userBytes,
                         const std::byte *planBytes) {
  constexpr std::uint64_t block = 4096;
  for (std::uint64_t begin = host.begin; begin < host.end;) {
    const std::uint64_t size =
        std::min(host.end - begin, block - begin % block);
    const std::byte *users = userBytes + (begin - host.begin);
    const std::byte *plans = planBytes + (begin - host.begin);
    if (std::memcmp(users, plans, size) != 0) {
      edits.push_back({begin, {users, users + size}, {plans, plans + size}});
      live.add({begin, begin + size});
      storeDifferences({begin, begin + size}, plans, users);
    }
    begin += size;
  }
}

void HostEdits::drop(Range range) { live.remove(range); }

void HostEdits::restore() {
  for (const auto &[address, users, plans] : std::exchange(edits, {}))
    for (const Range part : live.within({address, address + users.size()})) {
      // A byte alone cannot show whether its element was written.
      constexpr std::uint64_t word = 8;
      for (std::uint64_t begin = part.begin, size = 0; begin < part.end;
           begin += size) {
        size = std::min(part.end - begin, word - begin % word);
        if (std::memcmp(hostPointer(begin), &plans[begin - address], size) == 0)
          storeDifferences({begin, begin + size}, &users[begin - address],
                           &plans[begin - address]);
      }
    }
  live = {};
}

void HostCopies::add(Range range) {
  for (const Range part : live.missing(range))
    if (live.add(part))
      copies.emplace_back(part.begin, std::vector(hostPointer(part.begin),
                                                  hostPointer(part.end)));
}

/// Where a part was dropped and added again, the later copy counts.
void HostCopies::putBack(const std::function<void(Range)> &changed) {
  for (; !copies.empty(); copies.pop_back()) {
    const auto &[address, bytes] = copies.back();
    for (const Range part : live.within({address, address + bytes.size()})) {
      live.remove(part);
      const std::byte *old = &bytes[part.begin - address];
      if (std::memcmp(hostPointer(part.begin), old, part.size()) == 0)
        continue;
      changed(part);
      storeChanges(part, old);
    }
  }
}

} // namespace tornado
