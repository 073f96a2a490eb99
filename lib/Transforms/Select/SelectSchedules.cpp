// Gives each variant a copy for GPUs and one for CPUs, in which each nest has
// become a stage with its schedules. The choice reads properties: the kind of
// each loop, the stride of each access in it, and the types.

#include "Selector.h"
#include "tornado/Dialect/Elements.h"
#include "tornado/Transforms/Passes.h"
#include "tornado/Transforms/Utils/Loops.h"

#include <numeric>

using namespace mlir;

namespace tornado {
#define GEN_PASS_DEF_SELECTSCHEDULES
#include "tornado/Transforms/Passes.h.inc"

namespace {

/// The dimension in which accesses have the smallest strides goes fastest.
Pair orderDimensions(NestOp nest) {
  Pair order(nest.getCounts().size());
  std::iota(order.rbegin(), order.rend(), 0);
  if (Results(nest->getParentOfType<func::FuncOp>()).areOrdered)
    return order;
  const AccessAnalysis analysis(nest);
  auto score = [&](unsigned dimension) {
    int total = 0;
    for (const Access &access : analysis.accesses) {
      if (!access.linear)
        continue;
      const auto stride = access.linear->form.stride(dimension).constant();
      // A scattered store costs more than a scattered load.
      // One that serves a whole row of iterations costs little.
      const bool servesRow = access.op->getParentOp() == nest &&
                             access.linear->form.strides.size() < order.size();
      const int weight = access.mode == abi::Mode::Read ? 2 - servesRow : 3;
      if (stride && *stride != 0 && std::abs(*stride) <= 4 * access.width() &&
          llvm::none_of(access.op->getUsers(), llvm::IsaPred<RowOp>))
        total += weight * (std::abs(*stride) == access.width() ? 2 : 1);
    }
    // Too short a dimension cannot fill a warp or a vector.
    return constantOf(nest.getCounts()[dimension]) == 1 ? -1 : total;
  };
  auto *const best = llvm::max_element(
      order, [&](int a, int b) { return score(a) < score(b); });
  std::rotate(order.begin(), best, best + 1);
  // The next is the one along which rows lie closest.
  auto distance = [&](unsigned dimension) {
    std::size_t symbols = 0;
    for (const Access &access : analysis.accesses)
      if (access.linear && access.mode != abi::Mode::Read)
        for (const auto &term : access.linear->form.stride(dimension).terms)
          symbols = std::max(symbols, term.first.size());
    return symbols;
  };
  llvm::sort(order.begin() + 1, order.end(), [&](int a, int b) {
    return std::pair(distance(a), -a) < std::pair(distance(b), -b);
  });
  return order;
}

/// Makes a variant run the iterations that the launch names, so that a loop can
/// run in batches; or else assume that those are all. Returns which.
bool allowBatches(VariantOp variant, NestOp source) {
  const auto nests = llvm::to_vector(variant.getOps<NestOp>());
  NestOp nest = nests.front();
  const ArrayRef<int> origins =
      nest->getAttrOfType<DenseI32ArrayAttr>(originAttrName);
  const int dimensions = static_cast<int>(source.getCounts().size());
  Builder host(variant);
  if (nests.size() > 1 ||
      llvm::any_of(accessesIn(nest),
                   [](Operation *op) {
                     return bufferOf(op).getDefiningOp<TemporaryOp>();
                   }) ||
      !llvm::all_of(llvm::seq(dimensions), [&](int dimension) {
        return llvm::is_contained(origins, dimension);
      })) {
    Value isWhole = host.boolean(true);
    for (auto [dimension, count] : llvm::enumerate(source.getCounts()))
      isWhole = host.bitAnd(
          host.equal(host.query(Query::Count, dimension), count), isWhole);
    assume(variant, isWhole, "it runs in one batch");
    return false;
  }
  Builder top = Builder::atStartOf(nest);
  for (auto [own, origin] : llvm::enumerate(origins)) {
    if (origin < 0 || origin >= dimensions)
      continue;
    BlockArgument counter = nest.getBody()->getArgument(own);
    nest->setOperand(own,
                     host.named(host.query(Query::Count, origin), "count"));
    const Value shifted =
        top.add(host.named(host.query(Query::First, origin), "first"), counter);
    counter.replaceAllUsesExcept(shifted, shifted.getDefiningOp());
  }
  return true;
}

/// The iterations of a tile can go in step only through one fixed range.
NestOp boxReduction(NestOp nest) {
  const auto loops = findReductionLoops(AccessAnalysis(nest));
  if (Domain domain(nest); !loops ||
                           isInvariant(countOf(loops->outer()), nest) ||
                           !hasBound(loops->outer(), domain))
    return nest;
  IRMapping mapping;
  auto copy = cast<NestOp>(Builder(nest).clone(*nest, mapping));
  widenToBox(cast<scf::ForOp>(mapping.lookup(loops->outer().getOperation())),
             copy);
  return copy;
}

/// A rewrite may have kept an update from being recognised.
bool keepsUpdates(NestOp nest) {
  return llvm::all_of(AccessAnalysis(nest).accesses, [](const Access &access) {
    return access.isAtomic || !access.op->hasAttr(atomicAttrName);
  });
}

void placeLargeArrays(NestOp nest, std::uint64_t mostBytes) {
  // Those of a few elements may yet become registers.
  constexpr std::uint64_t fewBytes = 256;
  if (privateBytesOf(nest) > mostBytes)
    nest.walk([](AllocaOp array) {
      if (!array.getCapacity() && array.getSize() > fewBytes)
        array.getCapacityMutable().assign(Builder::hostOf(array).i64(1));
    });
}

struct Prepared {
  NestOp nest, boxed;
  Pair order;
};

bool addCopy(VariantOp variant, ArrayRef<Prepared> nests, Effort effort,
             bool forCpu, Builder &builder) {
  auto copy = builder.make<VariantOp>(variant.getName(), forCpu);
  Builder inside = builder;
  inside.createBlock(&copy.getRegion());
  DenseSet<Value> assumed;
  for (AssumeOp assumption : variant.getOps<AssumeOp>())
    if (assumed.insert(assumption.getCondition()).second)
      inside.clone(*assumption);
  for (const Prepared &one : nests) {
    // A border is too thin to gain from anything.
    if (variant.getName() == "peeled")
      effort = &one != nests.begin() ? Effort::Lean
               : forCpu              ? Effort::Full
                                     : Effort::Special;
    if (!Selector(one.nest, one.boxed, one.order, effort, forCpu)
             .emit(inside)) {
      copy.erase();
      return false;
    }
  }
  return true;
}

void select(VariantOp variant, NestOp source, bool hasNormal) {
  if (variant.getOps<NestOp>().empty() ||
      !llvm::all_of(variant.getOps<NestOp>(), keepsUpdates))
    return;
  SmallVector<Prepared> nests;
  for (NestOp nest : variant.getOps<NestOp>()) {
    placeLargeArrays(nest, variant.getName() == "general" ? mostPrivateBytes
                                                          : manyPrivateBytes);
    nests.push_back({nest, nest, orderDimensions(nest)});
  }
  const bool isLikeSource = !nests[0].nest.getBody()->empty() &&
                            allowBatches(variant, source) &&
                            !holds<scf::ForOp, RowOp, TrapOp>(source);
  Effort effort = isLikeSource ? Effort::Special : Effort::Full;
  if (variant.getName() == "general")
    effort = Effort::General;
  else
    for (Prepared &one : nests)
      one.boxed = boxReduction(one.nest);

  Builder builder(variant);
  builder.setInsertionPointAfter(variant);
  const bool isSecond = variant.getName() == "distributed" && hasNormal;
  addCopy(variant, nests, isSecond ? Effort::Lean : effort, /*forCpu=*/false,
          builder);
  // A CPU's data never leaves the host.
  if (source->getParentOp()->hasAttr(followerAttrName))
    return;
  // A CPU has few enough threads for the outer loops alone.
  if (!isSecond || llvm::any_of(nests, [](const Prepared &one) {
        return one.order.size() > 1 &&
               findReductionLoops(AccessAnalysis(one.boxed));
      }))
    addCopy(variant, nests, effort, /*forCpu=*/true, builder);
}

struct SelectSchedules : impl::SelectSchedulesBase<SelectSchedules> {
  void runOnOperation() override {
    const auto variants = llvm::to_vector(getOperation().getOps<VariantOp>());
    const bool hasNormal = llvm::any_of(variants, [](VariantOp variant) {
      return variant.getName() == "normal";
    });
    if (const NestOp source = nestOf(getOperation());
        source && !hasInnerThreads(getOperation()) &&
        (hasArraysInTemporary(source) ||
         privateBytesOf(source) > manyPrivateBytes ||
         (variants.size() == 1 && Summary(source).mayAbandon())))
      mark(getOperation(), coarseAttrName);
    for (VariantOp variant : variants) {
      select(variant, nestOf(getOperation()), hasNormal);
      variant.erase();
    }
  }
};

} // namespace
} // namespace tornado
