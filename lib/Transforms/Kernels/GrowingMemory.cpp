// Gives each thread its stack and its heap, in one temporary. On a GPU the
// words of a warp's threads alternate, so that equal offsets share a cache
// line.

#include "Lowering.h"

#include "tornado/Dialect/Elements.h"

using namespace mlir;

namespace tornado {

static constexpr std::int64_t word = 8, lanesOnGpu = 32,
                              bytesPerUnit = 16 << 20;

void lowerGrowingMemory(KernelOp kernel) {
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
  Value items = host.i64(1);
  for (const Value along : kernel.getItems())
    items = host.mul(along, items);
  const Value affordable = host.udiv(
      host.mul(host.query(Query::ComputeUnits), bytesPerUnit), perGroup);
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
              warp = top.mul(top.sub(thread, lane), perThread),
              own = top.add(warp, top.mul(lane, word));
  for (auto [memory, start] : llvm::zip(all, starts)) {
    const Value base = top.add(own, top.mul(start, lanes));
    for (Operation *access : llvm::to_vector(memory->getUsers())) {
      Builder at(access);
      Value offset = offsetOf(access);
      if (lanes > 1) {
        const Value whole = at.bitAnd(offset, at.i64(-word));
        offset = at.add(offset, at.mul(whole, lanes - 1));
      }
      access->setOperands(access->getNumOperands() - 2, 2,
                          {space, at.add(base, offset)});
    }
    memory.erase();
  }
}

} // namespace tornado
