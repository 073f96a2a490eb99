#include "NormalForm.h"

#include "tornado/Transforms/Utils/Cleanup.h"
#include "tornado/Transforms/Utils/Evaluate.h"
#include "tornado/Transforms/Utils/Loops.h"

using namespace mlir;

namespace tornado {

void restoreRaggedLoop(VariantOp variant) {
  scf::ForOp rounds;
  variant.walk([&](scf::ForOp loop) {
    if (loop->removeAttr(raggedAttrName))
      rounds = loop;
  });
  auto guard = rounds ? dyn_cast<scf::IfOp>(rounds->getParentOp()) : nullptr;
  auto loop = guard ? dyn_cast<scf::ForOp>(guard->getParentOp()) : nullptr;
  auto test =
      loop ? guard.getCondition().getDefiningOp<arith::CmpIOp>() : nullptr;
  if (!test || test.getPredicate() != arith::CmpIPredicate::slt ||
      test.getLhs() != loop.getInductionVar())
    return;
  Domain domain(variant, Linearizer::Mode::Optimistic);
  if (const Domain::Limits limits = domain.limitsOf(test.getRhs());
      limits.forms.empty() || !domain.isBounded(limits.forms[0]))
    return;
  Builder builder(loop);
  IRMapping mapping;
  loop.setUpperBound(evaluate(builder, test.getRhs(), mapping, loop));
  loop->removeAttr(originAttrName);
  guard.getConditionMutable().assign(builder.boolean(true));
  builder.setInsertionPoint(rounds);
  inlineBody(builder, rounds, builder.i64(0));
  tidy(variant);
}

void assumeCountsGiven(VariantOp variant) {
  variant.walk([&](scf::ForOp loop) {
    for (const Value value : backwardSlice(loop.getUpperBound(), variant)) {
      auto choice = value.getDefiningOp<arith::SelectOp>();
      auto test = choice ? choice.getCondition().getDefiningOp<arith::CmpIOp>()
                         : nullptr;
      if (!test || !variant->isAncestor(choice) ||
          !isInvariant(test, variant) ||
          test.getPredicate() != arith::CmpIPredicate::eq ||
          !test.getRhs().getType().isInteger(64) ||
          constantOf(test.getRhs()) != -1)
        continue;
      Builder host(variant);
      assume(variant, host.bitNot(test), "the length of a view is not npos");
      choice.replaceAllUsesWith(choice.getFalseValue());
    }
  });
}

/// The comparisons of counters that decide a branch.
static llvm::SetVector<Operation *> testsIn(VariantOp variant) {
  ValueSet conditions;
  variant.walk(
      [&](scf::IfOp branch) { conditions.insert(branch.getCondition()); });
  llvm::SetVector<Operation *> tests;
  for (std::size_t next = 0; next < conditions.size(); ++next) {
    Operation *op = conditions[next].getDefiningOp();
    if (!op || !variant->isAncestor(op))
      continue;
    if (isa<arith::CmpIOp>(op))
      tests.insert(op);
    else if (isa<arith::AndIOp, arith::OrIOp, arith::XOrIOp, arith::SelectOp>(
                 op))
      conditions.insert_range(op->getOperands());
  }
  return tests;
}

/// Null if the test is fine as it is, or has no such form.
static Value rebuildTest(arith::CmpIOp test, Domain &plain, Domain &domain) {
  using Predicate = arith::CmpIPredicate;
  auto isLinear = [&](Value side) {
    return domain.linearizer.linearize(side).has_value();
  };
  if (!isLinear(test.getLhs()) || !isLinear(test.getRhs()))
    return nullptr;
  Builder builder(test);
  if (test.getPredicate() <= Predicate::ne) {
    if (plain.formOf(test.getLhs()) && plain.formOf(test.getRhs()))
      return nullptr;
    const auto left = domain.formOf(test.getLhs()),
               right = domain.formOf(test.getRhs());
    if (!left || !right)
      return nullptr;
    const Value first = domain.materialize(builder, *left);
    return builder.compare(test.getPredicate(), first,
                           domain.materialize(builder, *right));
  }
  // An unsigned test is a range whose fixed end is not negative.
  const bool isBelow = test.getPredicate() <= Predicate::ule;
  const bool holds = isBelow != isInvariant(test.getLhs(), domain.scope);
  const std::optional<Constraints> forms = domain.constraintsOf(
      {test, holds || test.getPredicate() < Predicate::ult}, test);
  if (!forms || (test.getPredicate() < Predicate::ult &&
                 plain.constraintsOf({test, true}, test)))
    return nullptr;
  Value all = builder.boolean(true);
  for (const LinearForm &form : *forms) {
    const Value value = domain.materialize(builder, form);
    all = builder.bitAnd(builder.compare(Predicate::sge, value, builder.i64(0)),
                         all);
  }
  return holds || test.getPredicate() < Predicate::ult ? all
                                                       : builder.bitNot(all);
}

void rebuildArithmetic(VariantOp variant) {
  Domain plain(variant), domain(variant, Linearizer::Mode::Optimistic);
  // The domains must see the old operations to the end.
  SmallVector<std::pair<scf::ForOp, Value>> counts;
  variant.walk([&](scf::ForOp loop) {
    if (!countOf(loop) || constantOf(countOf(loop)))
      return;
    Builder builder(loop);
    if (const Domain::Limits limits = domain.limitsOf(countOf(loop));
        limits.areExact)
      counts.emplace_back(loop, buildCount(builder, limits.forms, domain));
  });
  IRMapping tests;
  for (Operation *test : testsIn(variant))
    if (const Value value =
            rebuildTest(cast<arith::CmpIOp>(test), plain, domain))
      tests.map(test->getResult(0), value);
  rebuildOffsets(domain);
  domain.commit(variant);
  for (auto [loop, count] : counts)
    loop.setUpperBound(count);
  for (auto [test, value] : tests.getValueMap())
    Value(test).replaceAllUsesWith(value);
  tidy(variant);
}

/// Under another branch, the assertion need not hold for every counter.
static bool assumeAssertion(scf::IfOp branch, VariantOp variant,
                            Domain &domain) {
  if (branch.getThenRegion().getOps<TrapOp>().empty() ||
      !branch.getElseRegion().empty() || branch->getParentOfType<scf::IfOp>() ||
      branch->getParentOfType<scf::WhileOp>())
    return false;
  SmallVector<Literal> literals, fixed;
  addImplied({branch.getCondition(), false}, literals);
  Constraints forms;
  for (const Literal literal : literals) {
    if (isInvariant(literal.condition, variant)) {
      fixed.push_back(literal);
      continue;
    }
    const std::optional<Constraints> own =
        domain.constraintsOf(literal, branch);
    if (!own || !llvm::all_of(*own, [&](const LinearForm &form) {
          return domain.isBounded(form);
        }))
      return false;
    forms.append(*own);
  }
  Builder host(variant);
  Value all = host.boolean(true);
  for (const auto [condition, holds] : fixed)
    all = host.bitAnd(holds ? condition : host.bitNot(condition), all);
  for (const LinearForm &form : forms) {
    const Value least = domain.least(host, form);
    all = host.bitAnd(host.compare(Builder::Predicate::sge, least, host.i64(0)),
                      all);
  }
  assume(variant, all,
         "the assertion at " + describeLocation(branch.getLoc()) + " holds");
  branch.getConditionMutable().assign(host.boolean(false));
  return true;
}

void absorbTests(VariantOp variant) {
  for (bool changed = true; changed;) {
    Domain domain(variant);
    changed = variant
                  .walk<WalkOrder::PreOrder>([&](scf::ForOp loop) {
                    return tighten(loop, domain) ? WalkResult::interrupt()
                                                 : WalkResult::advance();
                  })
                  .wasInterrupted();
    if (changed) {
      Domain shifted(variant);
      rebuildOffsets(shifted);
    } else {
      variant.walk([&](scf::IfOp branch) {
        changed |= assumeAssertion(branch, variant, domain);
      });
    }
    if (changed)
      tidy(variant);
  }
}

} // namespace tornado
