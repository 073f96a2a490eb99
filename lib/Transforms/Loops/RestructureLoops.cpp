// Rewrites the loops of the normal variant until the parallel ones lie outside
// and sums are values, and then makes nests of them. If an outer loop holds
// several phases, a further variant splits it, so that each phase can have all
// its parallel loops as threads.

#include "Restructure.h"
#include "tornado/Analysis/Summary.h"
#include "tornado/Transforms/Passes.h"
#include "tornado/Transforms/Utils/Cleanup.h"
#include "tornado/Transforms/Utils/Forwarding.h"
#include "tornado/Transforms/Utils/Loops.h"

using namespace mlir;

namespace tornado {
#define GEN_PASS_DEF_RESTRUCTURELOOPS
#include "tornado/Transforms/Passes.h.inc"

namespace {

using Rewrite = std::function<bool(scf::ForOp, DependenceAnalysis &)>;

/// Each round goes through all operations, so a large body gets fewer.
constexpr unsigned maxRounds = 64, operationsInAllRounds = 40000;
/// Each nest is a launch, and has its own kernels.
constexpr std::size_t maxNests = 12;

/// Applies the first rewrite that applies anywhere, from the inside out.
bool applyOne(VariantOp variant, ArrayRef<Rewrite> rewrites) {
  DependenceAnalysis analysis(variant);
  SmallVector<scf::ForOp> loops;
  variant.walk([&](scf::ForOp loop) { loops.push_back(loop); });
  for (const Rewrite &rewrite : rewrites)
    for (const scf::ForOp loop : loops) {
      if (rewrite(loop, analysis))
        return true;
      analysis.discard();
    }
  return false;
}

bool applyAll(VariantOp variant, ArrayRef<Rewrite> rewrites) {
  const unsigned rounds =
      std::min(maxRounds, operationsInAllRounds / countOperations(variant));
  unsigned round = 0;
  for (; round < rounds; ++round) {
    if (!reuseLoads(variant) && !forwardStores(variant) &&
        !applyOne(variant, rewrites))
      break;
    tidy(variant);
  }
  return round > 0;
}

bool tightenLoop(scf::ForOp loop, DependenceAnalysis &) {
  auto variant = loop->getParentOfType<VariantOp>();
  if (!holds<scf::IfOp, arith::SelectOp>(loop))
    return false;
  if (Domain domain(variant); !tighten(loop, domain))
    return false;
  Domain shifted(variant);
  rebuildOffsets(shifted);
  return true;
}

/// Splitting a loop gains only if the loops around can then be split too.
bool isAllParallel(scf::ForOp loop, DependenceAnalysis &analysis) {
  for (Operation *op = loop; !isa<VariantOp>(op); op = op->getParentOp())
    if (auto outer = dyn_cast<scf::ForOp>(op);
        outer ? !isParallel(outer, analysis) : !isa<scf::IfOp>(op))
      return false;
  return true;
}

bool splitPhases(scf::ForOp loop, DependenceAnalysis &analysis) {
  if (!isAllParallel(loop, analysis))
    return false;
  const auto parallel =
      selectLoops(loopsIn(*loop.getBody()), [&](scf::ForOp inner) {
        return !isTrivial(inner) && hasBound(inner, analysis.domain) &&
               isParallel(inner, analysis);
      });
  return !parallel.empty() &&
         findSoleInner(loop, analysis) != parallel.back() &&
         distribute(loop, parallel, analysis, /*mayAddTemporaries=*/true);
}

/// Several reductions down each column, such as a mean and then a variance, can
/// be spread over the device only one at a time.
bool splitPasses(scf::ForOp loop, DependenceAnalysis &analysis) {
  Domain &domain = analysis.domain;
  auto isPass = [&](scf::ForOp inner) {
    return inner.getNumResults() && !isTrivial(inner) && !hasEffect(inner) &&
           isInvariant(countOf(inner), domain.scope) &&
           llvm::any_of(accessesIn(inner), [&](Operation *load) {
             const std::optional<LinearForm> form =
                 domain.formOf(offsetOf(load));
             return form &&
                    llvm::all_of(std::array{loop, inner}, [&](scf::ForOp one) {
                      return form->strides.contains(
                          domain.numberOf(one.getInductionVar()));
                    });
           });
  };
  return countOf(loop) &&
         llvm::count_if(loopsIn(*loop.getBody()), isPass) > 1 &&
         isAllParallel(loop, analysis) &&
         distribute(loop, {}, analysis, /*mayAddTemporaries=*/true);
}

bool unswitching(scf::ForOp loop, DependenceAnalysis &) {
  return unswitch(loop);
}

/// A branch would keep the loop from being fused, and is then often not needed.
Rewrite promoting(bool mayAddBranch) {
  return [=](scf::ForOp loop, DependenceAnalysis &analysis) {
    return promoteElements(loop, analysis, mayAddBranch);
  };
}

Rewrite interchanging(bool mayAddTemporaries) {
  return [=](scf::ForOp loop, DependenceAnalysis &analysis) {
    return interchange(loop, analysis, mayAddTemporaries);
  };
}

std::size_t deepestOf(VariantOp variant) {
  std::size_t deepest = 0;
  for (NestOp nest : variant.getOps<NestOp>())
    deepest = std::max(deepest, nest.getCounts().size());
  return deepest;
}

bool finish(VariantOp variant) {
  if (llvm::range_size(variant.getOps<scf::ForOp>()) > maxNests ||
      !formNests(variant, /*onlyAnnotated=*/false))
    return false;
  llvm::for_each(variant.getOps<NestOp>(), unrollShortLoops);
  return true;
}

/// Such threads read their arrays side by side. Split into phases, each would
/// read its own row of a temporary.
bool hasHeavyThreads(VariantOp normal) {
  NestOp source = nestOf(normal->getParentOfType<func::FuncOp>());
  return llvm::any_of(normal.getOps<NestOp>(), [&](NestOp nest) {
    return nest.getCounts().size() > source.getCounts().size() &&
           privateBytesOf(nest) > manyPrivateBytes;
  });
}

void restructure(VariantOp normal) {
  if (normal.getName() == "in_place") {
    applyAll(normal, {tightenLoop, unswitching, interchanging(false), fuse});
    if (!finish(normal))
      normal.erase();
    return;
  }
  VariantOp split;
  if (normal->hasAttr(disjointAttrName)) {
    applyAll(normal,
             {tightenLoop, unswitching, recomputeLast, promoting(false),
              interchanging(false), fuse, splitAtElement, promoting(true)});
    Builder builder(normal);
    builder.setInsertionPointAfter(normal);
    split = cast<VariantOp>(builder.clone(*normal));
    split.setName("distributed");
  }
  bool hasPasses = false;
  auto splittingPasses = [&](scf::ForOp loop, DependenceAnalysis &analysis) {
    return splitPasses(loop, analysis) && (hasPasses = true);
  };
  const bool isNormal = finish(normal);
  const bool isSplit =
      split && !(isNormal && hasHeavyThreads(normal)) &&
      applyAll(split,
               {tightenLoop, unswitching, promoting(true), interchanging(true),
                separateInnerSum, splitPhases, splittingPasses}) &&
      finish(split);
  if (split && (!isSplit || (isNormal && !hasPasses &&
                             deepestOf(split) <= deepestOf(normal)))) {
    split.erase();
    if (isNormal)
      separateSums(normal);
  }
  if (isNormal)
    peelBorders(normal);
  else
    normal.erase();
}

struct RestructureLoops : impl::RestructureLoopsBase<RestructureLoops> {
  void runOnOperation() override {
    for (VariantOp variant :
         llvm::to_vector(getOperation().getOps<VariantOp>()))
      if (variant.getName() == "general")
        formNests(variant, /*onlyAnnotated=*/true);
      else
        restructure(variant);
  }
};

} // namespace
} // namespace tornado
