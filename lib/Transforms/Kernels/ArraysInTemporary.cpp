// Gives each thread its stack, its heap and its large arrays, in one temporary.
// On a GPU the words of a warp's threads alternate, so that equal offsets share
// a cache line.

#include "Lowering.h"

#include "tornado/Analysis/Accesses.h"
#include "tornado/Dialect/Elements.h"

using namespace mlir;

namespace tornado {

static constexpr std::int64_t word = 8, lanesOnGpu = 32,
                              bytesPerCore = 16 << 20, threadsPerUnit = 1024;

static std::optional<std::int64_t> commonWidth(AllocaOp memory) {
  const auto widths =
      llvm::map_to_vector(memory->getUsers(), [](Operation *access) {
        return byteWidth(elementOf(access));
      });
  if (widths.empty() || !llvm::all_equal(widths))
    return std::nullopt;
  return widths.front();
}

void lowerArraysInTemporary(KernelOp kernel) {
  SmallVector<AllocaOp> all;
  kernel.walk([&](AllocaOp memory) {
    if (memory.getCapacity())
      all.push_back(memory);
  });
  if (all.empty())
    return;
  Builder host = Builder::hostOf(kernel), top = Builder::atStartOf(kernel);
  SmallVector<Value> starts{host.i64(0)};
  for (AllocaOp memory : all)
    starts.push_back(host.add(
        starts.back(),
        host.mul(memory.getCapacity(), static_cast<std::int64_t>(llvm::alignTo(
                                           memory.getSize(), 2 * word)))));
  const std::int64_t groupSize = kernel.getGroupSize(),
                     lanes = std::min(groupSize, lanesOnGpu);
  const Value perThread = starts.back(),
              perGroup = host.mul(perThread, groupSize);
  // Groups overhang the ends of rows.
  Value items = host.i64(kernel.getItems().size() > 1 ? 2 : 1);
  for (const Value along : kernel.getItems())
    items = host.mul(along, items);
  const Value units = host.query(Query::ComputeUnits);
  const Value room = isForCpu(kernel)
                         ? host.mul(units, bytesPerCore)
                         : host.udiv(host.query(Query::GlobalMemory), 8);
  const Value affordable = host.min(
      host.udiv(room, perGroup), host.mul(units, threadsPerUnit / groupSize));
  const Value groups =
      host.max(host.min(host.min(affordable, kernel.getMaxGroups()),
                        host.ceilDiv(items, groupSize)),
               host.i64(1));
  kernel.getMaxGroupsMutable().assign(groups);
  const Value space = host.named(
      host.make<TemporaryOp>(host.mul(groups, perGroup), "scratch"), "scratch");

  const Value group = top.mul(flatten(top, kernel, GridQuery::GroupId,
                                      GridQuery::GroupCount),
                              groupSize),
              thread = top.add(group, flatten(top, kernel, GridQuery::LocalId,
                                              GridQuery::LocalSize)),
              lane = top.urem(thread, lanes),
              warp = top.mul(top.sub(thread, lane), perThread);
  for (auto [memory, start] : llvm::zip(all, starts)) {
    const std::optional<std::int64_t> element = commonWidth(memory);
    const Value base =
        top.add(top.add(warp, top.mul(lane, element.value_or(word))),
                top.mul(start, lanes));
    for (Operation *access : llvm::to_vector(memory->getUsers())) {
      Builder at(access);
      Value offset = at.add(base, offsetOf(access));
      if (element) {
        const auto [varying, constant] = splitConstant(offsetOf(access));
        offset = at.add(varying ? at.add(base, at.mul(varying, lanes)) : base,
                        constant * lanes);
      } else if (lanes > 1) {
        const Value whole = at.bitAnd(offsetOf(access), at.i64(-word));
        offset = at.add(offset, at.mul(whole, lanes - 1));
      }
      setPlace(access, space, offset);
    }
    memory.erase();
  }
}

} // namespace tornado
