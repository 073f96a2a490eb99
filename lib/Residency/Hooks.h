// Builds the IR that talks to the runtime. It goes through a thread-local
// abi::Thread and needs no other symbol, so an object that has no annotated
// loop still links without the runtime. The hooks for MPI and for signal
// handlers are weak symbols.

#ifndef TORNADO_LIB_RESIDENCY_HOOKS_H
#define TORNADO_LIB_RESIDENCY_HOOKS_H

#include "Checks.h"

#include "llvm/IR/IRBuilder.h"

namespace tornado::residency {

class HookBuilder : public llvm::IRBuilder<> {
public:
  explicit HookBuilder(llvm::Instruction *before) : IRBuilder(before) {}

  /// Where control goes when a call returns.
  static llvm::Instruction *after(llvm::CallBase &call);

  llvm::Value *holds();
  /// Whether the token is `function`. Clears it.
  llvm::Value *takeToken(llvm::Value *function);
  void setToken(llvm::Value *function);

  void release();
  /// Releases, if data is held, where control may have left any code at all.
  void recover();
  void yield();
  void wait();
  void prepare(llvm::Value *callee, bool mayYield);
  void free(llvm::Value *block);
  /// Tells the runtime that a call of MPI starts, or has returned.
  void message(llvm::CallBase &call, bool hasReturned);
  /// Tells it that a signal's action has been set.
  void noteHandler(llvm::Value *number);
  /// Tells it that memory is about to be freed. The module must use it.
  void noteFree(llvm::Value *block, llvm::Value *size);
  void forget(llvm::Value *object, std::uint64_t size);

  /// Keeps a signal handler's hooks from doing anything during the call.
  static void shield(llvm::CallBase &call);

  /// Adds the variables that it makes to `variables`.
  void check(const Check &check,
             llvm::SmallVectorImpl<llvm::AllocaInst *> &variables);

  /// Continues in a block that runs only under the condition.
  void branchOn(llvm::Value *condition);

  /// Marks the function as instrumented, and gives the address of this very
  /// body, which the linker may not choose. `reach` may be null.
  llvm::Constant *declareEntry(llvm::Constant *reach);

private:
  llvm::Function *weakHook(llvm::StringRef name,
                           llvm::ArrayRef<llvm::Type *> parameters);
  llvm::Value *field(std::size_t offset);
  llvm::Value *call(std::size_t hook, llvm::Type *result,
                    llvm::ArrayRef<llvm::Value *> arguments);
  llvm::Value *touch(llvm::Value *begin, llvm::Value *end, abi::Touch how);
};

} // namespace tornado::residency

#endif // TORNADO_LIB_RESIDENCY_HOOKS_H
