// Packs an operand. A packer does not know which points will use an element, so
// it computes all, and keeps a guarded load within the bytes that the launch
// has for its array. What it gets there by mistake is masked or never used.

#include "Packed.h"
#include "Runs.h"
#include "Transformations.h"

#include "tornado/Transforms/Utils/Evaluate.h"
#include "tornado/Transforms/Utils/Vectors.h"

using namespace mlir;

namespace tornado {

PackedOperand::PackedOperand(Builder &host, NestOp nest,
                             const SumOfProducts &product, const Plan &plan,
                             unsigned side)
    : side(side), layout(plan.layout),
      packing(static_cast<Format>(plan.packs[side])), steps(host.i64(1)),
      tiles(host.ceilDiv(nest.getCounts()[side], layout.tile[side])) {
  for (const scf::ForOp loop : product.loops)
    steps = host.mul(steps, countOf(loop));
  paddedSteps = host.mul(host.ceilDiv(steps, plan.depth), plan.depth);
  panelBytes = host.mul(paddedSteps, std::ssize(product.terms) *
                                         layout.tile[side] * packing.width);
  const Value panels = host.mul(tiles, nest.getCounts()[2]);
  buffer = host.named(
      host.make<TemporaryOp>(host.mul(panels, panelBytes), "packed"), "packed");
}

/// A block of a tensor core has two elements of each of 4 threads across, or of
/// 8 threads down.
static Value placeAmongBlocks(Builder &builder, const Layout &layout,
                              unsigned axis, Value row) {
  const int vector = layout.vector[axis], threads = layout.threads[axis],
            lanes = axis ? 8 : 4;
  const Value turn = builder.udiv(row, vector),
              thread = builder.urem(turn, threads);
  const Value element =
      builder.add(builder.mul(builder.udiv(turn, threads), vector),
                  builder.urem(row, vector));
  const Value block =
      builder.add(builder.mul(builder.udiv(element, 2), threads / lanes),
                  builder.udiv(thread, lanes));
  const Value own = builder.mul(builder.urem(thread, lanes), axis ? 1 : 2),
              half = builder.mul(builder.urem(element, 2), axis ? 8 : 1);
  return builder.add(builder.mul(block, 2 * lanes), builder.add(own, half));
}

Value PackedOperand::offsetOf(Builder &builder, Value row, Value step) const {
  const std::int64_t chunk = packing.chunk, bytes = chunk * packing.width;
  if (chunk > 1)
    row = placeAmongBlocks(builder, layout, side, row);
  const Value inRow = builder.add(
      builder.mul(builder.widen(row), bytes),
      builder.mul(builder.widen(builder.urem(step, chunk)), packing.width));
  return builder.add(inRow,
                     builder.mul(builder.widen(builder.udiv(step, chunk)),
                                 bytes * layout.tile[side]));
}

namespace {

/// A thread stores so many pieces of 16 bytes, for the same rows.
constexpr int piecesPerThread = 4;
/// Rows of bytes are often aligned to no more.
constexpr unsigned loadBytes = 8;

class Packer {
public:
  Packer(Kernel &kernel, NestOp nest, const SumOfProducts &product,
         const PackedOperand &operand)
      : kernel(kernel), builder(kernel.builder), host(kernel.host), nest(nest),
        product(product), operand(operand), side(operand.side),
        type(kernel.forCpu ? factorTypeOnCpu(product)
                           : operand.packing.typeIn(nest.getContext())),
        lanes(static_cast<int>(vectorBytes) / operand.packing.width),
        pieceSteps(operand.packing.chunk > 1 ? lanes : 1),
        pieceRows(lanes / pieceSteps) {
    for (const scf::ForOp loop : llvm::reverse(product.loops)) {
      counters.push_back(scf::ForOp(loop).getInductionVar());
      counts.push_back(countOf(loop));
    }
  }

