// A tile's sums, from packed operands that pass through a ring of boxes.
//
//   for r: { await round r; start to copy round r + ahead; s += round r }
//   forall p: rest(p, s0(p) + s[p])
//
// A masked step adds a zero times the other operand. That is exact unless the
// other is not finite, or the sum is to keep the sign of a zero. A point whose
// sum may have met either runs its own loop after all.

#include "Packed.h"

#include "tornado/Transforms/Utils/Loops.h"

using namespace mlir;

namespace tornado {
namespace {

class Multiplier {
public:
  Multiplier(Tile &tile, const SumOfProducts &product,
             ArrayRef<PackedOperand> operands)
      : tile(tile), kernel(tile.kernel), builder(tile.builder),
        plan(kernel.plan), product(product), operands(operands),
        type(product.type()), hasTensorCores(operands[0].packing.chunk > 1),
        sums(kernel.allocateRegisters(type, plan.layout, "sums")),
        ring(kernel.forCpu
                 ? nullptr
                 : kernel.allocateShared(plan.stages * stageBytes(), "ring")) {
    if (ring)
      ring.getDefiningOp()->setAttr(
          localBytesAttrName,
          builder.getI64IntegerAttr(plan.stages * stageBytes()));
    const IRMapping origin = tile.at({builder.i32(0), builder.i32(0)});
    auto indexOf = [&](unsigned dimension) {
      return origin.lookup(tile.nest.getBody()->getArgument(dimension));
    };
    for (const PackedOperand &operand : operands)
      panels.push_back(
          builder.mul(builder.add(builder.mul(indexOf(2), operand.tiles),
                                  builder.udiv(indexOf(operand.side),
                                               plan.layout.tile[operand.side])),
                      operand.panelBytes));
  }

  void run() {
    forSums(
        [&](Position, Value offset) {
          builder.store(builder.constant(identityOf(addition(), type)), sums,
                        offset);
        },
        kernel.forCpu ? Order::Looped : Order::Interleaved);
    if (kernel.forCpu) {
      const auto [begin, end] = findRounds();
      multiplyOnCpu(tile, operands, panels, builder.mul(begin, plan.depth),
                    builder.mul(end, plan.depth), sums, product);
      return finish(/*mayRepeat=*/!type.isInteger() && product.isMasked());
    }
    runRounds();
    if (type.isInteger() || !product.isMasked())
      return finish(/*mayRepeat=*/false);
    const Variable isDoubtful(builder, builder.boolean(false), "doubtful");
    forSums([&](Position, Value offset) {
      const Value sum = builder.load(type, sums, offset);
      builder.ifThen(doubts(sum, nullptr),
                     [&] { isDoubtful.set(builder, builder.boolean(true)); });
    });
    builder.ifThen(
        isDoubtful.get(builder), [&] { finish(/*mayRepeat=*/true); },
        [&] { finish(/*mayRepeat=*/false); });
  }

private:
  Operator addition() const {
    return type.isInteger() ? Operator::Add : Operator::AddFloat;
  }

  std::int64_t boxBytes(unsigned side) const {
    return std::int64_t{plan.layout.tile[side]} * plan.depth *
           operands[side].packing.width;
  }
  std::int64_t stageBytes() const { return boxBytes(0) + boxBytes(1); }

  Value placeOf(Value round, unsigned side) {
    return builder.add(
        builder.mul(builder.widen(builder.urem(round, plan.stages)),
                    stageBytes()),
        side ? boxBytes(0) : 0);
  }

  void forSums(function_ref<void(Position, Value offset)> body,
               Order order = Order::Interleaved) {
    kernel.forall(order, plan.layout, {},
                  [&](Position position, Value element) {
                    body(position, kernel.offsetOfElement(element, type));
                  });
  }

  /// In a triangle, a tile leaves out the rounds that none of its points has.
  std::pair<Value, Value> findRounds() {
    const Value steps =
        builder.mul(operands[0].paddedSteps, std::ssize(product.terms));
    const ReductionLoops loops{{product.loops.begin(), product.loops.end()}};
    Domain domain(tile.nest);
    TileDomain part =
        findTileDomain(domain, loops, {0, 1}).value_or(TileDomain());
    if (product.loops.size() > 1 || product.terms.size() > 1)
      part.steps.clear();
    const auto [begin, end] =
        tile.findSteps(domain, part, loops.inner(), steps, {}, /*ofSome=*/true);
    return {builder.udiv(begin, plan.depth), builder.ceilDiv(end, plan.depth)};
  }

  void fetch(Value round, Value end) {
    builder.ifThen(builder.less(round, end), [&] {
      for (const PackedOperand &operand : operands) {
        const std::int64_t bytes = boxBytes(operand.side);
        const Value from =
                        builder.add(panels[operand.side],
                                    builder.mul(builder.widen(round), bytes)),
                    to = placeOf(round, operand.side);
        builder.make<CopyOp>(operand.buffer, from, ring, to, bytes);
      }
    });
    builder.make<CommitCopiesOp>();
  }

