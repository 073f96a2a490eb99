// The refusals that the AST shows best: jumps out of the loop, and assignments
// to its counter or its bound.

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

  void checkJumps(const Stmt *body) {
    forEachPart(body, [&](const Stmt &part) {
      if (const auto *label = dyn_cast<LabelStmt>(&part))
        labels.insert(label->getDecl());
    });
    checkJumps(body, /*breakLeaves=*/true);
  }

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

  StringRef jumpOut(const Stmt &statement, bool breakLeaves) const {
    if (isa<BreakStmt>(statement) && breakLeaves)
      return "break";
    if (isa<ReturnStmt, CoreturnStmt>(statement))
      return "return";
    const auto *jump = dyn_cast<GotoStmt>(&statement);
    return isa<IndirectGotoStmt>(statement) ||
                   (jump && !labels.contains(jump->getLabel()))
               ? "goto"
               : "";
  }

  void checkJumps(const Stmt *statement, bool breakLeaves) {
    if (!statement || isa<LambdaExpr, BlockExpr>(statement))
      return;
    if (const StringRef keyword = jumpOut(*statement, breakLeaves);
        !keyword.empty())
      add(*statement, ("'" + keyword + "' cannot leave a parallel loop").str(),
          "use 'continue' and record the outcome in a variable, or remove "
          "[[tornado::parallel]]");
    for (const Stmt *child : statement->children())
      checkJumps(
          child,
          breakLeaves &&
              !isa<ForStmt, CXXForRangeStmt, WhileStmt, DoStmt, SwitchStmt>(
                  statement));
  }

  const Stmt &loop;
  llvm::SmallPtrSet<const LabelDecl *, 4> labels;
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
    checker.checkJumps(counted->getBody());
    checker.checkAssignments(*counted);
  } else if (const auto *ranged = dyn_cast<CXXForRangeStmt>(loop)) {
    checker.checkJumps(ranged->getBody());
  } else {
    return {{loop->getBeginLoc(),
             "[[tornado::parallel]] applies only to a 'for' loop",
             {},
             "write this as a 'for' with a counter and a bound, or remove the "
             "attribute"}};
  }
  return std::move(checker.faults);
}

} // namespace tornado::frontend
