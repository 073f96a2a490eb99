#include "Kernel.h"

#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace tornado {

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
  case abi::Parameter::TableStart:
    return "table_start";
  case abi::Parameter::TableBytes:
    return "table_bytes";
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
    else if (llvm::is_contained({abi::Parameter::Root, abi::Parameter::Partials,
                                 abi::Parameter::Log, abi::Parameter::Rows},
                                parameter.kind))
      types.push_back(BufferType::get(module.getContext(), Space::Global));
    else
      types.push_back(builder.getI64Type());
  builder.setInsertionPointToEnd(module.getBody());
  function =
      builder.make<func::FuncOp>(name, builder.getFunctionType(types, {}));
  builder.setInsertionPointToEnd(function.addEntryBlock());
  builder.setInsertionPoint(builder.make<func::ReturnOp>());

  for (auto [parameter, argument] :
       llvm::zip(plan.parameters, function.getArguments())) {
    builder.named(argument, nameOf(parameter));
    if (parameter.kind == abi::Parameter::Partials)
      function.setArgAttr(argument.getArgNumber(), internalAttrName,
                          builder.getUnitAttr());
    if (parameter.kind == abi::Parameter::Root ||
        parameter.kind == abi::Parameter::Scalar)
      mapping.map(parameter.value,
                  argument.getType() == parameter.value.getType()
                      ? argument
                      : builder.fromBits(argument, parameter.value.getType()));
  }
  // What the nest uses and no parameter gives is a constant.
  ValueSet captures;
  getUsedValuesDefinedAbove(source().getRegion(), captures);
  for (const Value value : captures)
    if (isa<AccumulatorType>(value.getType()))
      mapping.map(value, value);
    else if (!mapping.contains(value))
      builder.clone(*value.getDefiningOp(), mapping);
  if (variant.needsDisjoint)
    function->setAttr(disjointAttrName, builder.getUnitAttr());
}

Value Kernel::parameter(abi::Parameter kind, unsigned dimension) {
  return function.getArgument(llvm::find_if(plan.parameters,
                                            [&](const KernelParameter &p) {
                                              return p.kind == kind &&
                                                     p.dimension == dimension;
                                            }) -
                              plan.parameters.begin());
}

Value Kernel::parameter(abi::Parameter kind, Value root) {
  return function.getArgument(llvm::find_if(plan.parameters,
                                            [&](const KernelParameter &p) {
                                              return p.kind == kind &&
                                                     p.value == root;
                                            }) -
                              plan.parameters.begin());
}

Value Kernel::item() { return builder.narrow(grid(GridQuery::LocalId, 0)); }

Value Kernel::allocateLocal(std::uint64_t size, StringRef name) {
  const OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(&function.front());
  return builder.allocate(size, Space::Local, name);
}

IRMapping Kernel::bind(ValueRange indices) {
  IRMapping bound = mapping;
  for (auto [dimension, index] : llvm::enumerate(indices))
    bound.map(source().getBody()->getArgument(dimension),
              builder.add(parameter(abi::Parameter::First, dimension), index));
  return bound;
}

void Kernel::decode(Value flat, ArrayRef<unsigned> dimensions,
                    MutableArrayRef<Value> indices) {
  for (const unsigned dimension : dimensions.drop_back()) {
    indices[dimension] = builder.urem(flat, countOf(dimension));
    flat = builder.udiv(flat, countOf(dimension));
  }
  indices[dimensions.back()] = flat;
}

Value Kernel::countOf(ArrayRef<unsigned> dimensions) {
  Value total = builder.i64(1);
  for (const unsigned dimension : dimensions)
    total = builder.mul(parameter(abi::Parameter::Count, dimension), total);
  return total;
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

} // namespace tornado
