// The refusals that the AST shows best: assignments to a loop's counter or its
// bound.

#include "Frontend.h"

#include "clang/AST/ExprCXX.h"
#include "clang/AST/StmtCXX.h"
#include "clang/AST/StmtOpenMP.h"

using namespace clang;

namespace tornado::frontend {
namespace {

/// Visits a statement and what it holds, except for the bodies of lambdas.
void forEachPart(const Stmt *statement,
                 llvm::function_ref<void(const Stmt &)> visit) {
  if (!statement ||
      isa<LambdaExpr, BlockExpr, UnaryExprOrTypeTraitExpr>(statement))
    return;
  visit(*statement);
  for (const Stmt *child : statement->children())
    forEachPart(child, visit);
}

/// What a statement assigns, increments or decrements.
const Expr *targetOf(const Stmt &statement) {
  if (const auto *binary = dyn_cast<BinaryOperator>(&statement);
      binary && binary->isAssignmentOp())
    return binary->getLHS()->IgnoreParenImpCasts();
  if (const auto *unary = dyn_cast<UnaryOperator>(&statement);
      unary && unary->isIncrementDecrementOp())
    return unary->getSubExpr()->IgnoreParenImpCasts();
  const auto *call = dyn_cast<CXXOperatorCallExpr>(&statement);
  if (call && (call->isAssignmentOp() || call->getOperator() == OO_PlusPlus ||
               call->getOperator() == OO_MinusMinus))
    return call->getArg(0)->IgnoreParenImpCasts();
  return nullptr;
}

const ValueDecl *variableOf(const Stmt *expression) {
  if (const auto *member = dyn_cast_or_null<MemberExpr>(expression))
    return member->getMemberDecl();
  const auto *reference = dyn_cast_or_null<DeclRefExpr>(expression);
  return reference ? reference->getDecl() : nullptr;
}

class LoopChecker {
public:
  explicit LoopChecker(const Stmt &loop) : loop(loop) {}

  void checkAssignments(const ForStmt &counted) {
    forEachPart(counted.getBody(), [&](const Stmt &part) {
      const Expr *target = targetOf(part);
      const ValueDecl *variable = variableOf(target);
      if (!variable)
        return;
      auto isTarget = [&](const Stmt *other) {
        return variableOf(other) == variable &&
               Expr::isSameComparisonOperand(target, cast<Expr>(other));
      };
      bool isTested = false, isStepped = !counted.getInc();
      forEachPart(counted.getCond(),
                  [&](const Stmt &other) { isTested |= isTarget(&other); });
      forEachPart(counted.getInc(), [&](const Stmt &other) {
        isStepped |= isTarget(targetOf(other));
      });
      if (isTested)
        add(part,
            std::string("the body of a parallel loop cannot change its ") +
                (isStepped ? "counter '" : "bound '") +
                variable->getNameAsString() + "'",
            "work on a copy; the number of iterations must be known when the "
            "loop starts");
    });
  }

  std::vector<Fault> faults;

private:
  void add(const Stmt &place, std::string problem, std::string advice) {
    faults.push_back({place.getBeginLoc(), std::move(problem),
                      loop.getBeginLoc(), std::move(advice)});
  }

  const Stmt &loop;
};

} // namespace

bool excludesThreads(const Stmt &loop) {
  bool found = false;
  forEachPart(&loop, [&](const Stmt &part) {
    found |= isa<OMPAtomicDirective, OMPCriticalDirective>(part);
  });
  return found;
}

std::vector<Fault> checkLoop(const Stmt &statement) {
  const Stmt *loop = &statement;
  while (const auto *hinted = dyn_cast<AttributedStmt>(loop))
    loop = hinted->getSubStmt();
  LoopChecker checker(*loop);
  if (const auto *counted = dyn_cast<ForStmt>(loop)) {
    checker.checkAssignments(*counted);
  } else if (!isa<CXXForRangeStmt>(loop)) {
    return {{loop->getBeginLoc(),
             "[[tornado::parallel]] applies only to a 'for' loop",
             {},
             "write this as a 'for' with a counter and a bound, or remove the "
             "attribute"}};
  }
  return std::move(checker.faults);
}

} // namespace tornado::frontend
