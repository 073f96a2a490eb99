// The access analysis: what a nest does to host memory. Extents, dependence
// errors, atomics, and the choice of grid axes and vectors all read it.

#ifndef TORNADO_ANALYSIS_ACCESSES_H
#define TORNADO_ANALYSIS_ACCESSES_H

#include "tornado/Abi.h"
#include "tornado/Analysis/LinearForm.h"
#include "tornado/Analysis/Races.h"

namespace tornado {

/// A load whose value only decides what is stored back to the same element.
struct Update {
  LoadOp load;
  llvm::SmallVector<StoreOp, 1> stores;
  /// The operations in the load's block that make up the rest, in order.
  llvm::SmallVector<mlir::Operation *> steps;
  /// Set when it applies one operator, so that iterations commute.
  std::optional<Operator> kind;
  /// Set when they commute for another reason: to the invariant value that is
  /// all they assign, or to the load if all apply the same function.
  mlir::Value effect;
  /// Set when the update is just `element = element kind operand`.
  mlir::Value operand;
  bool subtracts = false;
  /// Doing it all at once reorders it with an access through another pointer.
  bool crossesOthers = false;
};

/// Whether it is just an operator that every device can apply atomically.
bool hasNativeAtomic(const Update &update);

struct Access {
  /// A load, a store, an update's load, or an atomic of the source's.
  mlir::Operation *op;
  mlir::Value buffer;
  mlir::Value offset;
  mlir::Type type;
  abi::Mode mode;
  /// In a variant, a row has a stride of unknown size for each counter that it
  /// changes with.
  std::optional<LinearValue> linear;
  /// Conditions that hold whenever it runs.
  llvm::SmallVector<Literal> guards;
  /// The numbers of the counters around it.
  llvm::SmallVector<unsigned> counters;
  std::optional<Update> update;
  /// No launch-time check can show that its iterations keep apart.
  bool isAtomic = false;
  /// See the abi::AccessFlag of the same name.
  bool isWindowed = false, isSpeculative = false;
  /// The number of an exact store to its element that always comes before it.
  std::optional<unsigned> follows;

  /// Null for a row or a temporary.
  RootOp root() const { return buffer.getDefiningOp<RootOp>(); }
  llvm::StringRef name() const {
    return root() ? root().getName() : nameOf(buffer.getLoc());
  }
  unsigned width() const { return byteWidth(type); }
  bool hasUnitStride(unsigned counter) const {
    return linear && linear->form.stride(counter) == width();
  }
};

class AccessAnalysis {
public:
  /// `scope` is a nest, or an annotated loop before nests are formed. In a
  /// variant, only the updates that are marked as atomic count as updates.
  explicit AccessAnalysis(mlir::Operation *scope);

  /// Whether the runtime can find the access's extent without an inspector.
  bool isExact(const Access &access) const;

  /// Whether an inspector must find it.
  bool isInspected(const Access &access) const {
    return !isExact(access) && !access.isWindowed;
  }

  /// The store to which alone a load's value leads, in the same step of the
  /// same loops. Null if there is none.
  const Access *findSoleUse(const Access &load) const;

  /// Whether all iterations that reach one element store the same value.
  bool followsFromElement(StoreOp store) const;

  /// Whether a value may change from one iteration to the next of a counter.
  bool variesWith(mlir::Value value, unsigned counter) const;

  /// Whether anything is stored in a buffer's array, within `part` if given.
  bool writes(mlir::Value buffer, mlir::Operation *part = nullptr) const;

  mlir::Operation *scope;
  Linearizer linearizer;
  /// In program order.
  llvm::SmallVector<Access, 0> accesses;

private:
  void noteRaces(Access &access, const Races &races) const;
  bool dependsOnOutcome(const Access &update);
  std::optional<unsigned> findEarlierStore(const Access &access) const;
};

/// The conditions of the branches around an operation, and of the traps before.
llvm::SmallVector<Literal> guardsOf(mlir::Operation *op,
                                    mlir::Operation *scope);

/// An offset as a value, or null, plus a constant, by which the fields of one
/// element differ.
std::pair<mlir::Value, std::int64_t> splitConstant(mlir::Value offset);

/// Whether a result of the nest depends on the order of its iterations.
bool hasOrderedEffects(mlir::Operation *nest);

/// Finds only updates that commute with those of other iterations.
std::optional<Update> matchUpdate(LoadOp load, Linearizer &linearizer,
                                  mlir::Operation *scope);

/// Whether a float decides an address or a condition around an access that is
/// inspected, so that host and device must round it alike.
bool isSteeredByFloats(const AccessAnalysis &analysis);

} // namespace tornado

#endif // TORNADO_ANALYSIS_ACCESSES_H
