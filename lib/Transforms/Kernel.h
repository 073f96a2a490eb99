// The pieces from which tornado-schedule-kernels builds a kernel.

#ifndef TORNADO_LIB_TRANSFORMS_KERNEL_H
#define TORNADO_LIB_TRANSFORMS_KERNEL_H

#include "tornado/Transforms/KernelPlan.h"

#include "mlir/IR/IRMapping.h"

namespace tornado {

/// A kernel under construction.
struct Kernel {
  /// Declares the function, and maps the host's values to its parameters.
  Kernel(const KernelPlan &plan, const VariantPlan &variant,
         llvm::StringRef name, mlir::ModuleOp module);

  mlir::Value parameter(abi::Parameter kind, unsigned dimension = 0);
  mlir::Value grid(GridQuery query, unsigned axis);

  const KernelPlan &plan;
  const VariantPlan &variant;
  mlir::func::FuncOp function;
  Builder builder;
  /// From the host's values and the nest's operations to the kernel's.
  mlir::IRMapping mapping;
};

/// Each of these rewrites the kernel's own copy of the nest.
void makeUpdatesAtomic(Kernel &kernel);
void lowerRows(Kernel &kernel, NestOp nest);
void lowerLogging(Kernel &kernel, NestOp nest);

/// Runs the body of the kernel's copy of the nest for the work-item's share of
/// the iterations.
void emitIterations(Kernel &kernel, NestOp nest);

/// Runs `lanes` consecutive iterations of a dimension at once, from `counters`.
void emitLanes(Kernel &kernel, NestOp nest, mlir::ValueRange counters,
               unsigned dimension, unsigned lanes);

/// A work-item's running state of every accumulator.
class Partials {
public:
  explicit Partials(Kernel &kernel);

  /// Folds each `tornado.contribute` in the kernel into the state.
  void lowerContributions();
  /// Folds in the results of the work-item's share of the work-groups.
  void gatherGroups();
  /// Combines the work-group's states in order, and stores them as the
  /// `record`th set of slots.
  void publish(mlir::Value record);

private:
  void combine(Builder &at, AccumulatorOp accumulator, mlir::ValueRange later);
  void combineAll(llvm::function_ref<mlir::Value(unsigned, mlir::Type)> later);
  void reduceGroup(mlir::Value item);
  mlir::Value slotOffset(mlir::Value record, unsigned slot);

  Kernel &kernel;
  Builder &builder;
  llvm::SmallVector<Variable> state;
  llvm::SmallVector<mlir::Value> shared;
};

/// The position of a work-item in its group, or of a group in the grid.
mlir::Value flatten(Kernel &kernel, GridQuery position, GridQuery extent);

} // namespace tornado

#endif // TORNADO_LIB_TRANSFORMS_KERNEL_H
