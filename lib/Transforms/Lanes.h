// Runs several iterations in one work-item. Each operation is done for every
// lane before the next. That keeps the order within an iteration, so it is
// right even when arrays alias.

#ifndef TORNADO_LIB_TRANSFORMS_LANES_H
#define TORNADO_LIB_TRANSFORMS_LANES_H

#include "Kernel.h"

namespace tornado {

/// Makes one call for all lanes. A CPU's compiler does not find that by itself.
void callOnVectors(Builder &builder, LibmOp libm,
                   llvm::MutableArrayRef<mlir::IRMapping> lanes);

class LaneEmitter {
public:
  /// For `width` by `height` iterations of the kernel's copy of the nest, from
  /// `counters` on. With the variant's own width, it uses its vectors.
  LaneEmitter(Kernel &kernel, NestOp nest, mlir::ValueRange counters,
              unsigned width, unsigned height);

  void run(llvm::iterator_range<mlir::Block::iterator> operations);

  /// Row by row.
  llvm::SmallVector<mlir::IRMapping, 0> lanes;

private:
  struct Loaded {
    mlir::Value buffer;
    LinearForm form;
    mlir::Value value;
  };

  LinearForm formOf(LoadOp load, unsigned lane) const;
  mlir::Value findLoaded(LoadOp load, unsigned lane) const;
  void loadVectors(LoadOp load);
  void loadOnce(LoadOp load);
  void storeVectors(StoreOp store);

  Builder &builder;
  NestOp nest;
  bool forCpu;
  TileAxes axes;
  unsigned width;
  llvm::DenseSet<mlir::Operation *> vectorized;
  llvm::DenseMap<mlir::Operation *, LinearForm> forms;
  /// Since the last store.
  llvm::SmallVector<Loaded, 0> loaded;
};

} // namespace tornado

#endif // TORNADO_LIB_TRANSFORMS_LANES_H
