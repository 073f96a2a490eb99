// What an instruction of host code means for data that a device holds.

#ifndef TORNADO_LIB_RESIDENCY_EFFECTS_H
#define TORNADO_LIB_RESIDENCY_EFFECTS_H

#include "tornado/AbiCalls.h"

#include "llvm/IR/Instructions.h"

namespace tornado::residency {

enum class Effect : std::uint8_t {
  /// It touches no memory of the user's beyond its `touchesOf`.
  Known,
  /// Likewise, and it reads a clock.
  Clock,
  /// Likewise, and it may tell another thread that data is free to use, or
  /// learn that it has changed.
  Signal,
  /// A call of free().
  Free,
  /// A call of MPI. The runtime knows which buffers it touches.
  Message,
  /// A call of a function whose body is here to be copied.
  Visible,
  /// A call of a function that may be instrumented, and may launch.
  Open,
  /// A call of code that is not visible. It may touch anything.
  Unknown,
  /// It may touch even the arrays of a DataRegion, or let another thread do so.
  Final,
};

struct Touch {
  llvm::Value *pointer;
  /// An integer.
  llvm::Value *size;
  abi::Touch how;
  /// Unless null, an integer by which to multiply the size.
  llvm::Value *count = nullptr;
};

/// Takes every call of a function with a reliable body as `Visible`.
Effect effectOf(const llvm::Instruction &instruction);

llvm::SmallVector<Touch, 2> touchesOf(llvm::Instruction &instruction);

/// Null for a call through a pointer.
llvm::Function *calleeOf(const llvm::Instruction &instruction);

/// Whether it destroys all that is on a GPU, private blocks too.
bool resetsGpu(const llvm::Instruction &instruction);

/// Whether a call that keeps data held may take the C library's locks.
bool mayAllocate(const llvm::CallBase &call);

/// The arguments whose product is the size of the block that a call allocates.
/// Empty for anything else.
llvm::ArrayRef<llvm::Use> sizeFactorsOf(const llvm::Instruction &instruction);

/// Whether it is a call of free or of operator delete.
bool frees(const llvm::Instruction &instruction);

/// Passing the turn to another member of a team counts too.
bool isLaunch(const llvm::Instruction &instruction);

} // namespace tornado::residency

#endif // TORNADO_LIB_RESIDENCY_EFFECTS_H
