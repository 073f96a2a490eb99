// Turns the tile form into one thread's program. The loops over tiles are right
// for any size of launch.
//
//   threads:  for (t = global id; t < n; t += global size) tile(t)
//   chunks:   for (t = global id * chunk; t < (global id + 1) * chunk; ++t)
//   tile(t)

#include "Lowering.h"
#include "tornado/Analysis/Flow.h"
#include "tornado/Dialect/Elements.h"
#include "tornado/Dialect/Plan.h"
#include "tornado/Transforms/Passes.h"
#include "tornado/Transforms/Utils/Loops.h"

using namespace mlir;

namespace tornado {
#define GEN_PASS_DEF_MAPTOTHREADS
#include "tornado/Transforms/Passes.h.inc"

bool isForCpu(Operation *op) {
  return op->getParentOfType<VariantOp>().getCpu();
}

static Value grid(Builder &builder, GridQuery query, unsigned axis) {
  return builder.make<GridOp>(query, axis);
}

Value threadNumber(Builder &builder) {
  return builder.narrow(grid(builder, GridQuery::LocalId, 0));
}

Value flatten(Builder &builder, KernelOp kernel, GridQuery position,
              GridQuery extent) {
  Value flat = builder.i64(0);
  for (const unsigned axis :
       llvm::reverse(llvm::seq<unsigned>(kernel.getItems().size()))) {
    flat = builder.mul(flat, grid(builder, extent, axis));
    flat = builder.add(flat, grid(builder, position, axis));
  }
  return flat;
}

Value groupSizeOf(Builder &builder) {
  Value size = builder.i64(1);
  for (const unsigned axis : {0, 1, 2})
    size = builder.mul(grid(builder, GridQuery::LocalSize, axis), size);
  return size;
}

Value allocateLocal(KernelOp kernel, std::uint64_t size, StringRef name) {
  return Builder::atStartOf(kernel).allocate(size, Space::Local, name);
}

namespace {

class TileLoops {
public:
  explicit TileLoops(TilesOp tiles) : tiles(tiles), builder(tiles) {}

  void run() {
    // A thread that traps must still reach the barriers that follow.
    if (tiles.getOwner() != Owner::Groups && holds<TrapOp>(tiles))
      builder.createBlock(&builder.make<ScopeOp>().getRegion());
    const Value count = tiles.getCounts()[0];
    auto place = [&](Value number) { placeBody(0, number); };
    switch (tiles.getOwner()) {
    case Owner::Threads:
      if (tiles.getCounts().size() > 1 && !isForCpu(tiles) &&
          !holds<TrapOp, NoteOp>(tiles) &&
          tiles->getParentOfType<VariantOp>().getName() != "general")
        overGridAtOnce();
      else
        overGrid(tiles.getCounts().size() - 1);
      break;
    case Owner::Chunks:
      overChunk();
      break;
    case Owner::Groups: {
      const Value first = grid(builder, GridQuery::GroupId, 0);
      builder.forRange(first, count, grid(builder, GridQuery::GroupCount, 0),
                       place);
      break;
    }
    case Owner::Members: {
      const Value first = flatten(builder, tiles->getParentOfType<KernelOp>(),
                                  GridQuery::LocalId, GridQuery::LocalSize);
      builder.forUnrolled(first, count, groupSizeOf(builder), 1, place);
      break;
    }
    }
    tiles.erase();
  }

private:
  void placeBody(unsigned axis, Value number) {
    BlockArgument own = tiles.getBody()->getArgument(axis);
    own.replaceAllUsesWith(builder.named(
        number, nameOf(own.getLoc()).empty() ? "tile" : nameOf(own.getLoc())));
    if (axis)
      return;
    const OpBuilder::InsertionGuard guard(builder);
    // The iterations after one that strays show what else is lacking.
    if (holds<NoteOp>(tiles))
      builder.createBlock(&builder.make<ScopeOp>().getRegion());
    builder.getInsertionBlock()->getOperations().splice(
        builder.getInsertionPoint(), tiles.getBody()->getOperations());
  }

  std::pair<Value, Value> globalIdAndSize(unsigned axis) {
    const Value size = grid(builder, GridQuery::LocalSize, axis);
    const Value start =
        builder.mul(grid(builder, GridQuery::GroupId, axis), size);
    return {builder.add(start, grid(builder, GridQuery::LocalId, axis)),
            builder.mul(grid(builder, GridQuery::GroupCount, axis), size)};
  }

  void overGrid(unsigned axis) {
    const auto [id, size] = globalIdAndSize(axis);
    builder.forRange(id, tiles.getCounts()[axis], size, [&](Value number) {
      placeBody(axis, number);
      if (axis)
        overGrid(axis - 1);
    });
  }

