#include "Selector.h"

#include "tornado/Dialect/Elements.h"

using namespace mlir;

namespace tornado {

/// For the trees of reductions. The least that OpenCL devices have is 32 KiB.
static constexpr unsigned treeBudget = 16 << 10;
/// Memory limits the number of threads that have large arrays, and those should
/// still spread over all multiprocessors.
static constexpr int heavyGroupSize = 32;
/// The cost of a schedule that is legal but not worthwhile, and that of a GPU's
/// general variant.
static constexpr std::int64_t notWorthwhile = std::int64_t{1} << 52,
                              lastResort = notWorthwhile / 2;

static bool hasAtomics(const AccessAnalysis &analysis) {
  return llvm::any_of(analysis.accesses,
                      [](const Access &access) { return access.isAtomic; });
}

static SmallVector<const Access *>
findHistograms(const AccessAnalysis &analysis) {
  SmallVector<const Access *> found;
  for (const Access &access : analysis.accesses) {
    auto matches = [&](const Access &other) {
      return other.buffer != access.buffer ||
             (other.update && other.update->operand &&
              other.update->kind == access.update->kind &&
              other.type == access.type);
    };
    if (access.isAtomic && access.root() && hasNativeAtomic(*access.update) &&
        llvm::all_of(analysis.accesses, matches) &&
        llvm::none_of(found, [&](const Access *known) {
          return known->buffer == access.buffer;
        }))
      found.push_back(&access);
  }
  return found;
}

Selector::Selector(NestOp nest, NestOp boxed, Pair order, Effort effort,
                   bool forCpu)
    : nest(nest), boxed(boxed), order(std::move(order)), effort(effort),
      forCpu(forCpu), host(Builder::hostOf(nest)), analysis(nest),
      boxedAnalysis(boxed), results(nest->getParentOfType<func::FuncOp>()),
      model(analysis, host), boxedModel(boxedAnalysis, host),
      groupSize(forCpu ? 1
                       : std::clamp<int>(
                             llvm::bit_floor(treeBudget /
                                             std::max(8 * results.slots, 1U)),
                             1,
                             hasArraysInTemporary(nest) ? heavyGroupSize
                                                        : gpuGroupSize)),
      isFree(effort != Effort::General && !hasOrderedEffects(nest) &&
             !hasAtomics(analysis) && (forCpu || groupSize == gpuGroupSize)) {
  if (effort != Effort::General && !holds<ScanOp>(nest))
    histograms = findHistograms(analysis);
  if (!isFree)
    return;
  loops = findReductionLoops(boxedAnalysis);
  if (loops && !isInvariant(countOf(loops->outer()), boxed))
    loops.reset();
  if (loops) {
    sliding = findSlidingLoads(boxedAnalysis, *loops, this->order);
    shared = findSharedOperands(boxedAnalysis, *loops, this->order);
  }
  cooperation =
      findCooperation(analysis, findSharedLoops(nest), this->order[0]);
}

Offer &Selector::offer(StringRef name, const Twine &description,
                       NestOp source) {
  Offer &made = offers.emplace_back(
      Offer{name, description.str(), source,
            Plan{.axes = order, .groupSize = groupSize}, truth(), truth(), 0});
  if (!forCpu)
    made.localBytes = 8 * results.slots * groupSize;
  return made;
}

void Selector::mark(Offer &offer, Operation *op, StringRef name,
                    Attribute value) {
  offer.marks.emplace_back(op, host.getNamedAttr(name, value));
}

void Selector::requireShort(Offer &offer, scf::ForOp loop) {
  if (const Formula count(host, countOf(loop));
      isInvariant(countOf(loop), offer.source))
    offer.isLegal = offer.isLegal & (count >= 1) & (count <= maxShortCount);
}

bool Selector::emit(Builder &builder) {
  offerTeamTiles();
  offerPacked();
  offerHalo();
  if (forCpu) {
    offerCpuSplit();
    offerCpuTiles();
  } else {
    offerProductTiles();
    offerSplit();
    offerDeepTeams();
    offerCooperation();
    offerRecurrences();
    offerStaged();
    offerTransposed();
  }
  offerVectors();
  offerPlain();
  // A driver may take a little of the local memory for itself.
  std::erase_if(offers, [](const Offer &one) {
    return one.localBytes > mostDeclaredBytes - 1024 && one.plan.packs[0] < 0;
  });
  if (offers.empty())
    return false;

  const OpBuilder::InsertionGuard guard(builder);
  Block *stage = builder.createBlock(&builder.make<StageOp>().getRegion());
  const bool isDisjoint = nest->getParentOp()->hasAttr(disjointAttrName);
  Formula least = notWorthwhile, leastRival = notWorthwhile;
  for (Offer &one : llvm::reverse(offers)) {
    if (one.needsDisjoint && !isDisjoint)
      one.isLegal = one.isLegal & (query(Query::Disjoint) >= 1);
    if (one.localBytes && !forCpu)
      one.isLegal = one.isLegal & (query(Query::LocalMemory) >= one.localBytes);
    if (one.plan.getOwner() == Owner::Groups && !forCpu)
      one.isLegal = one.isLegal & (query(Query::MaxGroupSize) >= groupSize);
    // Guesses at inner counts multiply, and must not make this one look worse.
    if (!forCpu)
      one.cost = effort == Effort::General
                     ? lastResort
                     : min(Formula(host, one.cost.get(host)), lastResort / 16);
    if (one.competes) {
      one.isWorthwhile = one.isWorthwhile & (one.cost <= leastRival);
      leastRival =
          (one.isLegal & one.isWorthwhile).choose(one.cost, leastRival);
    }
    const Formula cost = min(Formula(host, one.cost.get(host)), least);
    least = (one.isLegal & one.isWorthwhile).choose(cost, least);

    builder.setInsertionPointToStart(stage);
    auto schedule = builder.make<ScheduleOp>(
        one.name, one.description, one.isLegal.get(host),
        one.isWorthwhile.choose(cost, notWorthwhile).get(host), one.factors,
        toAttribute(builder.getContext(), one.plan), one.takesGrid);
    if (one.needsDisjoint || isDisjoint)
      tornado::mark(schedule, disjointAttrName);
    builder.createBlock(&schedule.getRegion());
    IRMapping mapping;
    builder.clone(*one.source, mapping);
    for (const auto &[op, attribute] : one.marks)
      mapping.lookup(op)->setAttr(attribute.getName(), attribute.getValue());
  }
  return true;
}

} // namespace tornado
