#include "Launches.h"

#include "../C/Printer.h"
#include "tornado/Analysis/Summary.h"

using namespace mlir;

namespace tornado::stub {

using abi::Op;

Launches::Launches(NestOp nest, Values &values, RootNumber rootNumber)
    : nest(nest), values(values), rootNumber(std::move(rootNumber)) {
  nest->getParentOp()->walk([&](Operation *op) {
    if (auto assumption = dyn_cast<AssumeOp>(op))
      formulaOf(assumption.getCondition());
    if (auto schedule = dyn_cast<ScheduleOp>(op)) {
      formulaOf(schedule.getCondition());
      formulaOf(schedule.getCost());
    }
    auto dispatch = dyn_cast<DispatchOp>(op);
    if (!dispatch)
      return;
    for (const Value items : dispatch.getItems())
      formulaOf(items);
    formulaOf(dispatch.getMaxGroups());
    for (const Value argument : dispatch.getArguments())
      if (auto temporary = argument.getDefiningOp<TemporaryOp>())
        formulaOf(temporary.getBytes());
      else if (auto local = argument.getDefiningOp<LocalMemoryOp>())
        formulaOf(local.getBytes());
      else if (isFormula(argument))
        formulaOf(argument);
  });
}

/// A host value costs each call some time, and the compiler more.
bool Launches::isFormula(Value value) {
  Operation *op = value.getDefiningOp();
  if (!op || op->isBeforeInBlock(nest) || !value.getType().isInteger())
    return false;
  return isa<QueryOp, arith::SelectOp>(op) || opOf(op) != Op::Unknown;
}

unsigned Launches::translate(Value value) {
  const unsigned bits = value.getType().getIntOrFloatBitWidth();
  if (const auto constant = constantOf(value))
    return formulas.add(Op::Constant, bits, llvm::Lo_32(*constant),
                        llvm::Hi_32(*constant));
  if (!isFormula(value))
    return formulas.add(Op::Value, bits, values.indexOf(value));
  Operation *op = value.getDefiningOp();
  static_assert(static_cast<int>(Query::MaxGroupSize) ==
                static_cast<int>(abi::Query::MaxGroupSize));
  if (auto query = dyn_cast<QueryOp>(op))
    return formulas.add(
        Op::Query, bits, static_cast<unsigned>(query.getQuery()),
        query.getBase() ? rootNumber(query.getBase()) : query.getIndex());
  std::array<unsigned, 3> operands{};
  for (auto [own, operand] : llvm::zip(operands, op->getOperands()))
    own = formulaOf(operand);
  if (auto compare = dyn_cast<arith::CmpIOp>(op))
    operands[2] = static_cast<unsigned>(relationOf(compare.getPredicate()));
  return formulas.add(isa<arith::SelectOp>(op) ? Op::Select : opOf(op), bits,
                      operands[0], operands[1], operands[2]);
}

unsigned Launches::formulaOf(Value value) {
  if (const auto found = known.find(value); found != known.end())
    return found->second;
  const unsigned number = translate(value);
  return known[value] = number;
}

std::string Launches::describeArgument(Value value) {
  auto argument = [](StringRef kind, unsigned size = sizeof(abi::U64),
                     unsigned index = 0, unsigned temporary = 0) {
    return initialiser("Parameter::" + kind, size, index, temporary);
  };
  if (value.getDefiningOp<RootOp>())
    return argument("Root", sizeof(abi::U64), rootNumber(value));
  if (auto temporary = value.getDefiningOp<TemporaryOp>())
    return argument(
        "Temporary", sizeof(abi::U64), formulaOf(temporary.getBytes()),
        temporaries.try_emplace(value, temporaries.size()).first->second);
  if (auto local = value.getDefiningOp<LocalMemoryOp>())
    return argument("LocalMemory", sizeof(abi::U64),
                    formulaOf(local.getBytes()));
  if (auto service = value.getDefiningOp<ServiceOp>())
    return argument(
        std::array{"Groups", "Partials", "Log", "Rows", "RowTable", "Survey",
                   "Owners", "KnownRows", "MissedRows",
                   "Relayed"}[static_cast<unsigned>(service.getService())]);
  const unsigned size = byteWidth(parameterType(value.getType()));
  return isFormula(value) ? argument("Formula", size, formulaOf(value))
                          : argument("Scalar", size, values.indexOf(value));
}

std::string Launches::describe(DispatchOp dispatch, Definitions &definitions) {
  Rows items(3, "none"), dimensions;
  for (auto [own, value] : llvm::zip(items, dispatch.getItems()))
    own = llvm::utostr(formulaOf(value));
  for (const int dimension : dispatch.getDimensions())
    dimensions.push_back(dimension < 0 ? "none" : llvm::itostr(dimension));
  const Rows arguments =
      llvm::map_to_vector(dispatch.getArguments(),
                          [&](Value value) { return describeArgument(value); });
  const auto limits =
      dispatch->getAttrOfType<DenseI32ArrayAttr>(groupLimitsAttrName);
  const auto localBytes =
      dispatch->getAttrOfType<IntegerAttr>(localBytesAttrName);
  return initialiser(
      c::quote(dispatch.getKernel()),
      images[dispatch->getAttrOfType<StringAttr>(moduleAttrName)],
      definitions.table("Argument", "arguments", arguments),
      spellFlags(dispatch.getFlags(),
                 "Changes Contributes Combines FixedGroup"),
      dispatch.getGroupSize(), "{" + llvm::join(items, ", ") + "}",
      constantOf(dispatch.getMaxGroups()) == INT64_MAX
          ? "none"
          : llvm::utostr(formulaOf(dispatch.getMaxGroups())),
      "{" + llvm::join(dimensions, ", ") + "}",
      limits ? initialiser(limits[0], limits[1]) : "{}",
      localBytes ? localBytes.getInt() : 0);
}

/// Clang would evaluate an array one character at a time.
static std::string embed(Definitions &definitions, const Images &code,
                         unsigned &count) {
  Rows images;
  auto add = [&](StringRef format, StringRef target, StringRef text) {
    const std::string name = "code" + llvm::utostr(count++);
    definitions.text += ("constexpr const char *" + name + " = R\"kernel(" +
                         text + ")kernel\";\n")
                            .str();
    images.push_back(initialiser("Image::Format::" + format, target, name));
  };
  if (!code.opencl.empty())
    add("OpenCL", "0", code.opencl);
  for (const StringRef ptx : code.ptx) {
    const StringRef target = targetOf(ptx),
                    number = target.take_while(llvm::isDigit);
    add(number == target ? "Ptx" : "ExactPtx", number, ptx);
  }
  return definitions.table("Image", "images", images);
}

std::pair<Rows, Rows> Launches::describeVariants(Definitions &definitions,
                                                 const KernelTexts &kernels) {
  unsigned count = 0;
  for (const auto &[module, code] : kernels)
    images[module] = embed(definitions, code, count);
  Rows variants, surveys;
  for (VariantOp variant : nest->getBlock()->getOps<VariantOp>()) {
    if (variant.getName() == surveyName) {
      variant.walk([&](DispatchOp dispatch) {
        surveys.push_back(describe(dispatch, definitions));
      });
      continue;
    }
    Rows assumptions, stages;
    for (AssumeOp assumption : variant.getOps<AssumeOp>())
      assumptions.push_back(initialiser(formulaOf(assumption.getCondition()),
                                        c::quote(assumption.getText())));
    for (StageOp stage : variant.getOps<StageOp>()) {
      Rows schedules;
      for (ScheduleOp schedule : stage.getOps<ScheduleOp>()) {
        Rows launches;
        for (const DispatchOp dispatch : schedule.getOps<DispatchOp>())
          launches.push_back(describe(dispatch, definitions));
        schedules.push_back(initialiser(
            c::quote(schedule.getName()), c::quote(schedule.getDescription()),
            formulaOf(schedule.getCondition()), formulaOf(schedule.getCost()),
            schedule.getTakesGrid(),
            definitions.table("Launch", "launches", launches)));
      }
      stages.push_back(definitions.table("Schedule", "schedules", schedules));
    }
    const std::string assumed =
        definitions.table("Assumption", "assumptions", assumptions);
    variants.push_back(
        initialiser(variant.getCpu(), assumed,
                    definitions.table("Table<Schedule>", "stages", stages)));
  }
  return {variants, surveys};
}

} // namespace tornado::stub
