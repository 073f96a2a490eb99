// The pieces from which tornado-schedule-kernels builds a kernel.

#ifndef TORNADO_LIB_TRANSFORMS_KERNEL_H
#define TORNADO_LIB_TRANSFORMS_KERNEL_H

#include "Evaluate.h"
#include "tornado/Transforms/KernelPlan.h"

namespace tornado {

/// A kernel under construction.
struct Kernel {
  /// Declares the function, and maps the host's values to its parameters.
  Kernel(const KernelPlan &plan, const VariantPlan &variant,
         llvm::StringRef name, mlir::ModuleOp module);

  mlir::Value parameter(abi::Parameter kind, unsigned dimension = 0);
  /// A table's TableStart or TableBytes.
  mlir::Value parameter(abi::Parameter kind, mlir::Value root);
  mlir::Value grid(GridQuery query, unsigned axis);
  /// The work-item's number in a group with one axis, as an i32.
  mlir::Value item();
  /// Work-group memory, which is declared at the kernel's start.
  mlir::Value allocateLocal(std::uint64_t size, llvm::StringRef name);

  /// The nest that the variant is built from.
  NestOp source() const { return variant.isTuned ? plan.tunedNest : plan.nest; }
  /// A mapping for the source's body, given each dimension's index in the
  /// launch.
  mlir::IRMapping bind(mlir::ValueRange indices);
  /// Sets the indices of `dimensions`, the fastest first, from a flat one.
  void decode(mlir::Value flat, llvm::ArrayRef<unsigned> dimensions,
              llvm::MutableArrayRef<mlir::Value> indices);
  mlir::Value countOf(llvm::ArrayRef<unsigned> dimensions);
  mlir::Value evaluate(mlir::Value value, mlir::IRMapping &in) {
    return tornado::evaluate(builder, value, in, source());
  }

  const KernelPlan &plan;
  const VariantPlan &variant;
  mlir::func::FuncOp function;
  Builder builder;
  /// From the host's values and the nest's operations to the kernel's.
  mlir::IRMapping mapping;
};

/// Each of these rewrites the kernel's own copy of the nest.
void makeUpdatesAtomic(Kernel &kernel);
/// Marks the sums of inner loops that a CPU's compiler may vectorise.
void loosenInnerSums(Kernel &kernel);
void lowerRows(Kernel &kernel, NestOp nest);
void lowerLogging(Kernel &kernel, NestOp nest);

/// Runs the body of the kernel's copy of the nest for the work-item's share of
/// the iterations.
void emitIterations(Kernel &kernel, NestOp nest);

void emitScanSums(Kernel &kernel, NestOp nest);
void emitScan(Kernel &kernel, NestOp nest);

/// Each of these runs the source nest's body by one strategy.
void emitContraction(Kernel &kernel);
void emitWindow(Kernel &kernel);
void emitTransposition(Kernel &kernel);
void emitTeams(Kernel &kernel);
void emitBlocks(Kernel &kernel);

/// Lets a CPU's compiler keep a vector of running sums, if this is a step of
/// one.
void allowReassociation(mlir::Value step);

/// Replaces an update by atomic operations.
void makeAtomic(Kernel &kernel, const Update &update);
/// What an update with a native atomic applies to its element. `copy` maps its
/// operations to those in the kernel.
mlir::Value operandOf(Builder &builder, const Update &update,
                      const mlir::IRMapping &copy);

/// Sends the updates of the plan's tables to work-group memory while `body`
/// runs, and then adds what was collected to the arrays.
void collectInTables(Kernel &kernel, llvm::function_ref<void()> body);

/// For each level from `first` up to `last`, calls `step` with what `sent` hold
/// in the work-item whose number differs in that bit, and whether that is the
/// lower number. The whole group must take part.
void butterfly(Kernel &kernel, mlir::Value first, mlir::Value last,
               llvm::ArrayRef<Variable> sent,
               llvm::function_ref<void(mlir::ValueRange, mlir::Value)> step);

/// Accesses of adjacent elements, in vectors of at most `vectorBytes`.
llvm::SmallVector<mlir::Value> loadRun(Builder &builder, mlir::Type type,
                                       mlir::Value buffer, mlir::Value offset,
                                       unsigned count);
void storeRun(Builder &builder, mlir::ValueRange elements, mlir::Value buffer,
              mlir::Value offset);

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
