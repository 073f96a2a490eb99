// A thread copies the records of its points into registers with the widest
// accesses that they allow, runs its iterations there, and copies them back. Or
// a group does the same with local memory.

#include "Transformations.h"

#include "tornado/Analysis/Records.h"
#include "tornado/Dialect/Elements.h"
#include "tornado/Transforms/Utils/Vectors.h"

#include "llvm/ADT/BitVector.h"

using namespace mlir;

namespace tornado {
namespace {

/// The bytes of one array that a thread's points touch, from an aligned place.
class Span {
public:
  Span(Tile &tile, const Records &records, int points)
      : builder(tile.builder), records(records),
        alignment(records.alignment(points)),
        origin(records.begin() - llvm::mod(records.begin(), alignment)) {
    const std::int64_t size =
        records.end() - origin + (points - 1) * records.stride;
    read.resize(size);
    written.resize(size);
    for (const Records::Field &field : records.fields)
      for (const int point : llvm::seq(points)) {
        const unsigned first = placeOf(field, point);
        (isa<LoadOp>(field.access->op) ? read : written)
            .set(first, first + field.access->width());
      }
    copy = builder.allocate(size, Space::Private, "records");
    IRMapping first = tile.at({builder.i32(0), builder.i32(0)});
    start = builder.add(tile.evaluate(records.fields[0].access->offset, first),
                        origin - records.fields[0].offset);
  }

  /// Any byte between the first and the last may be read.
  void load() {
    llvm::BitVector allowed(read.size());
    allowed.set(records.begin() - origin, read.size());
    forPieces(read, allowed, [&](int place, Type type, int count) {
      const Value from = builder.add(start, place);
      for (auto [index, word] : llvm::enumerate(
               loadVector(builder, type, records.buffer, from, count)))
        builder.store(word, copy,
                      builder.i64(place + static_cast<int>(4 * index)));
    });
  }

  /// A byte that the thread has read may get its own value again, since nobody
  /// else can be writing it.
  void store() {
    llvm::BitVector allowed = read;
    allowed |= written;
    forPieces(written, allowed, [&](int place, Type type, int count) {
      const auto words = llvm::map_to_vector(llvm::seq(count), [&](int index) {
        return builder.load(type, copy, builder.i64(place + 4 * index));
      });
      if (count > 1)
        storeVector(builder, words, records.buffer, builder.add(start, place));
      else
        builder.store(words[0], records.buffer, builder.add(start, place));
    });
  }

  void redirect(const IRMapping &mapping, int point) {
    for (const Records::Field &field : records.fields) {
      Operation *access = mapping.lookup(field.access->op);
      setPlace(access, copy, Builder(access).i64(placeOf(field, point)));
    }
  }

private:
  std::int64_t placeOf(const Records::Field &field, int point) const {
    return field.offset - origin + point * records.stride;
  }

  /// Covers the wanted bytes with the largest aligned pieces of allowed ones.
  void forPieces(const llvm::BitVector &wanted, const llvm::BitVector &allowed,
                 function_ref<void(int place, Type, int count)> action) {
    for (int next = wanted.find_first(); next >= 0;) {
      int size = static_cast<int>(alignment);
      auto first = [&] { return next / size * size; };
      while (std::cmp_greater(first() + size, allowed.size()) ||
             allowed.find_first_unset_in(first(), first() + size) >= 0)
        size /= 2;
      action(first(), builder.getIntegerType(8 * std::min(size, 4)),
             std::max(size / 4, 1));
      next = wanted.find_next(first() + size - 1);
    }
  }

  Builder &builder;
  const Records &records;
  const std::int64_t alignment, origin;
  llvm::BitVector read, written;
  Value copy, start;
};

/// A group's records of one array.
class Stage {
public:
  Stage(Tile &tile, const Records &records)
      : tile(tile), records(records),
        bytes(records.stride * tile.kernel.plan.layout.tile[0]),
        copy(tile.kernel.allocateShared(bytes, "records")) {
    IRMapping first = tile.at({tile.builder.i32(0), tile.builder.i32(0)});
    start =
        tile.builder.add(tile.evaluate(records.fields[0].access->offset, first),
                         records.begin() - records.fields[0].offset);
  }

  void move(bool isInwards) const {
    if (isInwards &&
        llvm::none_of(records.fields, [](const Records::Field &field) {
          return isa<LoadOp>(field.access->op);
        }))
      return;
    Builder &builder = tile.builder;
    const int pieces = static_cast<int>(bytes / vectorBytes);
    tile.kernel.forall(
        Order::Interleaved, {{pieces, 1}, {tile.kernel.plan.groupSize, 1}}, {},
        [&](Position piece, Value) {
          const Value own = builder.mul(builder.widen(piece[0]), vectorBytes);
          std::pair from(records.buffer, builder.add(start, own)),
              to(copy, own);
          if (!isInwards)
            std::swap(from, to);
          builder.store(builder.load(VectorType::get(4, builder.getI32Type()),
                                     from.first, from.second),
                        to.first, to.second);
        });
  }

  void redirect(const IRMapping &mapping, Value position) const {
    for (const Records::Field &field : records.fields) {
      Operation *access = mapping.lookup(field.access->op);
      Builder at(access);
      setPlace(access, copy,
               at.add(at.mul(at.widen(position), records.stride),
                      field.offset - records.begin()));
    }
  }

private:
  Tile &tile;
  const Records &records;
  const std::int64_t bytes;
  Value copy, start;
};

void runOnSpans(Tile &tile, ArrayRef<Records> all) {
  Builder &builder = tile.builder;
  const int points = tile.kernel.plan.layout.tile[0];
  std::vector<Span> spans;
  for (const Records &records : all)
    spans.emplace_back(tile, records, points).load();
  for (const int point : llvm::seq(points)) {
    IRMapping mapping = tile.at({builder.i32(point), builder.i32(0)});
    for (Operation &op : *tile.nest.getBody())
      builder.clone(op, mapping);
    for (Span &span : spans)
      span.redirect(mapping, point);
  }
  for (Span &span : spans)
    span.store();
}

void runOnStages(Tile &tile, ArrayRef<Records> all) {
  std::vector<Stage> stages;
  for (const Records &records : all)
    if (records.suitsStaging())
      stages.emplace_back(tile, records).move(/*isInwards=*/true);
  tile.builder.make<BarrierOp>();
  tile.kernel.forall(Order::Interleaved, tile.kernel.plan.layout, {},
                     [&](Position position, Value) {
                       IRMapping mapping = tile.at(position);
                       for (Operation &op : *tile.nest.getBody())
                         tile.builder.clone(op, mapping);
                       for (const Stage &stage : stages)
                         stage.redirect(mapping, position[0]);
                     });
  for (const Stage &stage : stages)
    stage.move(/*isInwards=*/false);
}

} // namespace

void runOnRecords(Tile &tile) {
  Builder &builder = tile.builder;
  const int points = tile.kernel.plan.layout.tile[0];
  const AccessAnalysis analysis(tile.nest);
  const SmallVector<Records, 0> all =
      findRecords(analysis, tile.kernel.plan.axes[0]);
  builder.ifThen(
      builder.equal(tile.extent[0], builder.i32(points)),
      [&] {
        if (tile.kernel.plan.getOwner() == Owner::Groups)
          runOnStages(tile, all);
        else
          runOnSpans(tile, all);
      },
      [&] {
        tile.runPoints([](const IRMapping &, Position, Value) {}, 0,
                       /*isRare=*/true);
      });
}

} // namespace tornado