  /// The launch nearly always covers the nest. For nested loops, a compiler
  /// would still keep a copy of each address at each level.
  void overGridAtOnce() {
    const auto axes = llvm::seq<unsigned>(tiles.getCounts().size());
    SmallVector<Variable> groups;
    for (const unsigned axis : axes)
      groups.emplace_back(builder, grid(builder, GridQuery::GroupId, axis),
                          "group");
    auto startOf = [&](Value group, unsigned axis) {
      return builder.mul(group, grid(builder, GridQuery::LocalSize, axis));
    };
    builder.repeat([&] {
      SmallVector<Value> numbers;
      Value isInside = builder.boolean(true);
      for (const unsigned axis : axes) {
        numbers.push_back(builder.add(startOf(groups[axis].get(builder), axis),
                                      grid(builder, GridQuery::LocalId, axis)));
        isInside = builder.bitAnd(
            builder.less(numbers.back(), tiles.getCounts()[axis]), isInside);
      }
      builder.ifThen(isInside, [&] {
        for (const unsigned axis : llvm::reverse(axes))
          placeBody(axis, numbers[axis]);
      });
      Value carries = builder.boolean(true);
      for (const unsigned axis : axes) {
        const Value own = groups[axis].get(builder),
                    next = builder.add(
                        own, grid(builder, GridQuery::GroupCount, axis));
        const Value fits =
            builder.less(startOf(next, axis), tiles.getCounts()[axis]);
        groups[axis].set(
            builder,
            builder.select(
                carries,
                builder.select(fits, next,
                               grid(builder, GridQuery::GroupId, axis)),
                own));
        carries = builder.bitAnd(builder.bitNot(fits), carries);
      }
      return builder.bitNot(carries);
    });
  }

  void overChunk() {
    const Value width = tiles.getCounts()[0], one = builder.i64(1);
    const Value total = tiles.getCounts().size() > 1
                            ? builder.mul(width, tiles.getCounts()[1])
                            : width;
    auto [id, size] = globalIdAndSize(0);
    // A prime above any number of threads permutes them.
    if (tiles->hasAttr(scattersAttrName))
      id = divide(builder, builder.mul(id, 2654435761), size).second;
    auto roundUp = [&](Value a, Value b) {
      return divide(builder, builder.add(a, builder.add(b, -1)), b).first;
    };
    const Value chunk = builder.ifElse(
        builder.less(builder.mul(tiles.getChunk(), size), total),
        [&, size = size] { return SmallVector<Value>{roundUp(total, size)}; },
        tiles.getChunk())[0];
    const Value begin = builder.named(builder.mul(id, chunk), "begin");
    const Value end =
        builder.named(builder.min(builder.add(begin, chunk), total), "end");
    // No compiler can put its updates on vectors.
    const bool isHistogram =
        isForCpu(tiles) &&
        llvm::any_of(accessesIn(tiles), [](Operation *access) {
          return cast<BufferType>(bufferOf(access).getType()).getSpace() ==
                 Space::Local;
        });
    auto along = [&](Value from, Value to) {
      const scf::ForOp loop = builder.forRange(
          from, to, one, [&](Value number) { placeBody(0, number); });
      if (isHistogram)
        loop->setAttr(unrollAttrName, builder.getI32IntegerAttr(8));
    };
    if (tiles.getCounts().size() == 1)
      return along(begin, end);
    const Value divisor = builder.max(width, one),
                first = divide(builder, begin, divisor).first;
    builder.forRange(first, roundUp(end, divisor), one, [&](Value row) {
      placeBody(1, row);
      const Value start = builder.mul(row, width),
                  from = builder.max(builder.sub(begin, start), builder.i64(0));
      along(from, builder.min(builder.sub(end, start), width));
    });
  }

  TilesOp tiles;
  Builder builder;
};

struct MapToThreads : impl::MapToThreadsBase<MapToThreads> {
  void runOnOperation() override {
    SmallVector<KernelOp> kernels;
    getOperation().walk([&](KernelOp kernel) { kernels.push_back(kernel); });
    for (KernelOp kernel : kernels) {
      kernel.walk(lowerTiles);
      lowerForalls(kernel);
      lowerWindows(kernel);
      lowerArraysInTemporary(kernel);
      kernel.walk(lowerButterfly);
      lowerLogging(kernel);
      for (const PublishOp publish :
           llvm::to_vector(kernel.getOps<PublishOp>()))
        lowerPublish(publish);
    }
  }
};

} // namespace

void lowerTiles(TilesOp tiles) { TileLoops(tiles).run(); }

} // namespace tornado
