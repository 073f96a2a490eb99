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

  /// `keep` has abi::Keep bits.
  void release(unsigned keep = 0);
  /// Releases, if data is held, where control may have left any code at all.
  void recover();
  void wait();
  void synchronize(bool stores);
  void prepare(llvm::Value *callee, unsigned keep);
  void free(llvm::Value *block);
  void useStream(llvm::Value *stream);
  /// Each gives whether the runtime has done it.
  llvm::Value *copy(llvm::Value *to, llvm::Value *from, llvm::Value *size);
  llvm::Value *fill(llvm::Value *to, llvm::Value *size, llvm::Value *element);
  /// Tells the runtime that a call of MPI starts, or has returned.
  void message(llvm::CallBase &call, bool hasReturned);
  /// Tells it that a signal's action has been set.
  void noteHandler(llvm::Value *number);
  /// Tells it that memory is about to be freed. The module must use it.
  void noteFree(llvm::Value *block, llvm::Value *size);
  /// Likewise of a private block that has been allocated or, with a size of
  /// zero, is about to be freed.
  void notePrivate(llvm::Value *block, llvm::Value *size);
  void forget(llvm::Value *object, std::uint64_t size);
  /// All that has been allocated since the stack stood there.
  void forgetStack(llvm::Value *top);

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
  llvm::Constant *site();
  llvm::Value *offer(llvm::Value *size,
                     llvm::function_ref<llvm::Value *()> hook);
  llvm::Value *call(std::size_t hook, llvm::Type *result,
                    llvm::ArrayRef<llvm::Value *> given);
  llvm::Value *touch(llvm::Value *begin, llvm::Value *end, abi::Touch how,
                     llvm::Value *width = nullptr,
                     llvm::Value *stride = nullptr);
};

} // namespace tornado::residency

#endif // TORNADO_LIB_RESIDENCY_HOOKS_H
