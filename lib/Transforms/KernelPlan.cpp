#include "tornado/Transforms/KernelPlan.h"

#include "mlir/Transforms/RegionUtils.h"

#include <numeric>

using namespace mlir;

namespace tornado {

static NestOp tunedNestOf(NestOp nest) {
  auto next = dyn_cast_or_null<NestOp>(nest->getNextNode());
  return next ? next : nest;
}

KernelPlan::KernelPlan(NestOp nest)
    : nest(nest), analysis(nest), tunedNest(tunedNestOf(nest)),
      tuned(tunedNest) {
  bool ordered = false;
  for (AccumulatorOp accumulator : nest->getBlock()->getOps<AccumulatorOp>()) {
    accumulators.push_back(accumulator);
    resultSlots += accumulator.getIdentity().size();
    ordered |= accumulator.getOrdered();
  }
  nest.walk([&](TrapOp trap) { traps.push_back(trap); });
  nest.walk([&](PrintOp print) { prints.push_back(print); });
  nest.walk([&](ScanOp scan) { scans.push_back(scan); });
  orderDimensions(ordered);
  findTables();
  collectParameters();
  chooseVariants(*this);
}

void KernelPlan::findTables() {
  // The least that OpenCL devices have.
  constexpr unsigned localBytes = 32 << 10;
  if (!scans.empty() || holds<RowOp>(nest))
    return;
  for (const Access &access : analysis.accesses) {
    auto matches = [&](const Access &other) {
      return other.buffer != access.buffer ||
             (other.update && other.update->operand &&
              other.update->kind == access.update->kind &&
              other.type == access.type);
    };
    if (access.isAlwaysAtomic() && hasNativeAtomic(*access.update) &&
        llvm::all_of(analysis.accesses, matches) &&
        llvm::none_of(tables, [&](const Access *known) {
          return known->buffer == access.buffer;
        }))
      tables.push_back(&access);
  }
  if (!tables.empty())
    tableBytes = llvm::bit_floor((resultSlots ? localBytes / 2 : localBytes) /
                                 tables.size());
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
  if (!traps.empty())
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
    for (const Access &access : tuned.accesses) {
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
  for (const Access *table : tables)
    parameters.append({{abi::Parameter::TableStart, table->buffer},
                       {abi::Parameter::TableBytes, table->buffer}});
  parameters.push_back({abi::Parameter::Chunk});
  if (!accumulators.empty())
    parameters.append({{abi::Parameter::Groups}, {abi::Parameter::Partials}});
  if (!traps.empty() || !prints.empty())
    parameters.push_back({abi::Parameter::Log});
  if (holds<RowOp>(nest))
    parameters.push_back({abi::Parameter::Rows});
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
