// Joins parallel loops into nests. A loop whose count changes with an outer
// counter gets its bounding box, and a test.
//
//   for i: { p = f(i); for j <= i: body }
//     ==>   nest (i, j): { p = f(i); if (j <= i) body }

#include "Restructure.h"

#include "tornado/Analysis/Summary.h"
#include "tornado/Transforms/Utils/Cleanup.h"
#include "tornado/Transforms/Utils/Loops.h"

using namespace mlir;

namespace tornado {

/// Of the traps in one of the source's iterations, the first must be reported.
/// Threads could tell which only by its site. And a caller that catches would
/// see what the iteration does after it has thrown.
static bool mayShareIteration(scf::ForOp loop) {
  SmallVector<TrapOp> traps;
  loop.walk([&](TrapOp trap) { traps.push_back(trap); });
  return traps.empty() ||
         (traps.size() == 1 && traps[0].getEnding() < Ending::Thrown &&
          constantOf(traps[0].getStatus()).has_value());
}

/// Adjacent threads then take rising addresses.
static bool runsBackwards(scf::ForOp loop, Domain &domain) {
  const unsigned own = domain.numberOf(loop.getInductionVar());
  int votes = 0;
  for (Operation *access : accessesIn(loop))
    if (const auto form = domain.formOf(offsetOf(access)))
      for (const auto &[monomial, size] : form->stride(own).terms)
        votes += size < 0 ? 1 : -1;
  return votes > 0 && !hasOrderedEffects(loop) &&
         exactLimitsOf(loop, domain).size() == 1;
}

static void reverse(scf::ForOp loop, VariantOp variant, Domain &domain) {
  const auto uses = llvm::map_to_vector(loop.getInductionVar().getUses(),
                                        [](OpOperand &use) { return &use; });
  Builder builder = Builder::atStartOf(loop);
  const Value mirrored = domain.materialize(
      builder, exactLimitsOf(loop, domain)[0] -
                   domain.counter(loop.getInductionVar()) + -1);
  for (OpOperand *use : uses)
    use->set(mirrored);
  loop->removeAttr(originAttrName);
  Domain reversed(variant);
  rebuildOffsets(reversed);
  tidy(variant);
}

static scf::ForOp findJoinable(scf::ForOp outer, VariantOp variant) {
  DependenceAnalysis analysis(variant);
  scf::ForOp inner = findSoleInner(outer, analysis);
  if (!inner || !hasBound(inner, analysis.domain))
    return nullptr;
  if (!inner->hasAttr(independentAttrName)) {
    if (!variant->hasAttr(disjointAttrName) || isTrivial(inner) ||
        !mayShareIteration(inner) || !isParallel(inner, analysis))
      return nullptr;
    // The extents that an inspector finds end at a trap.
    Builder host(variant);
    if (holds<TrapOp>(inner))
      assume(variant, host.less(host.i64(0), host.query(Query::Trapless)),
             "no assertion fails");
  }
  analysis.commit();
  // Each thread would otherwise have all of a plane, and use one row of it.
  for (AllocaOp array : llvm::to_vector(outer.getOps<AllocaOp>()))
    if (array.getSize() > manyPrivateBytes &&
        llvm::all_of(array->getUsers(), [&](Operation *user) {
          return inner->isAncestor(user);
        })) {
      expandArray(array, outer, analysis.domain);
      array.erase();
    }
  return inner;
}

static SmallVector<scf::ForOp> findBand(scf::ForOp outermost, VariantOp variant,
                                        bool onlyAnnotated) {
  SmallVector<scf::ForOp> band;
  for (scf::ForOp loop = outermost; loop;) {
    band.push_back(loop);
    if (onlyAnnotated) {
      loop = dyn_cast<scf::ForOp>(loop.getBody()->front());
      loop = loop && loop->hasAttr(independentAttrName) ? loop : nullptr;
      continue;
    }
    if (Domain domain(variant); runsBackwards(loop, domain))
      reverse(loop, variant, domain);
    if (!isInvariant(countOf(loop), variant))
      widenToBox(loop, variant);
    loop = findJoinable(loop, variant);
  }
  return band;
}

/// For the threads that may share such a loop, and for the remarks.
static void markInnerLoops(scf::ForOp innermost, VariantOp variant) {
  DependenceAnalysis analysis(variant);
  SmallVector<scf::ForOp> independent;
  innermost.getBody()->walk([&](scf::ForOp loop) {
    if (!countOf(loop))
      return;
    const std::optional<Conflict> conflict = analysis.findCarried(loop, loop);
    if (!conflict) {
      analysis.commit();
      return independent.push_back(loop);
    }
    analysis.discard();
    markTallies(loop, analysis);
    auto describe = [&](Operation *access) -> Attribute {
      Builder builder(access);
      return NameLoc::get(
          builder.getStringAttr(
              (isa<LoadOp>(access) ? "read of '" : "write of '") +
              nameOfBuffer(bufferOf(access)) + "'"),
          builder.getLoc());
    };
    loop->setAttr(conflictAttrName,
                  Builder(loop).getArrayAttr(
                      {describe(conflict->first), describe(conflict->second)}));
  });
  for (const scf::ForOp loop : independent)
    mark(loop, independentAttrName);
}

static void join(ArrayRef<scf::ForOp> band) {
  Builder builder(band.front());
  auto nest = builder.make<NestOp>(llvm::map_to_vector(band, countOf));
  nest->setAttr(originAttrName,
                builder.getDenseI32ArrayAttr(
                    llvm::map_to_vector(band, [](scf::ForOp loop) {
                      auto origin =
                          loop->getAttrOfType<IntegerAttr>(originAttrName);
                      return static_cast<int>(origin ? origin.getInt() : -1);
                    })));
  Block *body = builder.createBlock(&nest.getRegion());
  for (scf::ForOp loop : band) {
    if (loop != band.front())
      builder.setInsertionPoint(loop);
    inlineBody(builder, loop,
               body->addArgument(builder.getI64Type(), loop.getLoc()));
  }
}

bool formNests(VariantOp variant, bool onlyAnnotated) {
  SmallVector<SmallVector<scf::ForOp>> bands;
  for (scf::ForOp outermost : llvm::to_vector(variant.getOps<scf::ForOp>())) {
    if (!onlyAnnotated) {
      DependenceAnalysis analysis(variant);
      if (!isParallel(outermost, analysis))
        return false;
      analysis.commit();
    }
    bands.push_back(findBand(outermost, variant, onlyAnnotated));
    if (!onlyAnnotated && variant->hasAttr(disjointAttrName))
      markInnerLoops(bands.back().back(), variant);
  }
  llvm::for_each(bands, join);
  return !bands.empty();
}

} // namespace tornado
