// What an OpenMP region does outside its offloaded loops, in all that it calls.

#ifndef TORNADO_LIB_EXTRACT_REGIONBODY_H
#define TORNADO_LIB_EXTRACT_REGIONBODY_H

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Instructions.h"

namespace tornado::extract {

class RegionBody {
public:
  explicit RegionBody(llvm::Function &region);

  /// It shares out an offloaded loop, or has one at all.
  bool sharesLoop = false, hasLoop = false;
  /// It has work that the host's threads share, or a loop that was refused.
  bool hasHostWork = false;
  /// Empty, or why it needs real threads.
  std::string obstacle;
  /// Empty, or why its members cannot take turns on one thread.
  std::string obstacleToTurns;
  /// It would show if the team had only one member.
  bool countsMembers = false;
  /// It might: each member adds to a result, or prints.
  bool leavesTraces = false;
  llvm::SetVector<llvm::Function *> functions;

private:
  void visit(llvm::Function &function);
  void visitCall(llvm::CallBase &call);
  void followNumber();
  void followUse(llvm::Use &use);

  llvm::DenseSet<const llvm::BasicBlock *> blocks, loopTests;
  /// The values that depend on the thread's number.
  llvm::SetVector<llvm::Value *> numbers;
  bool hasSerialPart = false, dealsIterations = false;
};

} // namespace tornado::extract

#endif // TORNADO_LIB_EXTRACT_REGIONBODY_H
