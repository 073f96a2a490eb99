// Describes a nest to the runtime, in the tables of tornado/Abi.h.

#include "Tables.h"
#include "../C/Printer.h"
#include "Nodes.h"
#include "tornado/Analysis/Offsets.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Regex.h"

using namespace mlir;
using llvm::formatv;

namespace tornado::stub {
namespace {

using c::quote;
using Rows = SmallVector<std::string>;

/// Spells an enumerator, given the names of all of them in order.
template <typename Enum>
std::string spell(StringRef type, Enum value, StringRef names) {
  SmallVector<StringRef> words;
  names.split(words, ' ');
  return (type + "::" + words[static_cast<unsigned>(value)]).str();
}

std::string spell(abi::Op op) {
  return spell(
      "Op", op,
      "Value Counter Unknown Add Sub Mul DivSigned DivUnsigned RemSigned "
      "RemUnsigned ShiftLeft ShiftRightSigned ShiftRightUnsigned And Or Xor "
      "MinSigned MaxSigned MinUnsigned MaxUnsigned Resize ZeroExtend Select "
      "Compare Assume");
}

std::string spell(abi::Mode mode) {
  return spell("Mode", mode, "Read Write Update");
}

std::string spellFlags(unsigned flags, StringRef names) {
  Rows set;
  for (const StringRef name : llvm::split(names, ' ')) {
    if (flags & 1)
      set.push_back(name.str());
    flags >>= 1;
  }
  return set.empty() ? "0" : llvm::join(set, " | ");
}

template <typename... Fields>
std::string initialiser(const Fields &...fields) {
  return "{" + llvm::join(Rows{formatv("{0}", fields).str()...}, ", ") + "}";
}

std::string quoteOrNull(StringRef text) {
  return text.empty() ? "nullptr" : quote(text);
}

/// The calls that lead from the loop to a place, a line for each.
std::string describeCallers(Location place) {
  std::string lines;
  for (auto [depth, frame] : llvm::enumerate(framesOf(place)))
    lines += depth ? "\n  called from " + describeLocation(frame) : "";
  return lines;
}

std::string describeOrigin(const Access &access) {
  StoreOp store =
      access.update ? access.update->stores[0] : dyn_cast<StoreOp>(access.op);
  if (!store)
    return "nullptr, false";
  return formatv(
      "{0}, {1}",
      quote(describeLocation(store.getLoc()) + describeCallers(store.getLoc())),
      holdsFloat(store.getValue()));
}

bool printsText(PrintOp print) {
  return llvm::Regex("%[-+ #0-9.*$l]*[sS]").match(print.getFormat());
}

class TablePrinter {
public:
  TablePrinter(const KernelPlan &plan, const Inspector &inspector,
               Values &values)
      : plan(plan), nest(plan.nest),
        function(nest->getParentOfType<func::FuncOp>()),
        analysis(plan.analysis), inspector(inspector), values(values),
        nodes(analysis, values), elements(numberElements(analysis)) {}

