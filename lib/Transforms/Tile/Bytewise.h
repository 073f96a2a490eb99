// Unpacks the bytes of a run four at a time. Shifts and masks that are the same
// for all steps are done on whole words.
//
//   b[k] >> s & 15, for 4 adjacent k   ==>   word >> s & 0x0f0f0f0f

#ifndef TORNADO_LIB_TRANSFORMS_TILE_BYTEWISE_H
#define TORNADO_LIB_TRANSFORMS_TILE_BYTEWISE_H

#include "tornado/Dialect/Builder.h"

#include "mlir/IR/IRMapping.h"

namespace tornado {

class Bytewise {
public:
  static constexpr std::int64_t eachByte = 0x01010101;

  /// `lanes` has a mapping for each step, with the values that they share.
  Bytewise(Builder &builder, llvm::MutableArrayRef<mlir::IRMapping> lanes)
      : builder(builder), lanes(lanes) {}

  /// Loads a byte for each step, from a place that is aligned to `piece` bytes.
  void load(LoadOp source, mlir::Value buffer, mlir::Value offset,
            unsigned piece);
  /// Gives the steps an operation's result, if words can compute that.
  /// `isShared` tells whether all steps have the same value.
  void follow(mlir::Operation &op,
              llvm::function_ref<bool(mlir::Value)> isShared);
  /// The low bytes of a value of `loop`, for four steps to a word.
  llvm::SmallVector<mlir::Value> wordsOf(mlir::Value value,
                                         mlir::scf::ForOp loop);

private:
  /// The low byte of a value, in each step.
  struct Bytes {
    llvm::SmallVector<mlir::Value, 4> words;
    /// Those of the value that may be set.
    std::uint64_t bits;

    bool isWhole() const { return bits <= 0xff; }
  };

  llvm::SmallVector<mlir::Value, 4>
  loadOffWords(mlir::Value buffer, mlir::Value offset, unsigned count);
  std::optional<Bytes> combine(mlir::Operation &op, Bytes left,
                               const Bytes &right);
  std::optional<Bytes> withShared(mlir::Operation &op, Bytes left,
                                  mlir::Value right);
  void define(mlir::Value value, const Bytes &bytes);

  Builder &builder;
  llvm::MutableArrayRef<mlir::IRMapping> lanes;
  llvm::DenseMap<mlir::Value, Bytes> known;
};

} // namespace tornado

#endif // TORNADO_LIB_TRANSFORMS_TILE_BYTEWISE_H
