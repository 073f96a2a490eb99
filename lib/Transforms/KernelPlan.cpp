#include "tornado/Transforms/KernelPlan.h"

#include "mlir/Transforms/RegionUtils.h"

#include <numeric>

using namespace mlir;

namespace tornado {

/// The least that OpenCL devices have is 32 KiB.
static constexpr unsigned localMemoryBudget = 16384;
static constexpr unsigned gpuGroupSize = 256;
static constexpr unsigned vectorBytes = 16;
static constexpr unsigned rowsPerItem = 4;
/// A larger body is bound by arithmetic, and copies of it only cost registers.
static constexpr unsigned maxVectorizedOperations = 512;

KernelPlan::KernelPlan(NestOp nest) : nest(nest), analysis(nest) {
  auto function = nest->getParentOfType<func::FuncOp>();
  bool ordered = false;
  for (AccumulatorOp accumulator : function.getOps<AccumulatorOp>()) {
    accumulators.push_back(accumulator);
    resultSlots += accumulator.getIdentity().size();
    ordered |= accumulator.getOrdered();
  }
  nest.walk([&](TrapOp trap) { traps.push_back(trap); });
  nest.walk([&](PrintOp print) { prints.push_back(print); });
  orderDimensions(ordered);
  collectParameters();
  if (ordered)
    scalarBecause = "a reduction depends on the order of iterations";

  const bool mayShare =
      llvm::any_of(analysis.accesses, [](const Access &access) {
        return access.update && !access.isAlwaysAtomic();
      });
  const unsigned groupSize = std::clamp(
      llvm::bit_floor(localMemoryBudget / std::max(8 * resultSlots, 1U)), 1U,
      gpuGroupSize);
  for (const bool forCpu : {false, true}) {
    const std::string stem = function.getName().str() + (forCpu ? "_cpu" : "");
    auto add = [&](StringRef suffix, bool shared, unsigned lanes) {
      variants.push_back(
          {stem + suffix.str(), accumulators.empty() ? "" : stem + "_finish",
           forCpu, shared,
           forCpu || ordered ? abi::Schedule::Chunked : abi::Schedule::Grid,
           lanes, forCpu ? 1 : groupSize});
    };
    if (const unsigned lanes = forCpu || ordered ? 1 : chooseLanes(); lanes > 1)
      add("_vector", false, lanes);
    if (const unsigned rows = forCpu || ordered ? 1 : chooseRows(); rows > 1) {
      add("_rows", false, 1);
      variants.back().rows = rows;
    }
    add("", !mayShare, 1);
    if (mayShare)
      add("_shared", true, 1);
  }
}

unsigned KernelPlan::slotOf(Value accumulator) const {
  unsigned slot = 0;
  for (AccumulatorOp earlier : accumulators) {
    if (earlier.getAccumulator() == accumulator)
      break;
    slot += earlier.getIdentity().size();
  }
  return slot;
}

unsigned KernelPlan::needs() const {
  unsigned needs = 0;
  nest->walk([&](Operation *op) {
    auto libm = dyn_cast<LibmOp>(op);
    for (const Type type : op->getOperandTypes()) {
      needs |= type.isF64() ? abi::Float64 : 0U;
      if (type.isF32() && !isa<StoreOp>(op))
        needs |= abi::Denormals;
      if (type.isF32() &&
          (isa<arith::DivFOp>(op) || (libm && libm.getFunction() == "sqrt")))
        needs |= abi::RoundedDivide;
    }
  });
  for (const Access &access : analysis.accesses)
    if (access.isAlwaysAtomic() && access.width() == 8)
      needs |= abi::Atomics64;
  if (nest->getParentOp()->hasAttr(approximateAttrName))
    needs &= ~(abi::Denormals | abi::RoundedDivide);
  return needs;
}

std::uint64_t KernelPlan::privateBytes() const {
  std::uint64_t bytes = 0;
  nest->walk([&](AllocaOp alloca) { bytes += alloca.getSize(); });
  return bytes;
}

/// The dimension in which accesses have the smallest strides goes fastest.
void KernelPlan::orderDimensions(bool keepOrder) {
  order.resize(nest.getCounts().size());
  std::iota(order.rbegin(), order.rend(), 0);
  if (keepOrder)
    return;
  auto score = [&](unsigned dimension) {
    int total = 0;
    for (const Access &access : analysis.accesses) {
      if (!access.linear)
        continue;
      const auto stride = access.linear->form.stride(dimension).constant();
      // A scattered store costs more than a scattered load.
      const int weight = access.mode == abi::Mode::Read ? 2 : 3;
      if (stride && *stride != 0 && std::abs(*stride) <= 4 * access.width())
        total += weight * (std::abs(*stride) == access.width() ? 2 : 1);
    }
    // Too short a dimension cannot fill a warp or a vector.
    const auto count = constantOf(nest.getCounts()[dimension]);
    return count && *count == 1 ? -1 : total;
  };
  auto *const best = llvm::max_element(
      order, [&](unsigned a, unsigned b) { return score(a) < score(b); });
  std::rotate(order.begin(), best, best + 1);
}

void KernelPlan::collectParameters() {
  ValueSet captures;
  getUsedValuesDefinedAbove(nest.getRegion(), captures);
  for (const Value value : captures)
    if (isa<BufferType>(value.getType()))
      parameters.push_back({abi::Parameter::Root, value});
  for (const Value value : captures)
    if (value.getType().isIntOrFloat() && !matchPattern(value, m_Constant()) &&
        !value.getDefiningOp<UndefinedOp>())
      parameters.push_back({abi::Parameter::Scalar, value});
  for (const unsigned dimension : llvm::seq<unsigned>(order.size()))
    parameters.append({{abi::Parameter::First, {}, dimension},
                       {abi::Parameter::Count, {}, dimension}});
  parameters.push_back({abi::Parameter::Chunk});
  if (!accumulators.empty())
    parameters.append({{abi::Parameter::Groups}, {abi::Parameter::Partials}});
  if (!traps.empty() || !prints.empty())
    parameters.push_back({abi::Parameter::Log});
  if (nest.walk([](RowOp) { return WalkResult::interrupt(); }).wasInterrupted())
    parameters.push_back({abi::Parameter::Rows});
}

unsigned KernelPlan::chooseLanes() {
  unsigned operations = 0;
  bool hasLoops = false;
  nest.walk([&](Operation *op) {
    ++operations;
    hasLoops |= isa<scf::ForOp, scf::WhileOp, PrintOp>(op);
  });
  SmallVector<const Access *> candidates;
  unsigned widest = 0, scattered = 0;
  for (const Access &access : analysis.accesses) {
    hasLoops |= access.isAlwaysAtomic();
    if (access.linear && access.linear->form.stride(order[0]) == 0)
      continue;
    const bool isPlain =
        access.op->getParentOp() == nest &&
        (!access.update || access.update->stores[0]->getParentOp() == nest);
    if (!isPlain || !access.hasUnitStride(order[0]) ||
        access.linear->form.base.constantTerm() % vectorBytes) {
      ++scattered;
      continue;
    }
    candidates.push_back(&access);
    widest = std::max(widest, access.width());
  }
  // The accesses that stay scalar would no longer be adjacent across a warp.
  if (hasLoops || candidates.size() <= 2 * std::size_t{scattered}) {
    scalarBecause =
        hasLoops ? "the body has a loop, an atomic update or a printf"
                 : "too few accesses are contiguous, aligned and unconditional";
    return 1;
  }
  const unsigned lanes =
      std::min(vectorBytes / widest,
               llvm::bit_floor(maxVectorizedOperations / operations));
  if (lanes < 2) {
    scalarBecause = "the body is large enough to be bound by arithmetic";
    return 1;
  }
  for (const Access *access : candidates) {
    vectorized.insert(access->op);
    if (access->update)
      vectorized.insert_range(access->update->stores);
  }
  return lanes;
}

/// Where one row reads what the next one does, as in a stencil, a work-item
/// runs several: it loads shared elements once, and has more loads in flight.
unsigned KernelPlan::chooseRows() const {
  unsigned operations = 0;
  bool hasLoops = false;
  nest->walk([&](Operation *op) {
    ++operations;
    hasLoops |= isa<scf::ForOp, scf::WhileOp, PrintOp>(op);
  });
  if (order.size() < 2 || hasLoops ||
      operations * rowsPerItem > maxVectorizedOperations ||
      llvm::any_of(analysis.accesses, [](const Access &access) {
        return access.isAlwaysAtomic();
      }))
    return 1;
  for (const Access &a : analysis.accesses)
    for (const Access &b : analysis.accesses)
      if (a.buffer == b.buffer && a.linear && b.linear &&
          a.linear->form.strides.contains(order[1]) &&
          a.linear->form + LinearForm{a.linear->form.stride(order[1]), {}} ==
              b.linear->form)
        return rowsPerItem;
  return 1;
}

Type parameterType(Type scalar) {
  return scalar.getIntOrFloatBitWidth() < 32
             ? IntegerType::get(scalar.getContext(), 32)
             : scalar;
}

std::string kernelModuleName(func::FuncOp function, bool forCpu) {
  return function.getName().str() + (forCpu ? ".cpu" : ".gpu");
}

ModuleOp kernelsOf(func::FuncOp function, bool forCpu) {
  return function->getParentOfType<ModuleOp>().lookupSymbol<ModuleOp>(
      kernelModuleName(function, forCpu));
}

} // namespace tornado