  /// Adjacent threads read adjacent data, and store whole sectors.
  void run() {
    const int chunkPieces = operand.packing.chunk / pieceSteps;
    const bool runsAlong =
        product.runsAlongLoop[side] || findBlocks(product.terms[0]);
    const bool stepsLead = runsAlong || chunkPieces > 1;
    const int stepThreads = std::max(runsAlong ? 8 : 4, 4 * pieceRows);
    const int rowThreads = gpuGroupSize / stepThreads,
              band = rowThreads * pieceRows, stride = stepThreads * pieceSteps,
              height = operand.layout.tile[side];
    const Value stretches =
                    host.ceilDiv(operand.paddedSteps, stride * piecesPerThread),
                bands = host.mul(operand.tiles, height / band);
    const Pair threads = stepsLead ? Pair{stepThreads, rowThreads}
                                   : Pair{rowThreads, stepThreads};
    kernel.forTiles(
        host.mul(host.mul(stretches, bands), nest.getCounts()[2]), nullptr,
        [&](ValueRange group) {
          const SmallVector<Value> own = splitIndex(
              builder, group[0], {stretches, bands, nest.getCounts()[2]});
          kernel.forall(
              kernel.forCpu ? Order::Looped : Order::Interleaved,
              {threads, kernel.forCpu ? Pair{1, 1} : threads}, {},
              [&](Position thread, Value) {
                const Value first =
                    builder.add(builder.mul(builder.narrow(own[0]),
                                            stride * piecesPerThread),
                                builder.mul(thread[!stepsLead], pieceSteps));
                packRows(own[2],
                         builder.add(builder.mul(own[1], band),
                                     builder.widen(builder.mul(
                                         thread[stepsLead], pieceRows))),
                         first, stride);
              });
        });
  }

private:
  using Term = SumOfProducts::Term;

  void packRows(Value batch, Value row, Value first, int stride) {
    const int height = operand.layout.tile[side];
    const Value last = builder.add(nest.getCounts()[side], -1);
    SmallVector<IRMapping, 0> rows(pieceRows);
    for (const int index : llvm::seq(pieceRows)) {
      rows[index].map(nest.getBody()->getArgument(side),
                      builder.min(builder.add(row, index), last));
      rows[index].map(nest.getBody()->getArgument(2), batch);
      decodeCounters(rows[index]);
    }
    const Value panel =
        builder.mul(builder.add(builder.mul(batch, operand.tiles),
                                builder.udiv(row, height)),
                    operand.panelBytes);
    const Value inTile = builder.narrow(builder.urem(row, height)),
                padded = builder.narrow(operand.paddedSteps);
    builder.forUnrolled(
        first,
        builder.min(builder.add(first, stride * piecesPerThread), padded),
        builder.i32(stride), 1, [&](Value step) {
          Value inPanel = step;
          for (const Term &term : product.terms) {
            packPiece(
                term, rows, step,
                builder.add(panel, operand.offsetOf(builder, inTile, inPanel)));
            inPanel = builder.add(inPanel, padded);
          }
        });
  }

  /// The divisions that undo the collapse are the same for all steps.
  void decodeCounters(IRMapping &mapping) {
    for (Operation &op : *nest.getBody())
      if (isa<arith::TruncIOp, arith::DivUIOp, arith::RemUIOp>(op) &&
          llvm::all_of(op.getOperands(), [&](Value one) {
            return mapping.contains(one) || isInvariant(one, nest);
          }))
        builder.clone(op, mapping);
  }

  /// Two zeros of opposite sign have a product that changes no sum.
  Value padding() {
    if (side == 0 || product.type().isInteger())
      return builder.zero(type);
    const unsigned bits = type.getIntOrFloatBitWidth();
    return builder.fromBits(
        builder.constant(builder.getIntegerAttr(builder.getIntegerType(bits),
                                                APInt::getSignMask(bits))),
        type);
  }