  /// Hopper's tensor cores may still be reading the round before.
  void runRounds() {
    const bool lags = hasTensorCores && !type.isF64();
    const int ahead = plan.stages - 1 - lags;
    const auto [begin, end] = findRounds();
    const Value one = builder.i32(1);
    // The tile before must have finished with the ring.
    builder.make<BarrierOp>();
    builder.forUnrolled(begin, builder.add(begin, ahead), one, 1,
                        [&, end = end](Value round) { fetch(round, end); });
    builder.forUnrolled(begin, end, one, 1, [&, end = end](Value round) {
      builder.make<AwaitCopiesOp>(ahead - 1);
      fetch(builder.add(round, ahead), end);
      const std::array boxes{placeOf(round, 0), placeOf(round, 1)};
      if (!hasTensorCores)
        return multiply(boxes);
      auto mma = builder.make<MmaOp>(
          sums, ring, boxes[0], boxes[1], operands[0].packing.format,
          operands[1].packing.format, plan.depth,
          toAttribute(builder.getContext(), plan.layout));
      builder.fill(mma.getRegion(), {}, [&](ValueRange) { multiply(boxes); });
    });
    if (hasTensorCores)
      builder.make<AwaitSumsOp>(sums);
  }

  Value read(const PackedOperand &operand, Value box, Value row, Value step) {
    const Value value =
        builder.load(operand.packing.typeIn(builder.getContext()), ring,
                     builder.add(box, operand.offsetOf(builder, row, step)));
    const Format format = operand.packing.format;
    if (format == Format::F16)
      return builder.make<arith::ExtFOp>(type, value);
    if (operand.packing.width >= 4)
      return value;
    const Value word =
        builder.resize(value, builder.getI32Type(), format == Format::S8);
    return format == Format::BF16
               ? builder.fromBits(
                     builder.fold<arith::ShLIOp>(word, builder.i32(16)), type)
               : word;
  }

  /// What stands in for tensor cores need only be small.
  void multiply(const std::array<Value, 2> &boxes) {
    auto forSteps = [&](function_ref<void(Value)> body) {
      builder.forUnrolled(builder.i32(0), builder.i32(plan.depth),
                          builder.i32(1), hasTensorCores ? 1 : plan.depth,
                          body);
    };
    auto addTerm = [&](Position position, Value offset, Value step) {
      const Value column = read(operands[0], boxes[0], position[0], step),
                  row = read(operands[1], boxes[1], position[1], step);
      const Value term = builder.apply(
          type.isInteger() ? Operator::Mul : Operator::MulFloat, column, row);
      builder.store(
          builder.apply(addition(), builder.load(type, sums, offset), term),
          sums, offset);
    };
    if (hasTensorCores)
      return forSums(
          [&](Position position, Value offset) {
            forSteps([&](Value step) { addTerm(position, offset, step); });
          },
          Order::Looped);
    forSteps([&](Value step) {
      forSums([&](Position position, Value offset) {
        addTerm(position, offset, step);
      });
    });
  }

  /// Whether a sum may differ from that of the loop, given its initial value if
  /// that is known.
  Value doubts(Value sum, Value initial) {
    using Test = arith::CmpFPredicate;
    const Value isNan = builder.make<arith::CmpFOp>(Test::UNO, sum, sum);
    if (matchPattern(scf::ForOp(product.loops[0]).getInitArgs()[0],
                     m_PosZeroFloat()))
      return isNan;
    Value isZero =
        builder.make<arith::CmpFOp>(Test::OEQ, sum, builder.zero(type));
    if (initial)
      isZero = builder.bitAnd(builder.equal(builder.toBits(initial),
                                            builder.toBits(builder.constant(
                                                identityOf(addition(), type)))),
                              isZero);
    return builder.bitOr(isNan, isZero);
  }

  void finish(bool mayRepeat) {
    scf::ForOp outer = product.loops[0];
    tile.runPoints(
        [&](const IRMapping &mapping, Position, Value element) {
          auto loop = cast<scf::ForOp>(mapping.lookup(outer.getOperation()));
          builder.setInsertionPoint(loop);
          const Value initial = loop.getInitArgs()[0],
                      sum = builder.load(type, sums,
                                         kernel.offsetOfElement(element, type));
          Value total;
          if (!product.isSubtracted)
            total = builder.apply(addition(), initial, sum);
          else if (type.isInteger())
            total = builder.fold<arith::SubIOp>(initial, sum);
          else
            total = builder.make<arith::SubFOp>(initial, sum);
          if (!mayRepeat) {
            loop.getResult(0).replaceAllUsesWith(total);
            return loop.erase();
          }
          putUnderBranch(loop, doubts(sum, initial));
          cast<scf::IfOp>(loop->getParentOp())
              .elseYield()
              ->setOperand(0, total);
        },
        countOperations(outer), /*isRare=*/mayRepeat);
  }

  Tile &tile;
  Kernel &kernel;
  Builder &builder;
  const Plan &plan;
  const SumOfProducts &product;
  ArrayRef<PackedOperand> operands;
  const Type type;
  const bool hasTensorCores;
  Value sums, ring;
  /// Where the tile's panels start.
  SmallVector<Value, 2> panels;
};

} // namespace

void multiplyPacked(Tile &tile, const SumOfProducts &product,
                    ArrayRef<PackedOperand> operands) {
  Multiplier(tile, product, operands).run();
}

} // namespace tornado