  std::string run(const KernelTexts &kernels) {
    const std::string accesses =
        table("Access", "accesses",
              llvm::map_to_vector(analysis.accesses, [&](const Access &access) {
                return describe(access);
              }));

    const std::string variants =
        table("Variant", "variants", describeVariants(kernels));
    const bool inspects =
        llvm::any_of(analysis.accesses, [&](const Access &access) {
          return !analysis.isExact(access);
        });
    auto name = function->getAttrOfType<StringAttr>(sourceNameAttrName);
    const std::pair<StringRef, std::string> fields[] = {
        {"runtime", "&tornado_runtime"},
        {"state", "&state"},
        {"library", "&__dso_handle"},
        {"name", quote(name ? name.getValue() : function.getName())},
        {"location", quote(describeLocation(function.getLoc()))},
        {"dimensions", std::to_string(plan.order.size())},
        {"countNodes", table("U32", "countNodes",
                             llvm::map_to_vector(nodes.counts,
                                                 [](unsigned node) {
                                                   return std::to_string(node);
                                                 }))},
        {"nodes", table("Node", "nodes", describeNodes())},
        {"roots", table("Root", "roots", describeRoots())},
        {"accesses", accesses},
        {"cells", table("Cell", "cells", describeCells())},
        {"arguments", table("Argument", "arguments", describeArguments())},
        {"variants", variants},
        {"resultSlots", std::to_string(plan.resultSlots)},
        {"needs",
         spellFlags(plan.needs(), "Float64 Atomics64 Denormals RoundedDivide")},
        {"privateBytes", std::to_string(plan.privateBytes())},
        {"inspect", inspects ? "inspect" : "nullptr"},
        {"inexactCalls", std::to_string(inspector.countInexactCalls())},
        {"traps", table("char *const", "traps",
                        llvm::map_to_vector(plan.traps,
                                            [](TrapOp trap) {
                                              return quote(describeTrap(trap));
                                            }))},
        {"print", plan.prints.empty() ? "nullptr" : "print"},
        {"combine", plan.accumulators.empty() ? "nullptr" : "combine"},
        {"shapeValues", std::to_string(shapeValues)},
        {"printsText",
         llvm::any_of(plan.prints, printsText) ? "true" : "false"},
        {"identity", table("U64", "identity", describeIdentity())},
        {"isFused", function->hasAttr(fusedAttrName) ? "true" : "false"}};
    text += "void *state;\nconst Loop loop = {\n";
    for (const auto &[field, value] : fields)
      text += formatv("    .{0} = {1},\n", field, value);
    return text + "};\n";
  }

private:
  /// Defines an array, and gives the initialiser of a Table that refers to it.
  std::string table(StringRef type, const Twine &name,
                    ArrayRef<std::string> rows) {
    if (rows.empty())
      return "{}";
    const StringRef gap = rows.size() > 1 ? "\n    " : "";
    text += ("const " + type + " " + name + "[] = {" + gap +
             llvm::join(rows, ",\n    ") + "};\n")
                .str();
    return ("{" + name + ", " + Twine(rows.size()) + "}").str();
  }

  std::string indexOf(const Polynomial &polynomial) {
    Value &value = polynomials[polynomial.terms];
    value = value ? value
                  : analysis.linearizer.materialize(values.builder, polynomial);
    return std::to_string(values.indexOf(value));
  }

  std::string describe(const LinearForm &form) {
    Rows terms;
    for (const auto &[counter, stride] : form.strides)
      terms.push_back("{" + std::to_string(counter) + ", " + indexOf(stride) +
                      "}");
    const auto [entry, isNew] = termTables.try_emplace(llvm::join(terms, ""));
    if (isNew)
      entry->second = table("Term", "terms" + Twine(termTables.size()), terms);
    return "{" + indexOf(form.base) + ", " + entry->second + "}";
  }

  unsigned rootNumber(Value buffer) {
    return roots.try_emplace(buffer.getDefiningOp<RootOp>(), roots.size())
        .first->second;
  }

  /// Stores of one invariant value commute, under numbers beyond any operator.
  unsigned commutesAs(Value stored) {
    return getMaxEnumValForOperator() + 1 +
           storedValues.try_emplace(stored, storedValues.size()).first->second;
  }

  std::string describe(const Access &access) {
    unsigned flags = inspector.flagsOf(access), commutes = 0;
    flags |= (access.linear ? abi::Linear : 0) |
             (access.isAlwaysAtomic() ? abi::AlwaysAtomic : 0) |
             (plan.vectorized.contains(access.op) ? abi::Vectorized : 0);
    std::uint64_t variesWith = 0;
    if (access.update && access.update->kind)
      commutes = static_cast<unsigned>(*access.update->kind);
    else if (access.update)
      commutes = commutesAs(access.update->effect);
    if (auto store = dyn_cast<StoreOp>(access.op)) {
      if (isInvariant(store.getValue(), nest))
        commutes = commutesAs(store.getValue());
      for (const unsigned counter : access.counters)
        if (counter < 64 && analysis.variesWith(store.getValue(), counter))
          variesWith |= std::uint64_t{1} << counter;
    }
    const LinearValue linear = access.linear.value_or(LinearValue());
    const Rows noWraps = llvm::map_to_vector(
        linear.noWraps, [&](const NoWrap &noWrap) -> std::string {
          return formatv("{{{0}, {1}, {2}}", describe(noWrap.form), noWrap.bits,
                         noWrap.isSigned);
        });
    const unsigned guard = nodes.guardOf(access),
                   offset = nodes.offsetOf(access);
    const std::string form = describe(linear.form);
    const std::size_t number = &access - analysis.accesses.data();
    const Congruence congruence = congruenceOf(access.offset);
    return initialiser(
        quoteName(access.name()),
        access.root() ? std::to_string(rootNumber(access.buffer)) : "none",
        access.width(), spell(access.mode),
        spellFlags(flags, "Linear Inspected Steers Unreplayed Vectorized "
                          "AlwaysAtomic Repeats Claims Tolerant Isolated "
                          "IsolatedIfAtomic Speculative"),
        commutes, guard, offset, form,
        table("NoWrap", "noWraps" + Twine(number), noWraps),
        std::to_string(variesWith) + "U", describeOrigin(access),
        elements[number], congruence.period, congruence.phase);
  }

