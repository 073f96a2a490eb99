// Sums of products whose operands are packed first. Whatever the user's
// indices, guards and conversions are, a tile then copies whole blocks and
// multiplies them, with no edge in its inner loop.

#ifndef TORNADO_LIB_TRANSFORMS_TILE_PACKED_H
#define TORNADO_LIB_TRANSFORMS_TILE_PACKED_H

#include "Tiling.h"
#include "tornado/Analysis/Products.h"

namespace tornado {

/// One side of a product, in a temporary. Each tile along that side has a
/// *panel* with all of its steps, for each term in turn.
struct PackedOperand {
  PackedOperand(Builder &host, NestOp nest, const SumOfProducts &product,
                const Plan &plan, unsigned side);

  /// Where a row's element for a step lies, from the start of a panel or of a
  /// round. Both are i32 values.
  mlir::Value offsetOf(Builder &builder, mlir::Value row,
                       mlir::Value step) const;

  unsigned side;
  Layout layout;
  Packing packing;
  /// Of one term, and the same in whole rounds.
  mlir::Value steps, paddedSteps;
  mlir::Value tiles, panelBytes, buffer;
};

/// Fills an operand. Masked steps and padding are zeros.
void pack(Kernel &kernel, NestOp nest, const SumOfProducts &product,
          const PackedOperand &operand);

/// A CPU multiplies floats faster than integers, and a short sum of products of
/// bytes is exact in them.
mlir::Type factorTypeOnCpu(const SumOfProducts &product);

/// Adds a range of steps to a tile's sums. `panels` are the tile's offsets in
/// the operands.
void multiplyOnCpu(Tile &tile, llvm::ArrayRef<PackedOperand> operands,
                   mlir::ValueRange panels, mlir::Value begin, mlir::Value end,
                   mlir::Value sums, const SumOfProducts &product);

/// Runs a tile of the collapsed nest.
void multiplyPacked(Tile &tile, const SumOfProducts &product,
                    llvm::ArrayRef<PackedOperand> operands);

} // namespace tornado

#endif // TORNADO_LIB_TRANSFORMS_TILE_PACKED_H