  void packPiece(const Term &term, ArrayRef<IRMapping> rows, Value first,
                 Value offset) {
    const Value steps = builder.narrow(operand.steps);
    auto singly = [&] {
      SmallVector<Value> elements;
      for (const int index : llvm::seq(pieceSteps)) {
        const Value step = builder.add(first, index);
        const SmallVector<Value> own = splitIndex(
            builder, builder.min(step, builder.add(steps, -1)), counts);
        for (IRMapping mapping : rows) {
          mapping.map(counters, own);
          elements.push_back(builder.select(builder.less(step, steps),
                                            compute(term, mapping), padding()));
        }
      }
      storeVector(builder, elements, operand.buffer, offset);
    };
    if (const std::optional<Run> run = findBlocks(term))
      return packFromBlocks(term, *run, rows[0], first, offset, singly);
    const ValueSet slice = backwardSlice(term.sides[side].factors, nest);
    const auto loads =
        llvm::filter_to_vector(product.contiguous, [&](LoadOp load) {
          return slice.contains(load) && byteWidth(load.getType()) <= 4;
        });
    if (pieceSteps == 1 || loads.empty())
      return singly();
    IRMapping start = rows[0];
    start.map(counters,
              splitIndex(builder, builder.min(first, builder.add(steps, -1)),
                         counts));
    Value isWhole = builder.bitAnd(
        builder.less(first, steps),
        builder.less(builder.add(start.lookup(counters[0]), pieceSteps - 1),
                     counts[0]));
    SmallVector<Value> offsets;
    for (LoadOp load : loads) {
      offsets.push_back(speculate(load.getOffset(), start));
      isWhole = builder.bitAnd(
          isAligned(builder, load.getBuffer(), offsets.back(), bytesOf(load)),
          isWhole);
      if (llvm::is_contained(product.guarded, load))
        isWhole = builder.bitAnd(
            isInSpan(builder, load, offsets.back(), pieceSteps), isWhole);
    }
    builder.ifThen(
        isWhole,
        [&] {
          storeVector(builder, computeRun(term, start, loads, offsets),
                      operand.buffer, offset);
        },
        singly);
  }

  /// The part of a run that an operand needs, if it is read from packed blocks.
  std::optional<Run> findBlocks(const Term &term) const {
    if (pieceSteps == 1 || product.loops.size() > 1 || product.isMasked() ||
        product.loops[0]->getParentOp() != nest)
      return std::nullopt;
    const ValueSet slice = backwardSlice(term.sides[side].factors, nest);
    const std::optional<SharedLoop> shared = findSharedLoop(product.loops[0]);
    Run run = shared ? findRun(*shared, pieceSteps) : Run();
    auto isSpare = [&](Operation *op) {
      return llvm::none_of(op->getResults(),
                           [&](Value value) { return slice.contains(value); });
    };
    llvm::erase_if(run.shared, isSpare);
    llvm::erase_if(run.contiguous,
                   [&](Run::Contiguous one) { return isSpare(one.access); });
    const bool divides =
        !run.dividends.empty() &&
        llvm::all_of(run.dividends, [&](const Run::Dividend &dividend) {
          return slice.contains(dividend.value);
        });
    if (std::cmp_not_equal(run.lanes, pieceSteps) || !divides ||
        llvm::all_of(run.contiguous, [&](Run::Contiguous one) {
          return llvm::is_contained(shared->contiguous, one.access);
        }))
      return std::nullopt;
    return run;
  }

  void packFromBlocks(const Term &term, const Run &run, IRMapping row,
                      Value first, Value offset, function_ref<void()> singly) {
    scf::ForOp loop = product.loops[0];
    for (const Value value : backwardSlice(term.sides[side].factors, nest))
      if (isInvariant(value, loop))
        evaluate(builder, value, row, nest);
    RunEmitter emitter(builder, loop, run, row, /*forCpu=*/false);
    const Value steps = builder.narrow(operand.steps);
    builder.ifThen(
        builder.bitAnd(builder.equal(emitter.findHead(steps), builder.i32(0)),
                       builder.less(builder.add(first, pieceSteps - 1), steps)),
        [&] {
          storeVector(builder,
                      llvm::map_to_vector(emitter.start(first),
                                          [&](const IRMapping &step) {
                                            return compute(term, step);
                                          }),
                      operand.buffer, offset);
        },
        singly);
  }

  unsigned bytesOf(LoadOp load) const {
    const unsigned width = byteWidth(load.getType());
    return std::min(width < 4 ? loadBytes : vectorBytes, pieceSteps * width);
  }

  SmallVector<Value> computeRun(const Term &term, const IRMapping &start,
                                ArrayRef<LoadOp> loads,
                                ArrayRef<Value> offsets) {
    SmallVector<IRMapping, 0> steps(pieceSteps, start);
    for (auto [constLoad, offset] : llvm::zip(loads, offsets)) {
      LoadOp load = constLoad;
      const int width = static_cast<int>(byteWidth(load.getType())),
                count = static_cast<int>(bytesOf(load)) / width;
      for (int first = 0; first < pieceSteps; first += count)
        for (auto [index, element] : llvm::enumerate(
                 loadVector(builder, load.getType(), load.getBuffer(),
                            builder.add(offset, first * width), count)))
          steps[first + index].map(load.getResult(), element);
    }
    return llvm::map_to_vector(llvm::seq(pieceSteps), [&](int index) {
      steps[index].map(counters[0],
                       builder.add(start.lookup(counters[0]), index));
      return compute(term, steps[index]);
    });
  }