  std::string describe(const KernelParameter &parameter) {
    unsigned size = sizeof(abi::U64), index = parameter.dimension;
    if (parameter.value && parameter.kind != abi::Parameter::Scalar)
      index = rootNumber(parameter.value);
    if (parameter.kind == abi::Parameter::Scalar) {
      size = byteWidth(parameterType(parameter.value.getType()));
      index = values.indexOf(parameter.value);
    }
    return formatv("{{{0}, {1}, {2}}",
                   spell("Parameter", parameter.kind,
                         "Root Scalar Chunk Groups Partials Log Rows First "
                         "Count TableStart TableBytes"),
                   size, index);
  }

  /// Comes after everything else that needs a value.
  Rows describeArguments() {
    shapeValues = values.size();
    return llvm::map_to_vector(
        plan.parameters,
        [&](const KernelParameter &parameter) { return describe(parameter); });
  }

  Rows describeIdentity() const {
    Rows rows;
    for (AccumulatorOp accumulator : plan.accumulators)
      for (const Attribute slot : accumulator.getIdentity()) {
        auto real = dyn_cast<FloatAttr>(slot);
        const APInt bits = real ? real.getValue().bitcastToAPInt()
                                : cast<IntegerAttr>(slot).getValue();
        rows.push_back(std::to_string(bits.getZExtValue()) + "U");
      }
    return rows;
  }

  Rows describeNodes() const {
    Rows rows;
    for (auto [number, node] : llvm::enumerate(nodes.nodes))
      rows.push_back(formatv("/*{0}*/ {{{1}, {2}, {3}, {4}, {5}}", number,
                             spell(node.op), unsigned{node.bits}, node.a,
                             node.b, node.c));
    return rows;
  }

  Rows describeRoots() {
    return llvm::map_to_vector(roots.keys(), [&](RootOp root) -> std::string {
      const unsigned address = values.indexOf(root.getAddress());
      return formatv("{{{0}, {1}, {2}}", quoteName(root.getName()), address,
                     root.getSizeAttr() ? std::to_string(values.indexOf(
                                              root.getSizeAttr().getInt()))
                                        : "none");
    });
  }

  bool precedesNest(Value value) const {
    Operation *op = value.getDefiningOp();
    return !op || constantOf(value) || op->isBeforeInBlock(nest);
  }

  /// A cell's address never depends on the nest, but may be computed after it.
  void computeBeforeNest(Value value) {
    if (Operation *op = value.getDefiningOp();
        op && nest->isBeforeInBlock(op)) {
      for (const Value operand : op->getOperands())
        computeBeforeNest(operand);
      op->moveBefore(nest);
    }
  }

  template <typename Op>
  std::string describeCell(Op op, abi::Mode mode, unsigned commutes) {
    Builder &builder = values.builder;
    Value address = op.getAddress();
    computeBeforeNest(address);
    if (precedesNest(op.getGuard()) && constantOf(op.getGuard()) != -1)
      address = builder.select(op.getGuard(), address, builder.i64(0));
    return formatv("{{{0}, {1}, {2}, {3}, {4}}", quoteName(op.getName()),
                   values.indexOf(address), byteWidth(op.getValue().getType()),
                   spell(mode), commutes);
  }

