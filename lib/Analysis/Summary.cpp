#include "tornado/Analysis/Summary.h"

#include "tornado/Dialect/Elements.h"

using namespace mlir;

namespace tornado {

Results::Results(func::FuncOp function)
    : accumulators(function.getOps<AccumulatorOp>()) {
  for (AccumulatorOp accumulator : accumulators) {
    slots += accumulator.getIdentity().size();
    areOrdered |= accumulator.getOrdered();
  }
}

unsigned Results::slotOf(Value accumulator) const {
  unsigned slot = 0;
  for (AccumulatorOp earlier : accumulators) {
    if (earlier.getAccumulator() == accumulator)
      break;
    slot += earlier.getIdentity().size();
  }
  return slot;
}

Summary::Summary(NestOp nest)
    : nest(nest), analysis(nest),
      results(nest->getParentOfType<func::FuncOp>()) {
  nest.walk([&](TrapOp trap) { traps.push_back(trap); });
  nest.walk([&](PrintOp print) { prints.push_back(print); });
}

bool Summary::checksRaces() const {
  return holds<RunningOp>(nest) ||
         llvm::any_of(analysis.accesses,
                      [](const Access &access) { return access.isWindowed; });
}

bool Summary::mayAbandon() const {
  return checksRaces() || llvm::any_of(traps, [](TrapOp trap) {
           return trap.getEnding() >= Ending::Thrown;
         });
}

bool Summary::mayRelay() const {
  return llvm::any_of(nest->getBlock()->getOps<RelayOp>(), [&](RelayOp relay) {
    return relay.getSlots() == results.slots;
  });
}

/// An iteration may start before the one that changes its data, or although an
/// earlier one leaves the loop or settles a flag. Its loops must end even then.
static bool hasRisklessLoops(Operation *nest, bool mayRunInVain) {
  bool areRiskless = !holds<scf::WhileOp>(nest);
  nest->walk([&](scf::ForOp loop) {
    const ValueSet sources = backwardSlice(
        {loop.getLowerBound(), loop.getUpperBound(), loop.getStep()}, nest);
    areRiskless &= llvm::none_of(sources, [&](Value source) {
      return mayRunInVain || source.getDefiningOp<LoadOp>();
    });
  });
  return areRiskless;
}

bool Summary::suitsFollower() const {
  const bool isSearch = nest->getParentOp()->hasAttr(searchAttrName);
  const unsigned dimensions = NestOp(nest).getCounts().size();
  auto isApart = [&](const Access &access) {
    return !access.update || runsOnce(nest) ||
           (access.linear &&
            llvm::none_of(llvm::seq(dimensions), [&](unsigned dimension) {
              return access.linear->form.stride(dimension) == 0;
            }));
  };
  return !analysis.accesses.empty() && hasEffect(nest) &&
         (traps.empty() || isSearch) &&
         hasRisklessLoops(nest, isSearch || !results.accumulators.empty()) &&
         prints.empty() && !hasRaces(nest) && !holds<ScanOp>(nest) &&
         llvm::none_of(results.accumulators,
                       holds<arith::AddFOp, arith::MulFOp>) &&
         llvm::all_of(analysis.accesses, [&](const Access &access) {
           return access.root() && !access.isAtomic && isApart(access);
         });
}

unsigned Summary::needs() const {
  unsigned needs = 0;
  auto add = [&](Operation *op) {
    auto libm = dyn_cast<LibmOp>(op);
    for (const Type type : op->getOperandTypes()) {
      needs |= type.isF64() ? abi::Float64 : 0U;
      if (type.isF32() && !isa<StoreOp>(op))
        needs |= abi::Denormals;
      if (type.isF32() &&
          (isa<arith::DivFOp>(op) || (libm && libm.getFunction() == "sqrt")))
        needs |= abi::RoundedDivide;
    }
  };
  nest->walk(add);
  for (RelayedOp relayed : nest->getBlock()->getOps<RelayedOp>())
    llvm::for_each(ForwardSlice(relayed, nest->getParentOp()).operations, add);
  for (const Access &access : analysis.accesses)
    if (access.isAtomic && access.width() == 8)
      needs |= abi::Atomics64;
  if (!traps.empty() || hasRaces(nest))
    needs |= abi::Atomics64;
  if (nest->getParentOp()->hasAttr(approximateAttrName))
    needs &= ~(abi::Denormals | abi::RoundedDivide);
  return needs;
}

std::uint64_t privateBytesOf(NestOp nest) {
  std::uint64_t bytes = 0;
  nest->walk([&](AllocaOp alloca) {
    bytes += alloca.getCapacity() ? 0 : alloca.getSize();
  });
  return bytes;
}

bool hasInnerThreads(func::FuncOp function) {
  const std::size_t annotated = nestOf(function).getCounts().size();
  return llvm::any_of(function.getOps<VariantOp>(), [&](VariantOp variant) {
    return llvm::any_of(variant.getOps<NestOp>(), [&](NestOp nest) {
      return nest.getCounts().size() > annotated;
    });
  });
}

bool hasGrowingMemory(Operation *scope) {
  bool grows = false;
  scope->walk([&](AllocaOp memory) {
    grows |=
        memory.getCapacity() && memory.getCapacity().getDefiningOp<AskOp>();
  });
  return grows;
}

bool hasArraysInTemporary(Operation *scope) {
  return scope
      ->walk([](AllocaOp memory) {
        return memory.getCapacity() ? WalkResult::interrupt()
                                    : WalkResult::advance();
      })
      .wasInterrupted();
}

Type parameterType(Type scalar) {
  return scalar.getIntOrFloatBitWidth() < 32
             ? IntegerType::get(scalar.getContext(), 32)
             : scalar;
}

std::string kernelNameOf(ScheduleOp schedule) {
  auto variant = schedule->getParentOfType<VariantOp>();
  std::string name = schedule->getParentOfType<func::FuncOp>().getName().str();
  if (const auto stages = llvm::to_vector(variant.getOps<StageOp>());
      stages.size() > 1)
    name += ("_" + variant.getName() +
             Twine(llvm::find(stages, schedule->getParentOp()) -
                   stages.begin() + 1))
                .str();
  else if (variant.getName() == "distributed" ||
           variant.getName() == "in_place")
    name += "_" + variant.getName().str();
  if (variant.getCpu())
    name += "_cpu";
  if (schedule.getName() != "general")
    name += "_" + schedule.getName().str();
  return name;
}

std::string kernelModuleName(func::FuncOp function, bool forCpu) {
  return function.getName().str() + (forCpu ? ".cpu" : ".gpu");
}

} // namespace tornado
