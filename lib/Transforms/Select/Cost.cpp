#include "Cost.h"

#include "tornado/Transforms/Utils/Loops.h"

using namespace mlir;

namespace tornado {

/// A multiprocessor does 128 operations in a cycle, and gets a tenth as many
/// bytes from memory. A load that waits for the one before takes 100 cycles
/// when a few are in flight.
static constexpr std::int64_t streamedByte = 10, cachedLoad = 6,
                              scatteredLoad = 128, stepLatency = 12800,
                              slowOperation = 16;
/// For a loop of which nothing is known.
static constexpr std::int64_t guessedTrips = 8;

CostModel::CostModel(const AccessAnalysis &analysis, Builder &host)
    : analysis(analysis), host(host) {
  for (const Access &access : analysis.accesses)
    accessOf[access.op] = &access;
}

Formula CostModel::count(unsigned dimension) const {
  return {host, analysis.linearizer.counters[dimension].count};
}

Formula CostModel::iterations() const {
  Formula product(host, host.i64(1));
  for (const Value one : cast<NestOp>(analysis.scope).getCounts())
    product = product * Formula(host, one);
  return product;
}

Formula CostModel::tripsOf(scf::ForOp loop) const {
  const Value own = countOf(loop);
  if (own && isInvariant(own, analysis.scope))
    return {host,
            constantOf(own) ? host.i64(constantOf(own).value_or(0)) : own};
  if (Domain domain(analysis.scope); hasBound(loop, domain))
    return ceilDiv(Formula(host, boundOf(loop, domain)), 2);
  auto origin = loop->getAttrOfType<IntegerAttr>(originAttrName);
  return {host, origin ? host.query(Query::InnerCount, origin.getInt())
                       : host.i64(guessedTrips)};
}

/// Calls `action` with what one run of an operation's regions holds, without
/// looking into inner loops, or at what only a NaN leads to.
static void forParts(Operation *op, function_ref<void(Operation *)> action) {
  op->walk<WalkOrder::PreOrder>([&](Operation *part) {
    if (part == op)
      return WalkResult::advance();
    auto branch = dyn_cast<scf::IfOp>(part);
    if (auto test = branch
                        ? branch.getCondition().getDefiningOp<arith::CmpFOp>()
                        : nullptr;
        test && test.getPredicate() == arith::CmpFPredicate::UNO &&
        (!branch.elseBlock() ||
         branch.elseBlock()->without_terminator().empty()))
      return WalkResult::skip();
    action(part);
    return isa<scf::ForOp, scf::WhileOp>(part) ? WalkResult::skip()
                                               : WalkResult::advance();
  });
}

Formula CostModel::workOf(Operation *op, Weigh weigh, Share share) const {
  std::int64_t own = 1;
  Formula inner(host, host.i64(0));
  forParts(op, [&](Operation *part) {
    if (auto loop = dyn_cast<scf::ForOp>(part))
      inner = inner + (share ? share(loop) : tripsOf(loop)) *
                          workOf(loop, weigh, share);
    else if (isa<scf::WhileOp>(part))
      inner = inner + workOf(part, weigh, share) * guessedTrips;
    else if (const Access *access = accessOf.lookup(part))
      own += weigh(*access);
    else if (isa<LibmOp, arith::DivFOp>(part))
      own += slowOperation;
    else
      own += isa<LoadOp, StoreOp, arith::ArithFastMathInterface>(part);
  });
  return inner + own;
}

Formula CostModel::stepsOf(Operation *op, Share share) const {
  Formula steps(host, host.i64(1));
  forParts(op, [&](Operation *part) {
    if (auto loop = dyn_cast<scf::ForOp>(part))
      steps = steps + share(loop) * stepsOf(loop, share);
    else if (isa<scf::WhileOp>(part) && holds<scf::ForOp>(part))
      steps = steps + stepsOf(part, share) * guessedTrips;
  });
  return steps;
}

std::int64_t CostModel::weighOnGpu(const Access &access, unsigned along) const {
  if (!analysis.variesWith(access.offset, along) &&
      !analysis.variesWith(access.buffer, along))
    return 2;
  if (!access.linear)
    return scatteredLoad / 2;
  const auto stride = access.linear->form.stride(along).constant();
  if (!stride || std::abs(*stride) > 4 * access.width())
    return scatteredLoad;
  return access.linear->form.strides.size() < access.counters.size()
             ? cachedLoad
             : streamedByte * access.width();
}

/// A multiprocessor gets more than its share of memory while others are idle.
Formula CostModel::onGpu(Formula work, Formula groups, Formula steps) const {
  return work / max(min(groups * 2, units()), 1) + steps * stepLatency + launch;
}

Formula CostModel::onThreads(unsigned x) const {
  const Formula work = workOf(analysis.scope, [&](const Access &access) {
    return weighOnGpu(access, x);
  });
  return onGpu(
      iterations() * work, ceilDiv(iterations(), gpuGroupSize),
      stepsOf(analysis.scope, [&](scf::ForOp loop) { return tripsOf(loop); }));
}

Formula CostModel::inCooperation(const Cooperation &cooperation, unsigned x,
                                 Formula members) const {
  auto sharedAround = [&](Operation *op) -> scf::ForOp {
    for (const SharedLoop &shared : cooperation.loops)
      if (shared.loop->isAncestor(op))
        return shared.loop;
    return nullptr;
  };
  const Formula work = workOf(analysis.scope, [&](const Access &access) {
    scf::ForOp loop =
        cooperation.interleaves ? nullptr : sharedAround(access.op);
    return weighOnGpu(
        access, loop ? analysis.linearizer.counterNumber(loop.getInductionVar())
                           .value_or(x)
                     : x);
  });
  return onGpu(iterations() * work,
               ceilDiv(iterations() * members, gpuGroupSize),
               stepsOf(analysis.scope, [&](scf::ForOp loop) {
                 if (sharedAround(loop) != loop)
                   return stepsOfMember(cooperation, loop, members);
                 return ceilDiv(tripsOf(loop), cooperation.rowsAround(loop)
                                                   ? min(members, usualRowTeam)
                                                   : members);
               }));
}

Formula CostModel::stepsOfMember(const Cooperation &cooperation,
                                 scf::ForOp loop, Formula members) const {
  return cooperation.dividesTeams(loop)
             ? ceilDiv(tripsOf(loop), max(members / usualRowTeam, 1))
             : tripsOf(loop);
}

/// Starting a shared loop costs about as much as one of its steps.
Formula CostModel::toRepeat(const Cooperation &cooperation,
                            Formula members) const {
  const Formula work = workOf(
      analysis.scope, [](const Access &) { return 2; },
      [&](scf::ForOp loop) {
        return llvm::is_contained(
                   llvm::map_range(cooperation.loops,
                                   std::mem_fn(&SharedLoop::loop)),
                   loop)
                   ? Formula(host, host.i64(1))
                   : stepsOfMember(cooperation, loop, members);
      });
  return iterations() * members * work * 2 / units();
}

Formula CostModel::countTiles(TileAxes axes, const Layout &layout) const {
  Formula tiles(host, host.i64(1));
  for (const unsigned dimension :
       llvm::seq<unsigned>(cast<NestOp>(analysis.scope).getCounts().size()))
    tiles =
        tiles * ceilDiv(count(dimension), dimension == axes.x   ? layout.tile[0]
                                          : dimension == axes.y ? layout.tile[1]
                                                                : 1);
  return tiles;
}

/// A multiprocessor needs a whole group of the usual size to keep busy.
Formula CostModel::inTiles(Formula tiles, const Layout &layout, Formula steps,
                           std::int64_t rate) const {
  const std::int64_t points = std::int64_t{layout.tile[0]} * layout.tile[1];
  const Formula waves =
      max(ceilDiv(tiles, units()), gpuGroupSize / layout.threadCount());
  return waves * (steps * (rate * points / 100) + 8 * streamedByte * points) +
         launch;
}

Formula CostModel::toMove(Formula bytes) const {
  return bytes * streamedByte / units() + launch;
}

/// A CPU runs the innermost loop around an access on vectors, if it can.
Formula CostModel::onCpu(unsigned x) const {
  const Formula work = workOf(analysis.scope, [&](const Access &access) {
    const unsigned along =
        access.op->getParentOfType<scf::ForOp>() ? access.counters.back() : x;
    return weighOnGpu(access, along) >= scatteredLoad / 2 ? slowOperation : 1;
  });
  return ceilDiv(iterations(), units()) * work + launch / 16;
}

Formula CostModel::inCpuTiles(unsigned x) const {
  const Formula work = workOf(analysis.scope, [&](const Access &access) {
    return weighOnGpu(access, x) >= scatteredLoad / 2 ? 2 : 1;
  });
  return iterations() * work / (units() * 2) + launch / 16;
}

} // namespace tornado
