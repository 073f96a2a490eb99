// Finds the heap blocks that loops use and whose addresses never leave the code
// that the compiler sees. No unknown call, atomic or other thread can reach
// such a private block, so it may stay on the device meanwhile.

#ifndef TORNADO_LIB_RESIDENCY_ESCAPES_H
#define TORNADO_LIB_RESIDENCY_ESCAPES_H

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/Instructions.h"

namespace tornado::residency {

/// Looks for blocks that the given functions allocate and keep to themselves
/// and their callees. Returns those that have any. The answers below are marks
/// on the instructions, so copies of the code have them too.
llvm::SetVector<llvm::Function *>
findPrivateBlocks(llvm::ArrayRef<llvm::Function *> functions);

bool allocatesPrivateBlock(const llvm::Instruction &instruction);

/// Whether a call's arguments may lead to a private block.
bool mayReachPrivateBlock(const llvm::Instruction &instruction);

} // namespace tornado::residency

#endif // TORNADO_LIB_RESIDENCY_ESCAPES_H
