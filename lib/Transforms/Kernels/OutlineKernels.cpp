// Moves the body of each kernel into a function, whose parameters are the
// values that it takes from the host, and leaves a dispatch of that.

#include "Lowering.h"
#include "tornado/Analysis/Summary.h"
#include "tornado/Transforms/Passes.h"
#include "tornado/Transforms/Utils/Cleanup.h"

#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace tornado {
#define GEN_PASS_DEF_OUTLINEKERNELS
#include "tornado/Transforms/Passes.h.inc"

namespace {

bool isService(Value value, Service service) {
  auto op = value.getDefiningOp<ServiceOp>();
  return op && op.getService() == service;
}

/// Whether it may write the program's memory.
bool changesData(KernelOp kernel) {
  return kernel
      .walk([](Operation *op) {
        const bool writes =
            hasOwnEffect(op) && llvm::any_of(op->getOperands(), [](Value one) {
              return one.getDefiningOp<RootOp>() ||
                     one.getDefiningOp<DisplaceOp>();
            });
        return writes ? WalkResult::interrupt() : WalkResult::advance();
      })
      .wasInterrupted();
}

/// Buffers come first. Constants are copied in.
SmallVector<Value> takeArguments(KernelOp kernel) {
  ValueSet captures;
  getUsedValuesDefinedAbove(kernel.getRegion(), captures);
  SmallVector<Value> arguments;
  std::size_t buffers = 0;
  Builder top = Builder::atStartOf(kernel);
  for (const Value value : captures)
    if (matchPattern(value, m_Constant()) || value.getDefiningOp<UndefinedOp>())
      replaceAllUsesInRegionWith(
          value, top.clone(*value.getDefiningOp())->getResult(0),
          kernel.getRegion());
    else
      arguments.insert(isa<BufferType>(value.getType())
                           ? arguments.begin() + buffers++
                           : arguments.end(),
                       value);
  return arguments;
}

void makeFunction(KernelOp kernel, ArrayRef<Value> arguments, ModuleOp module) {
  Builder builder(kernel);
  builder.setInsertionPointToEnd(module.getBody());
  const auto types = llvm::map_to_vector(arguments, [](Value value) {
    return value.getType().isIntOrFloat() ? parameterType(value.getType())
                                          : value.getType();
  });
  auto function = builder.make<func::FuncOp>(
      kernel.getName(), builder.getFunctionType(types, {}));
  Block *entry = function.addEntryBlock();
  builder.setInsertionPointToEnd(entry);
  for (auto [value, parameter] :
       llvm::zip(arguments, function.getArguments())) {
    builder.named(parameter, nameOf(value.getLoc()));
    if (isService(value, Service::Partials) ||
        isService(value, Service::Relayed) ||
        isService(value, Service::Survey) ||
        isService(value, Service::Owners) ||
        isService(value, Service::MissedRows) ||
        value.getDefiningOp<TemporaryOp>())
      function.setArgAttr(parameter.getArgNumber(), internalAttrName,
                          builder.getUnitAttr());
    replaceAllUsesInRegionWith(
        value,
        parameter.getType() == value.getType()
            ? parameter
            : builder.fromBits(parameter, value.getType()),
        kernel.getRegion());
  }
  entry->getOperations().splice(entry->end(),
                                kernel.getBody()->getOperations());
  builder.make<func::ReturnOp>();
  if (kernel->getParentOp()->hasAttr(disjointAttrName))
    mark(function, disjointAttrName);
  if (kernel.getFixed())
    function->setAttr(groupSizeAttrName, kernel.getGroupSizeAttr());
  if (const Attribute occupancy = kernel->getAttr(occupancyAttrName))
    function->setAttr(occupancyAttrName, occupancy);
}

void outline(KernelOp kernel, ModuleOp module) {
  simplify(kernel);
  lowerRelayedResults(kernel);
  const SmallVector<Value> arguments = takeArguments(kernel);
  unsigned flags = (changesData(kernel) ? abi::Changes : 0) |
                   (kernel.getFixed() ? abi::FixedGroup : 0);
  if (llvm::any_of(arguments,
                   [](Value one) { return isService(one, Service::Partials); }))
    flags |= kernel.getCombines() ? abi::Combines : abi::Contributes;
  auto dispatch = Builder(kernel).make<DispatchOp>(
      kernel.getName(), kernel.getItems(), kernel.getMaxGroups(), arguments,
      kernel.getGroupSize(), kernel.getDimensions(), flags);
  dispatch->setAttr(moduleAttrName, module.getSymNameAttr());
  if (const Attribute limits = kernel->getAttr(groupLimitsAttrName))
    dispatch->setAttr(groupLimitsAttrName, limits);
  kernel.walk([&](AllocaOp memory) {
    if (const Attribute bytes = memory->getAttr(localBytesAttrName))
      dispatch->setAttr(localBytesAttrName, bytes);
  });
  if (!module.lookupSymbol(kernel.getName()))
    makeFunction(kernel, arguments, module);
  kernel.erase();
}

ModuleOp makeModule(func::FuncOp function, StringRef name) {
  auto module = Builder(function).make<ModuleOp>(name);
  const bool isSteered = function->hasAttr(steeredAttrName);
  if (function->hasAttr(unfusedAttrName) || isSteered)
    mark(module, unfusedAttrName);
  if (function->hasAttr(approximateAttrName) && !isSteered)
    mark(module, approximateAttrName);
  return module;
}

/// A schedule with instructions that older GPUs lack has a module to itself.
void outlineAll(func::FuncOp function) {
  const std::array common{
      makeModule(function, kernelModuleName(function, /*forCpu=*/false)),
      makeModule(function, kernelModuleName(function, /*forCpu=*/true))};
  function.walk([&](ScheduleOp schedule) {
    const ModuleOp shared = common[isForCpu(schedule)];
    const ModuleOp own =
        holds<CopyOp>(schedule)
            ? makeModule(function, kernelNameOf(schedule) + ".gpu")
            : shared;
    for (KernelOp kernel : llvm::to_vector(schedule.getOps<KernelOp>()))
      outline(kernel, kernel.getCombines() ? shared : own);
  });
}

struct OutlineKernels : impl::OutlineKernelsBase<OutlineKernels> {
  void runOnOperation() override {
    for (auto function : llvm::to_vector(getOperation().getOps<func::FuncOp>()))
      if (nestOf(function))
        outlineAll(function);
  }
};

} // namespace
} // namespace tornado
