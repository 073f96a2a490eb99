// What the kernels of a nest are, and how they are called. The schedule builds
// them from this, and the stub describes them to the runtime from it.

#ifndef TORNADO_TRANSFORMS_KERNELPLAN_H
#define TORNADO_TRANSFORMS_KERNELPLAN_H

#include "tornado/Analysis/Reuse.h"
#include "tornado/Analysis/Teamwork.h"

namespace tornado {

/// How a kernel's iterations are shared out.
enum class Strategy : std::uint8_t {
  /// One iteration at a time, or a few adjacent ones.
  Plain,
  Contraction,
  Window,
  Transposition,
  Teams,
  /// On a CPU: the loops of a sweep go outside those over a tile.
  Blocks,
  Scan,
};

struct VariantPlan {
  std::string kernel;
  std::string description;
  /// Empty without scans, and without reductions.
  std::string firstKernel, finishKernel;
  bool forCpu = false;
  bool shared = false;
  Strategy strategy = Strategy::Plain;
  abi::Schedule schedule = abi::Schedule::Grid;
  unsigned maxGroupSize = 1;
  TileAxes axes = {};
  /// The iterations of a work-item along x and y, or those of a tile.
  unsigned lanes = 1, rows = 1;
  /// For a tile: how many steps of the sweep it holds data for.
  unsigned depth = 0;
  unsigned skew = 0;
  unsigned localBytes = 0;
  /// It is built from the tuned nest.
  bool isTuned = false;
  bool needsDisjoint = false;
  bool keepsTables = false;
  /// The accesses that it makes as vectors.
  llvm::DenseSet<mlir::Operation *> vectorized = {};
  /// The condition covers their alignment.
  bool checksAlignment = false;
  /// Builds, in the stub, what must hold for it to be used. May be empty.
  std::function<mlir::Value(Builder &)> condition = {};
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
  KernelPlan(const KernelPlan &) = delete;

  /// The slot of an accumulator's first component among the results.
  unsigned slotOf(mlir::Value accumulator) const;

  /// The abi::Need bits that a device must have.
  unsigned needs() const;
  /// The size of one iteration's local arrays.
  std::uint64_t privateBytes() const;

  NestOp nest;
  AccessAnalysis analysis;
  /// The nest for disjoint roots. It is the general one if there is no other.
  NestOp tunedNest;
  AccessAnalysis tuned;
  /// The dimensions from the fastest-varying one to the slowest.
  llvm::SmallVector<unsigned> order;
  llvm::SmallVector<KernelParameter> parameters;
  /// The most specialised come first.
  llvm::SmallVector<VariantPlan, 0> variants;
  /// The accesses that the runtime checks for alignment, for vector variants.
  llvm::DenseSet<mlir::Operation *> vectorized;
  /// Why there is no such variant.
  llvm::StringRef scalarBecause;
  llvm::SmallVector<AccumulatorOp> accumulators;
  unsigned resultSlots = 0;
  llvm::SmallVector<TrapOp> traps;
  llvm::SmallVector<PrintOp> prints;
  llvm::SmallVector<ScanOp> scans;

  /// What the strategies found in the tuned nest.
  std::optional<Sweep> sweep;
  std::optional<Contraction> contraction;
  std::optional<Window> window;
  std::optional<Transposition> transposition;
  std::optional<Teamwork> teamwork;
  /// The roots that only take atomic updates of one kind, so that a work-group
  /// can collect them in its own memory; and the bytes that each may span.
  llvm::SmallVector<const Access *> tables;
  unsigned tableBytes = 0;

private:
  void orderDimensions(bool keepOrder);
  void collectParameters();
  void findTables();
};

/// Fills in the plan's variants, and what they rest on.
void chooseVariants(KernelPlan &plan);

/// Whether a CPU gains from calling the function on a vector.
bool hasVectorForm(LibmOp libm);

/// The work-group of every strategy that uses local memory.
inline constexpr unsigned gpuGroupSize = 256;
/// The widest access.
inline constexpr unsigned vectorBytes = 16;

/// The type in which a kernel takes a scalar: narrow ones travel as an i32.
mlir::Type parameterType(mlir::Type scalar);

/// The module that tornado-schedule-kernels made for one kind of device.
mlir::ModuleOp kernelsOf(mlir::func::FuncOp function, bool forCpu);

std::string kernelModuleName(mlir::func::FuncOp function, bool forCpu);

} // namespace tornado

#endif // TORNADO_TRANSFORMS_KERNELPLAN_H
