// A CPU keeps a block of sums in its vector registers, for as many steps as
// keep the columns in its first-level cache.

#include "Packed.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace tornado {

/// A block takes 12 of AVX2's 16 registers. With AVX-512 it is twice as wide.
static constexpr int blockRows = 6, blockBytes = 64;
static constexpr int cachedBytes = 16 << 10;
/// So many products of bytes stay below 2^24.
static constexpr int exactSteps = 256;

Type factorTypeOnCpu(const SumOfProducts &product) {
  return product.type().isInteger() && product.findFormats()
             ? Float32Type::get(product.type().getContext())
             : product.type();
}

void multiplyOnCpu(Tile &tile, ArrayRef<PackedOperand> operands,
                   ValueRange panels, Value begin, Value end, Value sums,
                   const SumOfProducts &product) {
  Builder &builder = tile.builder;
  const Type type = factorTypeOnCpu(product), sumType = product.type();
  const int width = static_cast<int>(byteWidth(type)),
            lanes = blockBytes / width, pitch = tile.kernel.plan.layout.tile[0],
            depth = std::min(cachedBytes / (pitch * width), exactSteps);
  const Operator add = type.isInteger() ? Operator::Add : Operator::AddFloat,
                 multiply =
                     type.isInteger() ? Operator::Mul : Operator::MulFloat;
  const auto vector = VectorType::get(lanes, type);
  auto spread = [&](Value value) -> Value {
    return builder.make<vector::FromElementsOp>(
        vector, SmallVector<Value>(lanes, value));
  };
  auto read = [&](unsigned side, Type what, Value place, Value step,
                  int ahead) {
    const Value offset = builder.add(
        panels[side], operands[side].offsetOf(builder, place, step));
    return builder.load(what, operands[side].buffer,
                        builder.add(offset, ahead * width));
  };
  auto addToSums = [&](Value parts, Value offset) {
    for (const std::int64_t lane : llvm::seq(lanes)) {
      const Value own = builder.add(offset, lane * width);
      Value part = builder.make<vector::ExtractOp>(parts, lane);
      if (type != sumType)
        part = builder.make<arith::FPToSIOp>(sumType, part);
      builder.store(builder.apply(sumType.isInteger() ? Operator::Add : add,
                                  builder.load(sumType, sums, own), part),
                    sums, own);
    }
  };
  auto runBlock = [&](Value first, Value row, Value column, int across) {
    const SmallVector<Value> zeros(
        std::int64_t{blockRows} * across,
        spread(builder.constant(identityOf(add, type))));
    auto steps = builder.make<scf::ForOp>(
        first, builder.min(builder.add(first, depth), end), builder.i32(1),
        zeros);
    {
      const OpBuilder::InsertionGuard guard(builder);
      builder.setInsertionPointToStart(steps.getBody());
      const Value step = steps.getInductionVar();
      const auto columns = llvm::map_to_vector(llvm::seq(across), [&](int own) {
        return read(0, vector, column, step, own * lanes);
      });
      SmallVector<Value> next;
      for (const int own : llvm::seq(blockRows)) {
        const Value factor = spread(read(1, type, row, step, own));
        for (const Value other : columns)
          next.push_back(builder.apply(add, steps.getRegionIterArg(next.size()),
                                       builder.apply(multiply, factor, other)));
      }
      builder.make<scf::YieldOp>(next);
    }
    const Value corner = builder.mul(
        builder.widen(builder.add(builder.mul(row, pitch), column)), width);
    for (const int own : llvm::seq(blockRows * across))
      addToSums(
          steps.getResult(own),
          builder.add(corner,
                      (own / across * pitch + own % across * lanes) * width));
  };
  auto runBlocks = [&](int across) {
    const Value zero = builder.i32(0);
    builder.forRange(begin, end, builder.i32(depth), [&](Value first) {
      builder.forRange(
          zero, tile.extent[1], builder.i32(blockRows), [&](Value row) {
            builder.forRange(
                zero, tile.extent[0], builder.i32(lanes * across),
                [&](Value column) { runBlock(first, row, column, across); });
          });
    });
  };
  Builder &host = tile.kernel.host;
  builder.ifThen(
      host.less(host.query(Query::VectorBytes), host.i64(blockBytes)),
      [&] { runBlocks(1); }, [&] { runBlocks(2); });
}

} // namespace tornado
