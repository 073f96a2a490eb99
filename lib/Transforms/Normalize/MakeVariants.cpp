// Adds two variants after a nest, each with a copy of it as plain loops. The
// general one keeps the source's order, and runs when nothing else can. The
// other is brought to a form that does not show how the source was spelled.
//
//   nest (n) { body }
//     ==>   nest (n) { body }
//           variant "normal" { assume ...; for i < n: body' }
//           variant "general" { for i < n: body }

#include "NormalForm.h"
#include "Stages.h"
#include "tornado/Analysis/Dependences.h"
#include "tornado/Analysis/Summary.h"
#include "tornado/Transforms/Passes.h"
#include "tornado/Transforms/Utils/Cleanup.h"

#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace tornado {
#define GEN_PASS_DEF_MAKEVARIANTS
#include "tornado/Transforms/Passes.h.inc"

namespace {

constexpr StringLiteral disjointText = "its arrays do not overlap";

/// Its loops over the nest's dimensions, from the outermost.
struct Copy {
  VariantOp variant;
  SmallVector<scf::ForOp> dimensions;
};

void markUpdates(const AccessAnalysis &source, const IRMapping &mapping) {
  DenseMap<Value, unsigned> effects;
  for (const Access &access : source.accesses) {
    if (!access.update)
      continue;
    const std::int64_t kind =
        access.update->kind
            ? static_cast<std::int64_t>(*access.update->kind)
            : -1 -
                  std::int64_t{
                      effects.try_emplace(access.update->effect, effects.size())
                          .first->second};
    SmallVector<Operation *> parts(access.update->stores.begin(),
                                   access.update->stores.end());
    parts.push_back(access.op);
    for (Operation *part : parts) {
      Operation *copy = mapping.lookup(part);
      copy->setAttr(updateAttrName, Builder(copy).getI64IntegerAttr(kind));
      if (access.isAtomic)
        mark(copy, atomicAttrName);
    }
  }
}

template <typename Op>
void markSites(ArrayRef<Op> sites, const Copy &copy, const IRMapping &mapping) {
  for (auto [number, site] : llvm::enumerate(sites)) {
    Builder builder(mapping.lookup(Op(site).getOperation()));
    builder.make<SiteOp>(number, flatIteration(builder, copy.dimensions));
  }
}

Copy copyAsLoops(const Summary &source, StringRef name) {
  NestOp nest = source.nest;
  Builder builder(nest), host(nest);
  builder.setInsertionPointAfter(nest);
  Copy copy{builder.make<VariantOp>(name)};
  builder.createBlock(&copy.variant.getRegion());
  IRMapping mapping;
  for (const BlockArgument counter : nest.getBody()->getArguments()) {
    auto loop = builder.make<scf::ForOp>(
        host.i64(0), nest.getCounts()[counter.getArgNumber()], host.i64(1));
    loop->setLoc(counter.getLoc());
    mark(loop, parallelAttrName);
    mapping.map(counter, loop.getInductionVar());
    copy.dimensions.push_back(loop);
    builder.setInsertionPointToStart(loop.getBody());
  }
  for (Operation &op : *nest.getBody())
    builder.clone(op, mapping);
  for (auto [number, counter] :
       llvm::enumerate(source.analysis.linearizer.counters))
    mapping.lookup(counter.value)
        .getParentBlock()
        ->getParentOp()
        ->setAttr(originAttrName, builder.getI32IntegerAttr(number));
  markUpdates(source.analysis, mapping);
  markSites<TrapOp>(source.traps, copy, mapping);
  markSites<PrintOp>(source.prints, copy, mapping);
  if (hasRaces(nest)) {
    Stages stages(source, copy.variant, copy.dimensions);
    checkWindows(stages, mapping);
    computeRunningValues(stages);
    computeRanks(stages);
  }
  return copy;
}

void assumeQuery(VariantOp variant, Query query, StringRef text) {
  Builder host(variant);
  const Value answer = host.query(query);
  assume(variant, host.less(host.i64(0), answer), text);
}

void assumeDisjoint(VariantOp variant) {
  mark(variant, disjointAttrName);
  assumeQuery(variant, Query::Disjoint, disjointText);
}

/// Whether even the general variant is right only for disjoint arrays.
bool needsDisjoint(const AccessAnalysis &source) {
  // The launch check cannot tell where an appended element lands.
  const bool scans = holds<ScanOp>(source.scope);
  return source.scope->getParentOp()->hasAttr(fusedAttrName) ||
         hasRaces(source.scope) ||
         llvm::any_of(
             cast<NestOp>(source.scope).getOps<ScanOp>(),
             [](ScanOp scan) { return scan->hasAttr(disjointAttrName); }) ||
         llvm::any_of(source.accesses, [&](const Access &access) {
           return access.op->hasAttr(privateAttrName) ||
                  (scans && access.mode != abi::Mode::Read && !access.linear);
         });
}

/// Whether all the iterations of some dimension update one element.
bool sumsOverDimension(const AccessAnalysis &source) {
  const unsigned dimensions = cast<NestOp>(source.scope).getCounts().size();
  return llvm::any_of(source.accesses, [&](const Access &access) {
    return access.update && access.linear &&
           llvm::any_of(llvm::seq(dimensions), [&](unsigned dimension) {
             return access.linear->form.stride(dimension) == 0;
           });
  });
}

/// The launch cannot keep the updates of rows apart, but the dependence test
/// can if it has their slots and offsets. Returns whether there are any.
bool releaseRowUpdates(VariantOp variant) {
  Domain domain(variant);
  SmallVector<Operation *> updates;
  DenseSet<Array> unknown;
  for (Operation *access : accessesIn(variant)) {
    LoadOp slot = slotOf(bufferOf(access));
    auto kind = access->getAttrOfType<IntegerAttr>(updateAttrName);
    if (!kind || !slot)
      continue;
    updates.push_back(access);
    if (kind.getInt() < 0 || !slot.getBuffer().getDefiningOp<RootOp>() ||
        !domain.formOf(slot.getOffset()) || !domain.formOf(offsetOf(access)))
      unknown.insert(arrayOf(bufferOf(access)));
  }
  bool hasAny = false;
  for (Operation *access : updates)
    if (!unknown.contains(arrayOf(bufferOf(access))))
      hasAny |= access->removeAttr(atomicAttrName) != nullptr;
  return hasAny;
}

/// The launch's own test knows only boxes, so a triangle or a table of rows
/// would have each access checked. The variant's assumptions so far cover
/// wrapping.
void proveApart(const Copy &copy, const AccessAnalysis &source) {
  SetVector<Array> arrays;
  for (const Access &access : source.accesses)
    if (const Array array = arrayOf(access.buffer);
        array.first && !source.isExact(access) && source.writes(access.buffer))
      arrays.insert(array);
  if (arrays.empty())
    return;
  DependenceAnalysis analysis(copy.variant);
  Builder host(copy.variant);
  for (const Array &array : arrays) {
    const auto accesses = llvm::filter_to_vector(
        accessesIn(copy.variant),
        [&](Operation *access) { return arrayOf(bufferOf(access)) == array; });
    if (llvm::any_of(copy.dimensions, [&](scf::ForOp loop) {
          return analysis.findConflict(accesses, accesses, {loop, loop})
              .has_value();
        })) {
      analysis.discard();
      continue;
    }
    Value holds = analysis.takeCondition();
    for (AssumeOp assumption : VariantOp(copy.variant).getOps<AssumeOp>())
      if (assumption.getText() != disjointText)
        holds = host.bitAnd(assumption.getCondition(), holds);
    host.make<ApartOp>(array.first, holds, array.second);
  }
}

/// The attribute lets iterations update one element, and promises that they
/// share nothing else. The launch can tell if they do not even that.
void markIndependent(const Copy &copy, bool launchCanTell) {
  const auto updates =
      llvm::filter_to_vector(accessesIn(copy.variant), [](Operation *access) {
        return access->hasAttr(updateAttrName) &&
               !access->hasAttr(atomicAttrName);
      });
  DependenceAnalysis analysis(copy.variant);
  auto isProved = [&](scf::ForOp loop) {
    return updates.empty() ||
           (copy.variant->hasAttr(disjointAttrName) &&
            !analysis.findConflict(updates, updates,
                                   {copy.dimensions[0], loop}));
  };
  auto independent = selectLoops(copy.dimensions, isProved);
  if (independent.size() < copy.dimensions.size() && launchCanTell) {
    analysis.discard();
    assumeQuery(copy.variant, Query::Exclusive,
                "no two iterations update one element");
    independent.assign(copy.dimensions);
  }
  analysis.commit();
  for (const scf::ForOp loop : independent)
    mark(loop, independentAttrName);
}

LogicalResult addGeneral(const Summary &source) {
  const Copy copy = copyAsLoops(source, "general");
  if (needsDisjoint(source.analysis))
    assumeDisjoint(copy.variant);
  for (const scf::ForOp loop : copy.dimensions)
    mark(loop, independentAttrName);
  return expandScratchRows(copy.variant);
}

/// A pointer that is only read, and one that is written in the same pattern.
struct InPlace {
  RootOp from, to;
};

/// A line that passes through a work array is often put back where it came
/// from.
std::optional<InPlace> findInPlace(const AccessAnalysis &source) {
  constexpr std::uint64_t leastBytes = 1024;
  const auto nest = cast<NestOp>(source.scope);
  if (!hasArraysInTemporary(nest) && privateBytesOf(nest) < leastBytes)
    return std::nullopt;
  auto isPointer = [](const Access &access) {
    return access.linear && access.root() && !access.root().getSize() &&
           !access.linear->form.strides.empty();
  };
  for (const Access &read : source.accesses)
    for (const Access &write : source.accesses)
      if (write.mode == abi::Mode::Write && isPointer(read) &&
          isPointer(write) && !source.writes(read.buffer) &&
          read.linear->form.base == write.linear->form.base &&
          llvm::equal(llvm::make_second_range(read.linear->form.strides),
                      llvm::make_second_range(write.linear->form.strides)))
        return InPlace{read.root(), write.root()};
  return std::nullopt;
}

void assumeInPlace(VariantOp variant, InPlace arrays) {
  variant.setName("in_place");
  mark(variant, disjointAttrName);
  replaceAllUsesInRegionWith(arrays.from, arrays.to, variant.getRegion());
  Builder host(variant);
  const Value zero = host.i64(0);
  // The device has both in one buffer only if the bytes overlap.
  const Value overlap = host.equal(host.query(Query::Disjoint), zero);
  const Value onlyThose =
      host.less(zero, host.query(Query::InPlace, 0, arrays.from));
  assume(
      variant,
      host.bitAnd(host.equal(arrays.from.getAddress(), arrays.to.getAddress()),
                  host.bitAnd(overlap, onlyThose)),
      "'" + arrays.from.getName() + "' is '" + arrays.to.getName() +
          "', and its other arrays do not overlap");
}

/// What needs only the attribute assumes nothing of aliasing, so `add(a, a, b)`
/// keeps its vectors.
LogicalResult addNormal(const Summary &source,
                        std::optional<InPlace> inPlace = std::nullopt) {
  const Copy copy = copyAsLoops(source, "normal");
  const bool sums = sumsOverDimension(source.analysis);
  if (inPlace)
    assumeInPlace(copy.variant, *inPlace);
  else if (sums || needsDisjoint(source.analysis) ||
           holds<scf::ForOp, RowOp>(source.nest))
    assumeDisjoint(copy.variant);
  if (failed(expandScratchRows(copy.variant)))
    return failure();
  restoreRaggedLoop(copy.variant);
  assumeCountsGiven(copy.variant);
  rebuildArithmetic(copy.variant);
  const bool updatesRows = releaseRowUpdates(copy.variant);
  if (!inPlace && !source.nest->getParentOp()->hasAttr(trustedAttrName) &&
      llvm::none_of(source.analysis.accesses, [](const Access &access) {
        return access.op->hasAttr(privateAttrName);
      }))
    proveApart(copy, source.analysis);
  markIndependent(copy, !sums && !updatesRows);
  if (holds<scf::ForOp>(source.nest) && splitByDivisor(copy.variant))
    rebuildArithmetic(copy.variant);
  absorbTests(copy.variant);
  narrowLocalArrays(copy.variant);
  return success();
}

struct MakeVariants : impl::MakeVariantsBase<MakeVariants> {
  void runOnOperation() override {
    const NestOp nest = nestOf(getOperation());
    if (!nest)
      return;
    const Summary source(nest);
    if (isSteeredByFloats(source.analysis))
      mark(getOperation(), steeredAttrName);
    if (llvm::any_of(source.analysis.accesses, [&](const Access &access) {
          return source.analysis.isInspected(access);
        }))
      mark(getOperation(), inspectedAttrName);
    const bool keepsOrder = !source.prints.empty() || hasRaces(nest) ||
                            hasGrowingMemory(nest) || runsOnce(nest) ||
                            getOperation()->hasAttr(searchAttrName);
    // Each goes straight after the nest.
    if (failed(addGeneral(source)))
      return signalPassFailure();
    if (keepsOrder || !hasEffect(nest))
      return;
    const std::optional<InPlace> inPlace = needsDisjoint(source.analysis)
                                               ? std::nullopt
                                               : findInPlace(source.analysis);
    // Tidying one variant merges host values that the summary holds.
    if ((inPlace && failed(addNormal(source, inPlace))) ||
        failed(addNormal(inPlace ? Summary(nest) : source)))
      signalPassFailure();
  }
};

} // namespace
} // namespace tornado
