#include "NormalForm.h"

#include "tornado/Transforms/Utils/Cleanup.h"
#include "tornado/Transforms/Utils/Loops.h"

using namespace mlir;

namespace tornado {

/// Whether a count seems to be a multiple of a size. The launch makes sure.
static bool seemsMultiple(const Polynomial &count, const Polynomial &size) {
  if (size.terms.size() != 1)
    return false;
  const auto &[symbols, factor] = *size.terms.begin();
  return factor > 0 && llvm::all_of(count.terms, [&](const auto &term) {
           return std::ranges::includes(term.first, symbols) &&
                  term.second % factor == 0;
         });
}

/// The quotients and remainders of a loop's counter by the first fixed size.
static SmallVector<Operation *> findDivisions(scf::ForOp loop, Domain &domain) {
  const Domain::Limits limits = domain.limitsOf(countOf(loop));
  SmallVector<Operation *> divisions;
  std::optional<LinearForm> size;
  if (limits.forms.size() != 1 || !isInvariant(countOf(loop), domain.scope))
    return divisions;
  loop.walk([&](Operation *op) {
    if (!isa<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp, arith::RemUIOp>(
            op) ||
        !isInvariant(op->getOperand(1), domain.scope))
      return;
    const auto dividend = domain.linearizer.linearize(op->getOperand(0));
    if (!dividend || dividend->form != domain.counter(loop.getInductionVar()))
      return;
    const std::optional<LinearForm> own = domain.formOf(op->getOperand(1));
    if (own &&
        (size ? own == size : seemsMultiple(limits.forms[0].base, own->base)) &&
        domain.formOf(op->getOperand(0))) {
      size = own;
      divisions.push_back(op);
    }
  });
  return divisions;
}

static bool isQuotient(Operation *op) {
  return isa<arith::DivSIOp, arith::DivUIOp>(op);
}

static bool split(scf::ForOp loop, VariantOp variant) {
  Domain domain(variant, Linearizer::Mode::Optimistic);
  const SmallVector<Operation *> divisions = findDivisions(loop, domain);
  if (llvm::none_of(divisions, isQuotient) ||
      llvm::all_of(divisions, isQuotient))
    return false;
  domain.commit(variant);
  Builder host(variant), builder(loop);
  const Value given = host.widen(divisions[0]->getOperand(1)),
              size = host.max(given, host.i64(1)),
              rows = host.udiv(countOf(loop), size);
  const Value isWhole = host.equal(host.mul(rows, given), countOf(loop));
  assume(variant, host.bitAnd(host.equal(given, size), isWhole),
         "the loop at " + describeLocation(loop.getLoc()) +
             " covers whole rows");

  loop->removeAttr(originAttrName);
  const DictionaryAttr attributes = loop->getAttrDictionary();
  const Value zero = host.i64(0), one = host.i64(1);
  auto emitRow = [&](Value row) {
    builder
        .forRange(zero, size, one,
                  [&](Value column) {
                    for (Operation *division : divisions) {
                      Value part = isQuotient(division) ? row : column;
                      if (const Type type = division->getResult(0).getType();
                          type != part.getType())
                        part = builder.make<arith::TruncIOp>(
                            type, part, arith::IntegerOverflowFlags::nsw);
                      division->getResult(0).replaceAllUsesWith(part);
                      division->erase();
                    }
                    inlineBody(builder, loop,
                               builder.add(builder.mul(row, size), column));
                  })
        ->setAttrs(attributes);
  };
  builder.forRange(zero, rows, one, emitRow)->setAttrs(attributes);
  return true;
}

bool splitByDivisor(VariantOp variant) {
  SmallVector<scf::ForOp> loops;
  variant.walk([&](scf::ForOp loop) {
    if (loop->hasAttr(independentAttrName) && !holds<ScanOp>(loop))
      loops.push_back(loop);
  });
  const bool isSplit = llvm::any_of(
      loops, [&](scf::ForOp loop) { return split(loop, variant); });
  if (isSplit)
    tidy(variant);
  return isSplit;
}

} // namespace tornado
