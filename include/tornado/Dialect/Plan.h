// Schedules as data. In the IR each of these is a dictionary that leaves out
// the fields with their default values.

#ifndef TORNADO_DIALECT_PLAN_H
#define TORNADO_DIALECT_PLAN_H

#include "tornado/Dialect/Tornado.h"

namespace tornado {

/// A number for x and one for y.
using Pair = llvm::SmallVector<int, 2>;

/// The work-group of every kernel that uses local memory.
inline constexpr int gpuGroupSize = 256;
/// The widest access.
inline constexpr unsigned vectorBytes = 16;
/// NVIDIA's compilers reject a whole module if one kernel declares more than
/// 48 KiB of local memory. PTX can have more from its launch.
inline constexpr unsigned mostDeclaredBytes = 48 << 10;

/// The steps in a part of a split sum that runs in tiles, and in a piece of a
/// balanced loop.
inline constexpr std::int64_t splitLength = 1024;

/// Which thread takes which points of a tile. Along each axis, the threads take
/// `vector` adjacent points in turn, and then start again.
struct Layout {
  Pair tile{1, 1}, threads{1, 1}, vector{1, 1};
  /// Unless 0, the threads of a warp lie in rows of this many.
  int warp = 0;

  /// How many points a thread takes, along one axis and in all.
  int elements(unsigned axis) const {
    return (tile[axis] + threads[axis] - 1) / threads[axis];
  }
  int elements() const { return elements(0) * elements(1); }
  int threadCount() const { return threads[0] * threads[1]; }

  void forFields(auto &&visit) {
    visit("tile", tile);
    visit("threads", threads);
    visit("vector", vector);
    visit("warp", warp);
  }
};

/// On an operation of a nest: a tile keeps its values in fast memory, as a box.
inline constexpr llvm::StringLiteral promoteAttrName = "tornado.promote";

/// Each axis of the box is a coordinate of the tile, plus or minus the counter
/// of a reduction loop. The first axis is contiguous.
struct Box {
  /// 0 for x, 1 for y, or -1 for neither.
  Pair points{-1, -1};
  /// 0 for the innermost loop, 1 for the next, or -1 for neither.
  Pair steps{-1, -1};
  Pair directions{1, 1};
  Pair size{1, 1};
  int pitch = 1;
  /// The axis along which the value's own loads are contiguous.
  int contiguous = 0;

  void forFields(auto &&visit) {
    visit("points", points);
    visit("steps", steps);
    visit("directions", directions);
    visit("size", size);
    visit("pitch", pitch);
    visit("contiguous", contiguous);
  }
};

/// The order of a packed operand: the steps come in chunks, and each chunk is
/// stored for every row of a tile in turn. Tensor cores take their rows in an
/// order of their own.
struct Packing {
  explicit Packing(Format format);

  /// Of an element. A `__bf16` is held as its bits.
  mlir::Type typeIn(mlir::MLIRContext *context) const;

