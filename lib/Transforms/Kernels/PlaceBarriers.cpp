// Puts a barrier before and after each run of loops that write a group's
// memory. The threads that read a place are not those that wrote it, and the
// tile before may still be reading.

#include "Lowering.h"
#include "tornado/Transforms/Passes.h"

using namespace mlir;

namespace tornado {
#define GEN_PASS_DEF_PLACEBARRIERS
#include "tornado/Transforms/Passes.h.inc"

namespace {

/// Whether the threads of a group run an operation's regions at their own pace.
bool isDivergent(Operation *op) {
  auto tiles = dyn_cast<TilesOp>(op);
  return isa<ForallOp>(op) || (tiles && tiles.getOwner() != Owner::Groups);
}

enum class Use : std::uint8_t { None, Reads, WritesAhead, Writes };

Use useOf(Operation &op) {
  Use use = Use::None;
  op.walk([&](Operation *part) {
    // A ring of copies has its own barriers.
    if (isa<CopyOp, MmaOp>(part) ||
        llvm::none_of(part->getOperandTypes(), [](Type type) {
          auto buffer = dyn_cast<BufferType>(type);
          return buffer && buffer.getSpace() == Space::Local;
        }))
      return;
    use = std::max(use, isa<LoadOp>(part)              ? Use::Reads
                        : part->hasAttr(aheadAttrName) ? Use::WritesAhead
                                                       : Use::Writes);
  });
  return use;
}

/// Each loop that fills a box has its own, so those need nothing between them.
void placeIn(Block &block) {
  Operation *lastWriter = nullptr;
  auto close = [&] {
    if (Operation *writer = std::exchange(lastWriter, nullptr)) {
      Builder builder(writer);
      builder.setInsertionPointAfter(writer);
      builder.make<BarrierOp>();
    }
  };
  for (Operation &op : block) {
    const Use use = useOf(op);
    if (use == Use::None)
      continue;
    if (use == Use::Reads || !isDivergent(&op)) {
      close();
      if (!isDivergent(&op))
        for (Region &region : op.getRegions())
          llvm::for_each(region, placeIn);
      continue;
    }
    const bool isFill =
        isa<ForallOp>(op) || cast<TilesOp>(op).getOwner() == Owner::Members;
    if (lastWriter && !isFill)
      close();
    else if (!lastWriter && use == Use::Writes &&
             !isa<KernelOp>(block.getParentOp()))
      Builder(&op).make<BarrierOp>();
    lastWriter = &op;
  }
  close();
}

struct PlaceBarriers : impl::PlaceBarriersBase<PlaceBarriers> {
  void runOnOperation() override {
    getOperation().walk([](KernelOp kernel) {
      if (kernel.getGroupSize() > 1)
        placeIn(*kernel.getBody());
    });
  }
};

} // namespace
} // namespace tornado
