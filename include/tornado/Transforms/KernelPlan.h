// What the kernels of a nest are, and how they are called. The schedule builds
// them from this, and the stub describes them to the runtime from it.

#ifndef TORNADO_TRANSFORMS_KERNELPLAN_H
#define TORNADO_TRANSFORMS_KERNELPLAN_H

#include "tornado/Analysis/Accesses.h"

namespace tornado {

struct VariantPlan {
  std::string kernel;
  /// Empty without reductions.
  std::string finishKernel;
  bool forCpu = false;
  bool shared = false;
  abi::Schedule schedule = abi::Schedule::Grid;
  unsigned lanes = 1;
  unsigned maxGroupSize = 1;
  unsigned rows = 1;
};

struct KernelParameter {
  abi::Parameter kind;
  /// The host's value, for a root or a scalar.
  mlir::Value value = {};
  /// For the first iteration and the count of a dimension.
  unsigned dimension = 0;
};

class KernelPlan {
public:
  explicit KernelPlan(NestOp nest);

  /// The slot of an accumulator's first component among the results.
  unsigned slotOf(mlir::Value accumulator) const;

  /// The abi::Need bits that a device must have.
  unsigned needs() const;
  /// The size of one iteration's local arrays.
  std::uint64_t privateBytes() const;

  NestOp nest;
  AccessAnalysis analysis;
  /// The dimensions from the fastest-varying one to the slowest.
  llvm::SmallVector<unsigned> order;
  llvm::SmallVector<KernelParameter> parameters;
  /// The most specialised come first.
  llvm::SmallVector<VariantPlan> variants;
  /// The accesses that a variant with several lanes makes as vectors.
  llvm::DenseSet<mlir::Operation *> vectorized;
  /// Why there is no such variant.
  llvm::StringRef scalarBecause;
  llvm::SmallVector<AccumulatorOp> accumulators;
  unsigned resultSlots = 0;
  llvm::SmallVector<TrapOp> traps;
  llvm::SmallVector<PrintOp> prints;

private:
  void orderDimensions(bool keepOrder);
  void collectParameters();
  unsigned chooseLanes();
  unsigned chooseRows() const;
};

/// The type in which a kernel takes a scalar: narrow ones travel as an i32.
mlir::Type parameterType(mlir::Type scalar);

/// The module that tornado-schedule-kernels made for one kind of device.
mlir::ModuleOp kernelsOf(mlir::func::FuncOp function, bool forCpu);

std::string kernelModuleName(mlir::func::FuncOp function, bool forCpu);

} // namespace tornado

#endif // TORNADO_TRANSFORMS_KERNELPLAN_H