  /// The first offset and the size of what the launch has of a load's array.
  std::pair<Value, Value> spanOf(LoadOp load) {
    const Value buffer = load.getBuffer();
    if (auto temporary = buffer.getDefiningOp<TemporaryOp>())
      return {host.i64(0), temporary.getBytes()};
    auto &[least, bytes] = spans[buffer];
    if (!least) {
      least = host.query(Query::LeastOffset, 0, buffer);
      bytes = host.query(Query::SpanBytes, 0, buffer);
    }
    return {least, bytes};
  }

  Value isInSpan(Builder &at, LoadOp load, Value offset, int count) {
    const auto [least, bytes] = spanOf(load);
    const Value room = at.max(
        at.add(bytes, 1 - std::int64_t{count} * byteWidth(load.getType())),
        at.i64(0));
    return at.compare(Builder::Predicate::ult,
                      at.fold<arith::SubIOp>(offset, least), room);
  }

  /// Computes a value whether or not the branches around it are taken.
  Value speculate(Value value, IRMapping mapping) {
    const Value result = evaluate(builder, value, mapping, nest);
    for (LoadOp load : product.guarded)
      if (Operation *copy = mapping.lookupOrNull(load.getOperation())) {
        Builder at(copy);
        const Value offset = copy->getOperand(1), least = spanOf(load).first;
        copy->setOperand(
            1, at.select(isInSpan(at, load, offset, 1), offset, least));
      }
    return result;
  }

  Value compute(const Term &term, const IRMapping &mapping) {
    const bool isInteger = product.type().isInteger();
    Value value;
    for (const Value factor : term.sides[side].factors) {
      const Value own = speculate(factor, mapping);
      value =
          value ? builder.apply(isInteger ? Operator::Mul : Operator::MulFloat,
                                value, own)
                : own;
    }
    if (term.isNegated && side == 1)
      value = isInteger ? builder.fold<arith::SubIOp>(builder.i32(0), value)
                        : builder.make<arith::NegFOp>(value).getResult();
    value = convert(value);
    for (const auto [condition, holds] : term.sides[side].guards) {
      const Value own = speculate(condition, mapping);
      value =
          builder.select(holds ? own : builder.bitNot(own), value, padding());
    }
    return value;
  }

  Value convert(Value value) {
    switch (operand.packing.format) {
    case Format::S8:
    case Format::U8:
      return builder.resize(value, type, true);
    case Format::F16:
      return builder.make<arith::TruncFOp>(type, value);
    case Format::BF16:
      return builder.resize(
          builder.fold<arith::ShRUIOp>(builder.toBits(value), builder.i32(16)),
          type, false);
    case Format::TF32: {
      // A tensor core would only cut the last 13 bits off.
      const Value rounded =
          builder.bitAnd(builder.apply(Operator::Add, builder.toBits(value),
                                       builder.i32(1 << 12)),
                         builder.i32(-(1 << 13)));
      return builder.select(
          builder.make<arith::CmpFOp>(arith::CmpFPredicate::UNO, value, value),
          value, builder.fromBits(rounded, type));
    }
    case Format::Plain32:
      return value.getType() == type
                 ? value
                 : builder.make<arith::SIToFPOp>(type, value).getResult();
    case Format::Plain64:
    case Format::F64:
      return value;
    }
    llvm_unreachable("covered switch");
  }

  Kernel &kernel;
  Builder &builder, &host;
  NestOp nest;
  const SumOfProducts &product;
  const PackedOperand &operand;
  const unsigned side;
  const Type type;
  /// The elements of a piece, which lie along the steps or along the rows.
  const int lanes, pieceSteps, pieceRows;
  /// Of the reduction loops, from the innermost.
  SmallVector<Value> counters, counts;
  DenseMap<Value, std::pair<Value, Value>> spans;
};

} // namespace

void pack(Kernel &kernel, NestOp nest, const SumOfProducts &product,
          const PackedOperand &operand) {
  Packer(kernel, nest, product, operand).run();
}

} // namespace tornado
