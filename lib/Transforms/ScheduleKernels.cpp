// Builds a function for each variant of a nest. A kernel starts with its own
// copy of the nest, lowers what a device lacks, and then spreads the iterations
// over the grid.

#include "Kernel.h"
#include "tornado/Transforms/Passes.h"

#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace tornado {
#define GEN_PASS_DEF_SCHEDULEKERNELS
#include "tornado/Transforms/Passes.h.inc"

static StringRef nameOf(const KernelParameter &parameter) {
  switch (parameter.kind) {
  case abi::Parameter::Root:
  case abi::Parameter::Scalar:
    return nameOf(parameter.value.getLoc());
  case abi::Parameter::Chunk:
    return "chunk";
  case abi::Parameter::Groups:
    return "groups";
  case abi::Parameter::Partials:
    return "partials";
  case abi::Parameter::Log:
    return "messages";
  case abi::Parameter::Rows:
    return "row_table";
  case abi::Parameter::First:
    return "first";
  case abi::Parameter::Count:
    return "count";
  }
  llvm_unreachable("covered switch");
}

Kernel::Kernel(const KernelPlan &plan, const VariantPlan &variant,
               StringRef name, ModuleOp module)
    : plan(plan), variant(variant),
      builder(plan.nest->getLoc(), module.getContext()) {
  SmallVector<Type> types;
  for (const KernelParameter &parameter : plan.parameters)
    if (parameter.kind == abi::Parameter::Scalar)
      types.push_back(parameterType(parameter.value.getType()));
    else if (llvm::is_contained({abi::Parameter::Chunk, abi::Parameter::Groups,
                                 abi::Parameter::First, abi::Parameter::Count},
                                parameter.kind))
      types.push_back(builder.getI64Type());
    else
      types.push_back(BufferType::get(module.getContext(), Space::Global));
  builder.setInsertionPointToEnd(module.getBody());
  function =
      builder.make<func::FuncOp>(name, builder.getFunctionType(types, {}));
  builder.setInsertionPointToEnd(function.addEntryBlock());
  builder.setInsertionPoint(builder.make<func::ReturnOp>());

  for (auto [parameter, argument] :
       llvm::zip(plan.parameters, function.getArguments())) {
    builder.named(argument, nameOf(parameter));
    if (parameter.value)
      mapping.map(parameter.value,
                  argument.getType() == parameter.value.getType()
                      ? argument
                      : builder.fromBits(argument, parameter.value.getType()));
  }
}

Value Kernel::parameter(abi::Parameter kind, unsigned dimension) {
  return function.getArgument(llvm::find_if(plan.parameters,
                                            [&](const KernelParameter &p) {
                                              return p.kind == kind &&
                                                     p.dimension == dimension;
                                            }) -
                              plan.parameters.begin());
}

Value Kernel::grid(GridQuery query, unsigned axis) {
  return builder.make<GridOp>(query, axis);
}

Value flatten(Kernel &kernel, GridQuery position, GridQuery extent) {
  const std::size_t axes =
      kernel.variant.schedule == abi::Schedule::Grid
          ? std::min<std::size_t>(kernel.plan.order.size(), 3)
          : 1;
  Value flat = kernel.builder.i64(0);
  for (const unsigned axis : llvm::reverse(llvm::seq<unsigned>(axes)))
    flat =
        kernel.builder.add(kernel.builder.mul(flat, kernel.grid(extent, axis)),
                           kernel.grid(position, axis));
  return flat;
}

namespace {

/// The copy runs the part of each dimension that the launch names, so that a
/// loop can run in batches.
NestOp copyNest(Kernel &kernel) {
  NestOp source = kernel.plan.nest;
  ValueSet captures;
  getUsedValuesDefinedAbove(source.getRegion(), captures);
  for (const Value value : captures)
    if (!kernel.mapping.contains(value) &&
        !isa<AccumulatorType>(value.getType()))
      kernel.builder.clone(*value.getDefiningOp(), kernel.mapping);
  auto nest = cast<NestOp>(kernel.builder.clone(*source, kernel.mapping));
  Builder top(nest);
  top.setInsertionPointToStart(nest.getBody());
  for (BlockArgument counter : nest.getBody()->getArguments()) {
    const unsigned dimension = counter.getArgNumber();
    nest->setOperand(dimension,
                     kernel.parameter(abi::Parameter::Count, dimension));
    const Value shifted =
        top.add(kernel.parameter(abi::Parameter::First, dimension), counter);
    counter.replaceAllUsesExcept(shifted, shifted.getDefiningOp());
  }
  return nest;
}

void buildMain(const KernelPlan &plan, const VariantPlan &variant,
               ModuleOp module) {
  Kernel kernel(plan, variant, variant.kernel, module);
  Builder &builder = kernel.builder;
  Partials partials(kernel);
  NestOp nest = copyNest(kernel);
  makeUpdatesAtomic(kernel);
  lowerRows(kernel, nest);
  lowerLogging(kernel, nest);
  {
    const OpBuilder::InsertionGuard guard(builder);
    if (!plan.traps.empty())
      builder.createBlock(&builder.make<ScopeOp>().getRegion());
    emitIterations(kernel, nest);
  }
  nest.erase();
  if (plan.accumulators.empty())
    return;
  partials.lowerContributions();
  partials.publish(
      builder.add(flatten(kernel, GridQuery::GroupId, GridQuery::GroupCount),
                  builder.i64(1)));
}

void buildFinish(const KernelPlan &plan, const VariantPlan &variant,
                 ModuleOp module) {
  Kernel kernel(plan, variant, variant.finishKernel, module);
  Partials partials(kernel);
  partials.gatherGroups();
  partials.publish(kernel.builder.i64(0));
}

struct ScheduleKernels : impl::ScheduleKernelsBase<ScheduleKernels> {
  void runOnOperation() override {
    for (auto function :
         llvm::to_vector(getOperation().getOps<func::FuncOp>())) {
      const NestOp nest = nestOf(function);
      if (!nest)
        continue;
      const KernelPlan plan(nest);
      for (const bool forCpu : {false, true}) {
        Builder builder(function);
        auto module =
            builder.make<ModuleOp>(kernelModuleName(function, forCpu));
        if (function->hasAttr(unfusedAttrName) ||
            isSteeredByFloats(plan.analysis))
          module->setAttr(unfusedAttrName, builder.getUnitAttr());
        if (function->hasAttr(approximateAttrName) &&
            !isSteeredByFloats(plan.analysis))
          module->setAttr(approximateAttrName, builder.getUnitAttr());
        const VariantPlan *last = nullptr;
        for (const VariantPlan &variant : plan.variants)
          if (variant.forCpu == forCpu)
            buildMain(plan, *(last = &variant), module);
        if (last && !last->finishKernel.empty())
          buildFinish(plan, *last, module);
      }
    }
  }
};

} // namespace
} // namespace tornado