  Rows describeCells() {
    Rows rows;
    for (auto load : llvm::to_vector(function.getOps<HostLoadOp>()))
      if (!load.getUnchecked() && !load.getUpdate())
        rows.push_back(describeCell(load, abi::Mode::Read, 0));
    for (auto store : llvm::to_vector(function.getOps<HostStoreOp>())) {
      if (store.getUnchecked())
        continue;
      if (const std::optional<Operator> update = store.getUpdate())
        rows.push_back(describeCell(store, abi::Mode::Update,
                                    static_cast<unsigned>(*update)));
      else
        rows.push_back(describeCell(
            store, abi::Mode::Write,
            precedesNest(store.getValue()) ? commutesAs(store.getValue()) : 0));
    }
    for (auto privatized : function.getOps<PrivatizedOp>()) {
      auto root = privatized.getBuffer().getDefiningOp<RootOp>();
      rows.push_back(initialiser(
          quoteName(root.getName()), values.indexOf(root.getAddress()),
          root.getSize().value_or(0), spell(abi::Mode::Write), 0,
          roots.contains(root) ? std::to_string(roots[root]) : "none"));
    }
    return rows;
  }

  std::string embed(StringRef name, StringRef source) {
    if (source.empty())
      return "nullptr";
    text += ("const char " + name + "[] = R\"kernel(" + source + ")kernel\";\n")
                .str();
    return name.str();
  }

  Rows describeVariants(const KernelTexts &kernels) {
    const std::string gpu = embed("openclForGpu", kernels.openclForGpu);
    const std::string cpu = embed("openclForCpu", kernels.openclForCpu);
    const std::string ptx = embed("ptx", kernels.ptx);
    return llvm::map_to_vector(
        plan.variants, [&](const VariantPlan &variant) -> std::string {
          const bool isTeam = variant.strategy == Strategy::Teams;
          return initialiser(
              quote(variant.kernel), quoteOrNull(variant.finishKernel),
              variant.forCpu ? cpu : gpu, variant.forCpu ? "nullptr" : ptx,
              variant.forCpu, variant.shared,
              spell("Schedule", variant.schedule,
                    "Grid Chunked Tiles Teams Scan"),
              variant.lanes, variant.maxGroupSize, variant.axes.x,
              variant.axes.y == abi::none ? "none"
                                          : std::to_string(variant.axes.y),
              variant.rows, quote(variant.description),
              quoteOrNull(variant.firstKernel),
              variant.condition ? std::to_string(values.indexOf(
                                      variant.condition(values.builder)))
                                : "none",
              variant.needsDisjoint, variant.checksAlignment, variant.skew,
              variant.localBytes, variant.keepsTables ? plan.tableBytes : 0,
              isTeam ? plan.teamwork->counter : 0,
              isTeam && plan.teamwork->interleaves);
        });
  }

  const KernelPlan &plan;
  NestOp nest;
  func::FuncOp function;
  const AccessAnalysis &analysis;
  const Inspector &inspector;
  Values &values;
  Nodes nodes;
  const SmallVector<unsigned> elements;
  llvm::MapVector<RootOp, unsigned> roots;
  std::map<decltype(Polynomial::terms), Value> polynomials;
  llvm::StringMap<std::string> termTables;
  DenseMap<Value, unsigned> storedValues;
  unsigned shapeValues = 0;
  std::string text;
};

} // namespace

std::string quoteName(StringRef name) {
  return c::quote(("'" + name + "'").str());
}

std::string describeTrap(TrapOp trap) {
  if (framesOf(trap.getLoc()).empty())
    return trap.getMessage().str();
  return describeLocation(trap.getLoc()) + ": " + trap.getMessage().str() +
         " in a parallel loop" + describeCallers(trap.getLoc());
}

bool holdsFloat(Value value) {
  auto bits = value.getDefiningOp<arith::BitcastOp>();
  return isa<FloatType>(value.getType()) ||
         (bits && isa<FloatType>(bits.getIn().getType()));
}

std::string printTables(const KernelPlan &plan, const Inspector &inspector,
                        const KernelTexts &kernels, Values &values) {
  return TablePrinter(plan, inspector, values).run(kernels);
}

} // namespace tornado::stub
