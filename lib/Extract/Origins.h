// What a pointer that has been through a local variable's memory can point
// into. It follows pointers and plain copies, in any order, and not arithmetic.

#ifndef TORNADO_LIB_EXTRACT_ORIGINS_H
#define TORNADO_LIB_EXTRACT_ORIGINS_H

#include "Steps.h"

#include "llvm/ADT/SparseBitVector.h"

namespace tornado::extract {

class Origins {
public:
  struct Set {
    llvm::SmallVector<llvm::AllocaInst *, 2> locals;
    llvm::SmallVector<llvm::Value *, 2> roots;
    /// It was loaded from the host's memory: as a pointer, or as a mere word.
    bool isFromData = false, isFromWord = false;
  };

  explicit Origins(const Loops &loops);

  Set of(llvm::Value *pointer) const;

private:
  /// Numbers of objects.
  using Bits = llvm::SparseBitVector<>;
  enum : std::uint8_t { Data, Word };

  Bits bitsOf(llvm::Value *value);
  Bits read(llvm::Value *address, llvm::Type *type);
  bool write(llvm::Value *address, const Bits &stored);
  bool follow(llvm::Instruction &instruction);
  bool isLocal(unsigned number) const;

  const Loops &loops;
  llvm::SmallVector<llvm::Value *> objects{nullptr, nullptr};
  llvm::DenseMap<llvm::Value *, Bits> values;
  /// By local object. Data's are those of all the host's memory.
  llvm::DenseMap<unsigned, Bits> contents;
};

} // namespace tornado::extract

#endif // TORNADO_LIB_EXTRACT_ORIGINS_H
