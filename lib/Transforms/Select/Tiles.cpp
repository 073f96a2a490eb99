// A loop along which some value is reused is tiled. A value that is reused, or
// read across its stride, is promoted.

#include "Selector.h"

using namespace mlir;

namespace tornado {

/// Some devices have 48 KiB, and a group's results need room too.
static constexpr unsigned tileBudget = 40 << 10;

static std::string describeTile(const Pair &tile) {
  return "tiles of " + std::to_string(tile[0]) +
         (tile[1] > 1 ? " x " + std::to_string(tile[1]) : "");
}

unsigned Selector::carriedBytes() const {
  unsigned bytes = 0;
  for (const Type type : loops->inner().getResultTypes())
    bytes += std::max(byteWidth(type), 4U);
  return bytes;
}

/// The points beyond the nest's edge are wasted on a GPU. On a CPU, a few rows
/// do not repay the packing.
Offer &Selector::offerTile(StringRef name, const Twine &description,
                           TileAxes axes, const Layout &layout) {
  Offer &made = offer(name, describeTile(layout.tile) + description, boxed);
  made.needsDisjoint = true;
  made.plan.owner = static_cast<int>(Owner::Groups);
  made.plan.layout = layout;
  made.isWorthwhile = model.count(axes.x) >= (forCpu ? 8 : layout.tile[0] / 4);
  if (axes.y != noAxis) {
    made.placeAxis(axes.y, 1);
    made.isWorthwhile = made.isWorthwhile & (model.count(axes.y) >=
                                             (forCpu ? 4 : layout.tile[1] / 8));
  }
  return made;
}

void Selector::promote(Offer &offer, Value value, const Box &box) {
  mark(offer, value.getDefiningOp(), promoteAttrName,
       toAttribute(host.getContext(), box));
  offer.localBytes +=
      offer.plan.stages * box.pitch * box.size[1] * byteWidth(value.getType());
}

/// A thread takes four steps for four adjacent points at once, which need only
/// seven elements between them.
void Selector::offerWindow(StringRef name, TileAxes axes) {
  const bool isLine = axes.y == noAxis, slidesDown = sliding->directionY;
  // Fewer threads each use a weight for more points.
  const int threads = results.slots || carriedBytes() > 8 ? gpuGroupSize
                      : isLine                            ? 64
                                                          : 128;
  const Layout layout = forCpu ? Layout{{isLine ? 1024 : 128, isLine ? 1 : 16}}
                        : isLine ? Layout{{1024, 1}, {threads, 1}, {4, 1}}
                                 : Layout{{64, 32}, {16, threads / 16}, {4, 1}};
  unsigned element = 0;
  for (const Value value : sliding->values)
    element += byteWidth(value.getType());
  auto boxFor = [&](int reach) {
    return Box{
        {0, isLine ? -1 : 1},
        {0, slidesDown ? 1 : -1},
        {sliding->directionX, slidesDown ? sliding->directionY : 1},
        {layout.tile[0] + reach, layout.tile[1] + (slidesDown ? reach : 0)},
        layout.tile[0] + reach + 4};
  };
  auto fits = [&](const Box &box) {
    return box.pitch * box.size[1] * element <= tileBudget;
  };
  int reach = isLine ? 2048 : slidesDown ? 40 : 128;
  while (reach > 4 && !fits(boxFor(reach)))
    reach = reach / 8 * 4;
  if (!fits(boxFor(reach)))
    return;

  Offer &made = offerTile(
      name,
      " with their halo in local memory, for windows of up to " + Twine(reach),
      axes, layout);
  made.plan.inStep = 1;
  made.plan.unroll = forCpu ? 8 : 4;
  made.plan.groupSize = layout.threadCount();
  if (!forCpu && std::cmp_equal(axes.x, order[0]))
    markAdjacentStores(made);
  for (const Value value : sliding->values)
    promote(made, value, boxFor(reach));
  for (const scf::ForOp loop : loops->loops)
    requireShort(made, loop);
  for (const scf::ForOp loop :
       ArrayRef(loops->loops).take_back(slidesDown ? 2 : 1))
    made.isLegal = made.isLegal & (boxedModel.tripsOf(loop) <= reach);
  made.isWorthwhile =
      made.isWorthwhile & (boxedModel.tripsOf(loops->inner()) >= 2);
  Formula steps = 1;
  for (const scf::ForOp loop : loops->loops)
    steps = boxedModel.tripsOf(loop) * steps;
  made.cost = forCpu ? model.inCpuTiles(order[0]) / 2
                     : boxedModel.inTiles(boxedModel.countTiles(axes, layout),
                                          layout, steps, isLine ? 150 : 300);
  made.competes = true;
}

/// Where only rows slide, a tile of one long row has the least halo.
void Selector::offerHalo() {
  if (!sliding || (forCpu && nest != boxed) || carriedBytes() > 32 ||
      countOperations(loops->inner()) > 128)
    return;
  if (!forCpu && sliding->axes.y != noAxis && !sliding->directionY)
    offerWindow("row_window", {sliding->axes.x});
  offerWindow("window", sliding->axes);
}

/// The padding spreads a column over the banks, and keeps vectors aligned.
static Box boxOf(const SharedOperands::Operand &operand, const Layout &layout,
                 int depth, int padding) {
  if (operand.side < 0)
    return {.steps = {0, -1}, .size = {depth, 1}, .pitch = depth};
  const int size = layout.tile[operand.side];
  return {.points = {operand.side, -1},
          .steps = {-1, 0},
          .size = {size, depth},
          .pitch = size + padding,
          .contiguous = operand.runsAlongLoop};
}

static unsigned widestOf(const SharedOperands &shared) {
  unsigned widest = 4;
  for (const SharedOperands::Operand &operand : shared.operands)
    widest = std::max(widest, byteWidth(operand.value.getType()));
  return widest;
}

static unsigned bytesOfBoxes(const SharedOperands &shared, const Layout &layout,
                             int depth) {
  unsigned total = 0;
  for (const SharedOperands::Operand &operand : shared.operands) {
    const Box box = boxOf(operand, layout, depth, 4);
    total += box.pitch * box.size[1] * byteWidth(operand.value.getType());
  }
  return total;
}

/// The sums take most of a thread's registers. A warp covers 8 by 4 threads, so
/// that each of its loads from a box is one transaction.
static std::pair<Layout, int> chooseProductTile(const SharedOperands &shared,
                                                unsigned carried) {
  const int vector = static_cast<int>(vectorBytes / widestOf(shared));
  Layout layout{{carried <= 8 && shared.work <= 8 ? 128 : 64,
                 carried <= 4 && shared.work <= 4 ? 128 : 64},
                {16, 16},
                {vector, vector},
                8};
  int depth = 8;
  auto fits = [&] {
    return 2 * bytesOfBoxes(shared, layout, depth) <= tileBudget;
  };
  for (const unsigned axis : {1, 0})
    if (!fits())
      layout.tile[axis] = 64;
  if (!fits())
    depth /= 2;
  return {layout, depth};
}

void Selector::markAdjacentStores(Offer &offer) {
  for (const Access &access : boxedAnalysis.accesses)
    if (isa<StoreOp>(access.op) && access.op->getParentOp() == boxed &&
        access.hasUnitStride(order[0]) && !access.buffer.getDefiningOp<RowOp>())
      mark(offer, access.op, alignedAttrName,
           host.getI64IntegerAttr(-std::min<std::int64_t>(
               vectorBytes,
               std::int64_t{access.width()} * offer.plan.layout.vector[0])));
}

/// A thread with few points loads more for each operation.
static std::int64_t rateOf(const SharedOperands &shared, const Layout &layout) {
  const std::int64_t overhead = layout.elements() > 16 ? 40 : 130;
  // Only one product and one sum fuse.
  const std::int64_t work = shared.work;
  return (std::max(50 * work, 100 * (work - 1)) + overhead) * widestOf(shared) /
         4;
}

Offer &Selector::offerInRounds(StringRef name, const Twine &description,
                               const Layout &layout, int depth, int stages) {
  Offer &made = offerTile(name, description, shared->axes, layout);
  made.plan.groupSize = layout.threadCount();
  made.plan.inStep = 1;
  made.plan.depth = depth;
  made.plan.stages = stages;
  // With two groups, one computes while the other waits.
  if (const unsigned sums = layout.elements() * carriedBytes();
      sums >= 128 && sums <= 256 && stages > 1)
    made.plan.occupancy = 2;
  for (const SharedOperands::Operand &operand : shared->operands)
    promote(made, operand.value, boxOf(operand, layout, depth, 4));
  Formula steps = ceilDiv(boxedModel.tripsOf(loops->inner()), depth) * depth;
  for (const scf::ForOp loop : loops->loops) {
    requireShort(made, loop);
    if (loop != loops->inner())
      steps = steps * boxedModel.tripsOf(loop);
  }
  made.cost = boxedModel.inTiles(boxedModel.countTiles(shared->axes, layout),
                                 layout, steps, rateOf(*shared, layout));
  return made;
}

void Selector::offerStaged() {
  if (!shared || sliding || shared->axes.y != noAxis ||
      effort == Effort::Lean || (cooperation && !cooperation->interleaves))
    return;
  Offer &made = offerInRounds(
      "staged", ", with the data that they all read in local memory",
      {{gpuGroupSize, 1}, {gpuGroupSize, 1}}, gpuGroupSize, 2);
  made.isWorthwhile =
      made.isWorthwhile & (boxedModel.tripsOf(loops->inner()) >= 64);
}

/// A large tile, a small one, two thin ones, and the small one for parts of the
/// sum.
void Selector::offerProductTiles() {
  if (!shared || sliding || shared->axes.y == noAxis || carriedBytes() > 32 ||
      shared->work > 64)
    return;
  const Formula length = boxedModel.tripsOf(loops->inner());
  auto offerWith = [&](StringRef name, const Twine &more, const Layout &layout,
                       int depth, int stages) -> Offer & {
    Offer &made = offerInRounds(name, " in local memory and registers" + more,
                                layout, depth, stages);
    made.isWorthwhile =
        made.isWorthwhile & (length >= 4) &
        ((model.count(shared->axes.x) * model.count(shared->axes.y) >= 192) |
         (length >= 256));
    // For a few rows, teams do better to read the other operand from the cache.
    if (cooperation && !cooperation->interleaves)
      made.isWorthwhile = made.isWorthwhile &
                          ((model.count(shared->axes.y) >= 9) |
                           (model.count(shared->axes.x) * length >= 1 << 22));
    made.competes = true;
    return made;
  };
  const auto [large, depth] = chooseProductTile(*shared, carriedBytes());
  markAdjacentStores(offerWith("tiled", "", large, depth, 2));

  // A loop's results need groups of one size.
  const Layout small{{32, 32}, {8, 8}, large.vector, 8};
  const int smallDepth = bytesOfBoxes(*shared, small, 16) <= 6 << 10 ? 16 : 8;
  if (results.slots)
    return;
  markAdjacentStores(offerWith("small_tiles", "", small, smallDepth, 1));
  for (const bool isNarrow : {true, false})
    if (const Layout thin = isNarrow ? Layout{{8, 128}, {2, 32}, large.vector}
                                     : Layout{{128, 8}, {32, 2}, large.vector};
        effort != Effort::Lean && large.vector[0] == 4 &&
        bytesOfBoxes(*shared, thin, 16) <= 12 << 10)
      markAdjacentStores(
          offerWith(isNarrow ? "narrow_tiles" : "low_tiles", "", thin, 16, 1));

  const std::optional<SharedLoop> sum = findSharedLoop(loops->outer());
  if (!sum || loops->loops.size() > 1 || shared->isMasked ||
      effort == Effort::Lean || sum->isScan || !sum->isSimple())
    return;
  Offer &made = offerWith("split_tiles", ", each for a part of the sums", small,
                          smallDepth, 1);
  const Formula parts = ceilDiv(length, splitLength);
  made.plan.split = 3;
  made.factors = {host.i64(5), parts.get(host)};
  made.isWorthwhile = made.isWorthwhile & (parts >= 2);
  made.cost = boxedModel.inTiles(
                  boxedModel.countTiles(shared->axes, small) * parts, small,
                  {host, host.i64(splitLength)}, rateOf(*shared, small)) +
              boxedModel.toMove(boxedModel.iterations() * max(parts, 8) * 64);
}

void Selector::offerTransposed() {
  const auto crossed =
      isFree ? findCrossedLoads(boxedAnalysis, order) : std::nullopt;
  if (!crossed)
    return;
  unsigned element = 0;
  for (const Value value : crossed->values)
    element += byteWidth(value.getType());
  auto offerWith = [&](StringRef name, int side) -> Offer & {
    Offer &made = offerTile(name, " turned in local memory", crossed->axes,
                            {{side, side}, {side, gpuGroupSize / side}});
    for (const Value value : crossed->values)
      promote(made, value,
              {.points = {0, 1},
               .size = {side, side},
               .pitch = side + 1,
               .contiguous = 1});
    made.cost = model.onThreads(order[0]) / 2;
    // An assembler would otherwise save registers, and wait for each load.
    made.plan.occupancy = 4;
    return made;
  };
  if (element <= 8) {
    // A short side, such as an image's channels, would leave much of it empty.
    Offer &large = offerWith("transposed", 64);
    for (const unsigned axis : {crossed->axes.x, crossed->axes.y})
      large.isWorthwhile = large.isWorthwhile & (model.count(axis) >= 33);
  }
  if (32 * 33 * element <= tileBudget)
    offerWith("small_transposed", 32);
}

/// Sums down columns read long runs of each row, and still keep all cores busy.
void Selector::offerCpuSplit() {
  const std::optional<SharedLoop> sum =
      loops ? findSharedLoop(loops->outer()) : std::nullopt;
  if (!sum || nest != boxed || loops->outer()->getParentOp() != nest ||
      loops->loops.size() > 1 || sliding ||
      (shared && (shared->axes.y != noAxis || shared->isMasked)) ||
      carriedBytes() > 16 || !cooperation || !cooperation->interleaves ||
      sum->isScan || !sum->isSimple() || !isFree)
    return;
  Offer &made = offerTile("split_blocks", ", each for a part of the sums",
                          {static_cast<unsigned>(order[0])},
                          {{(16 << 10) / static_cast<int>(carriedBytes()), 1}});
  const Formula length = model.tripsOf(sum->loop),
                parts = max(min(model.units() * 2, length / 32), 1);
  made.plan.split = 2;
  made.plan.unroll = 4;
  made.plan.stretches = made.plan.inStep = 1;
  made.factors = {ceilDiv(model.iterations(), model.units()).get(host),
                  (length / parts).get(host), parts.get(host)};
  requireShort(made, sum->loop);
  made.isWorthwhile = made.isWorthwhile & (length >= 512) &
                      (model.iterations() <= model.units() * 4096);
  made.cost = model.inCpuTiles(order[0]);
}

/// A tile's running values stay in the first-level cache, and the innermost
/// loop runs along the tile, where it vectorises with no change to the order of
/// any sum. A loop that is contiguous by itself is better vectorised as it
/// stands.
void Selector::offerCpuTiles() {
  const bool isProduct = shared && shared->axes.y != noAxis;
  const bool isAlongRows = cooperation && !cooperation->interleaves;
  if (!loops || carriedBytes() > 32 ||
      !(isProduct || (nest == boxed && loops->outer()->getParentOp() == boxed &&
                      (sliding || !isAlongRows)))) {
    if (const auto crossed =
            isFree ? findCrossedLoads(boxedAnalysis, order) : std::nullopt)
      offerTile("blocks", "", crossed->axes, {{32, 32}}).cost =
          model.inCpuTiles(order[0]);
    return;
  }
  const Layout layout{{isProduct ? 128 : 256,
                       isProduct ? 128 / static_cast<int>(carriedBytes()) : 1}};
  Offer &made = offerTile("blocks", " that go through the inner loops in step",
                          isProduct ? shared->axes
                                    : TileAxes{static_cast<unsigned>(order[0])},
                          layout);
  made.plan.inStep = 1;
  if (isProduct) {
    made.plan.depth = made.plan.unroll = 8;
    for (SharedOperands::Operand operand : shared->operands) {
      operand.runsAlongLoop = false;
      if (operand.side == 0 || shared->isMasked)
        promote(made, operand.value,
                boxOf(operand, layout, made.plan.depth, 0));
    }
    made.localBytes = 0;
  }
  for (const scf::ForOp loop : loops->loops)
    requireShort(made, loop);
  made.isWorthwhile =
      made.isWorthwhile & (boxedModel.tripsOf(loops->inner()) >= 2);
  made.cost = model.inCpuTiles(order[0]);
  made.competes = true;
}

} // namespace tornado
