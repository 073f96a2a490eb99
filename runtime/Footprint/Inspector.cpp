#include "Footprint/Inspector.h"

#include "Support/Failure.h"

#include <cstring>
#include <limits>

namespace tornado {

Inspector::Inspector(const LoopCall &call, const HostMemory &memory)
    : abi::Inspection(), call(call), memory(memory),
      extremes(call.loop.accesses.size, {std::numeric_limits<abi::I64>::max(),
                                         std::numeric_limits<abi::I64>::min()}),
      lastRow(call.loop.accesses.size, SIZE_MAX) {
  offsets = reinterpret_cast<abi::I64(*)[2]>(extremes.data());
  noteRow = [](abi::Inspection *self, abi::U32 access, abi::U64 pointer,
               abi::I64 offset) {
    static_cast<Inspector *>(self)->addRow(access, pointer, offset);
  };
  save = [](abi::Inspection *self, abi::U64 address, abi::U32 width) {
    static_cast<Inspector *>(self)->memory.beforeStore(
        {address, address + width});
    SavedBytes saved{address, width, {}};
    std::memcpy(saved.bytes.data(), hostPointer(address), width);
    static_cast<Inspector *>(self)->undoLog.push_back(saved);
  };
  restore = [](abi::Inspection *self) {
    static_cast<Inspector *>(self)->undoStores();
    ++static_cast<Inspector *>(self)->iteration;
  };
  claim = [](abi::Inspection *self, abi::U32 access, abi::U64 address) {
    auto &inspector = *static_cast<Inspector *>(self);
    if (!inspector.contested &&
        inspector.owners.try_emplace(address, inspector.iteration)
                .first->second != inspector.iteration)
      inspector.contested = &inspector.call.loop.accesses[access];
  };
}

void Inspector::run(const Box &box) {
  std::vector<abi::I64> begin, end;
  for (const Interval counter : box) {
    begin.push_back(counter.low);
    end.push_back(counter.high + 1);
  }
  owners.clear();
  memory.beforeInspector(reinterpret_cast<const void *>(call.loop.inspect));
  if (const abi::U32 trap =
          call.loop.inspect(call.values, begin.data(), end.data(), this))
    stopProgram(call.loop.traps[trap - 1]);
  if (contested)
    throw Failure(concat("two iterations change one element of ",
                         contested->name,
                         " in a way that cannot be done atomically"));
}

Range Inspector::seen(abi::U32 access) const {
  const auto [low, high] = extremes[access];
  if (low > high)
    return {};
  const abi::Access &described = call.loop.accesses[access];
  const std::uint64_t root = call.rootAddress(described.root);
  return {root + low, root + high + described.width};
}

void Inspector::addRow(abi::U32 access, std::uint64_t pointer,
                       std::int64_t offset) {
  const std::uint64_t address = pointer + offset;
  const Range range{address, address + call.loop.accesses[access].width};
  std::size_t &last = lastRow[access];
  if (last < rows.size() && rows[last].pointer == pointer) {
    rows[last].range = rows[last].range.hull(range);
    return;
  }
  last = rows.size();
  rows.push_back({access, pointer, range});
}

void Inspector::undoStores() {
  for (; !undoLog.empty(); undoLog.pop_back())
    std::memcpy(hostPointer(undoLog.back().address),
                undoLog.back().bytes.data(), undoLog.back().width);
}

} // namespace tornado