  Format format;
  int width;
  /// Its steps.
  int chunk;
};

/// On an access: where a thread's vector starts, it is aligned to so many
/// bytes. If that is negative it may be, and the kernel tests it.
inline constexpr llvm::StringLiteral alignedAttrName = "tornado.aligned";

/// On an update's load: a group collects the array in so many bytes of its own.
inline constexpr llvm::StringLiteral histogramAttrName = "tornado.histogram";

/// On a store: nothing has read its place since the last barrier.
inline constexpr llvm::StringLiteral aheadAttrName = "tornado.ahead";

/// On a `tornado.tiles`: see Plan::scatters.
inline constexpr llvm::StringLiteral scattersAttrName = "tornado.scatters";

/// On a forall: points outside its limits may run, apart from their effects.
inline constexpr llvm::StringLiteral maskedAttrName = "tornado.masked";

/// On a nest's function: why no schedule has vectors.
inline constexpr llvm::StringLiteral scalarAttrName = "tornado.scalar_because";

/// The transformations of a nest, in the order in which they are applied.
struct Plan {
  /// The reduction loop is split into as many parts as the last factor says. A
  /// first kernel runs them, with the part as its axis number `split` - 1, and
  /// in the plan's tiles or teams if it has any. Teams then combine them.
  int split = 0;
  /// Each of those parts has as many adjacent steps as the second factor says.
  int stretches = 0;
  /// Unless 0, a loop with running totals is split into parts of so many steps.
  /// The last factor says how many are whole.
  int splitScans = 0;
  /// Iterations whose inner loop is longer than the second factor are cut into
  /// pieces, for which the third has room. Kernels of their own run those.
  int balance = 0;
  /// Unless -1, kernels of their own pack the two operands of a sum of products
  /// in these formats, and tiles copy them.
  Pair packs{-1, -1};
  /// So many adjacent iterations, along the first two axes, go through their
  /// reduction loop as one.
  Pair jam{1, 1};
  /// The nest's dimensions become one, in the order of `axes`.
  int flat = 0;
  /// Adjacent threads take chunks that lie far apart.
  int scatters = 0;
  /// The nest's dimensions, from the one that adjacent threads take.
  Pair axes;
  /// A tornado::Owner. Chunks have the first factor as their length.
  int owner = 0;
  Layout layout;
  int groupSize = 1;
  /// See groupLimitsAttrName.
  Pair groupLimits{0, 0};
  /// A thread moves the records of its iterations as whole vectors. A group
  /// that owns the tile moves them through local memory.
  int records = 0;
  /// Unless 0, a scan takes one pass, in which each group has so many tiles and
  /// waits for the sums of others.
  int lookBack = 0;
  /// The first tile of a row starts so many iterations early.
  int skew = 0;
  /// A tile that sticks out of a row still loads all that a whole one would, if
  /// there are rows before and after it.
  int overruns = 0;
  /// 2^factor threads share the inner loops of each iteration: adjacent ones if
  /// this is 1, and ones as far apart as possible if it is 2.
  int cooperation = 0;
  /// They also share the loops that lie within serial ones, and local arrays.
  /// If this is 2, a team is a whole group, and data may decide its serial
  /// steps.
  int deep = 0;
  /// A group takes `factor` iterations of one row, and collects their updates.
  int rowTables = 0;
  /// The points of a tile go through the reduction loops together.
  int inStep = 0;
  /// Unless 0, the innermost of them is cut into rounds of so many steps.
  int depth = 0;
  /// The steps that a point or a thread takes at once.
  int unroll = 1;
  /// The rounds whose boxes have room at once. Later ones are fetched early.
  int stages = 1;
  /// Inner loops may run on vectors.
  int vectorLoops = 0;
  /// Unless 0, see occupancyAttrName.
  int occupancy = 0;

  Owner getOwner() const { return static_cast<Owner>(owner); }

  void forFields(auto &&visit) {
    visit("split", split);
    visit("stretches", stretches);
    visit("splitScans", splitScans);
    visit("balance", balance);
    visit("packs", packs);
    visit("jam", jam);
    visit("flat", flat);
    visit("scatters", scatters);
    visit("axes", axes);
    visit("owner", owner);
    layout.forFields(visit);
    visit("groupSize", groupSize);
    visit("groupLimits", groupLimits);
    visit("records", records);
    visit("lookBack", lookBack);
    visit("skew", skew);
    visit("overruns", overruns);
    visit("cooperation", cooperation);
    visit("deep", deep);
    visit("rowTables", rowTables);
    visit("inStep", inStep);
    visit("depth", depth);
    visit("unroll", unroll);
    visit("stages", stages);
    visit("vectorLoops", vectorLoops);
    visit("occupancy", occupancy);
  }
};

template <typename Data>
mlir::DictionaryAttr toAttribute(mlir::MLIRContext *context, Data data);

/// Empty if the dictionary has another field, or a value of the wrong kind.
template <typename Data>
std::optional<Data> tryFromAttribute(mlir::Attribute attribute);

/// For an attribute that has been verified.
template <typename Data>
Data fromAttribute(mlir::Attribute attribute) {
  return tryFromAttribute<Data>(attribute).value_or(Data());
}

} // namespace tornado

#endif // TORNADO_DIALECT_PLAN_H
