// Describes a nest to the runtime, in the tables of tornado/Abi.h.

#include "Tables.h"
#include "../C/Printer.h"
#include "Indifference.h"
#include "Launches.h"
#include "tornado/Analysis/Offsets.h"
#include "tornado/Analysis/WideExtents.h"
#include "tornado/Dialect/Elements.h"
#include "tornado/Support/SourcePath.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Regex.h"

using namespace mlir;
using llvm::formatv;

namespace tornado::stub {
namespace {

using c::quote;

std::string spell(abi::Mode mode) {
  return stub::spell("Mode", mode, "Read Write Update");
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
    return isa<FloatType>(access.type) ? "nullptr, true" : "nullptr, false";
  return formatv(
      "{0}, {1}",
      quote(describeLocation(store.getLoc()) + describeCallers(store.getLoc())),
      holdsFloat(store.getValue()));
}

std::string spellIndex(unsigned index) {
  return index == abi::none ? "none" : std::to_string(index);
}

bool printsText(PrintOp print) {
  return llvm::Regex("%[-+ #0-9.*$l]*[sS]").match(print.getFormat());
}

class TablePrinter : Definitions {
public:
  TablePrinter(const Summary &summary, const Inspector &inspector,
               Values &values)
      : summary(summary), nest(summary.nest),
        function(nest->getParentOfType<func::FuncOp>()),
        analysis(summary.analysis), inspector(inspector), values(values),
        nodes(analysis, values), elements(numberElements(analysis)),
        extents(inspector.numberExtents()),
        wide(analysis, Inspector(analysis, Inspector::For::Survey)) {}

  std::string run(const KernelTexts &kernels) {
    const std::string accesses =
        table("Access", "accesses",
              llvm::map_to_vector(analysis.accesses, [&](const Access &access) {
                return describe(access);
              }));

    Rows cells = describeWrittenCells();
    Launches launches(nest, values,
                      [&](Value root) { return rootNumber(root); });
    const Rows rootRows = describeRoots();
    const unsigned shapeValues = values.size();
    llvm::append_range(cells, describeReadCells());
    const unsigned knownValues = values.size();
    const auto [variantRows, surveyRows] =
        launches.describeVariants(*this, kernels);
    const std::string variants = table("Variant", "variants", variantRows);
    auto flag = [&](StringRef name) {
      return function->hasAttr(name) ? "true" : "false";
    };
    const bool inspects =
        !function->hasAttr(threadLevelAttrName) &&
        llvm::any_of(analysis.accesses, [&](const Access &access) {
          return analysis.isInspected(access);
        });
    auto name = function->getAttrOfType<StringAttr>(sourceNameAttrName);
    const std::pair<StringRef, std::string> fields[] = {
        {"runtime", "&tornado_runtime"},
        {"state", "&state"},
        {"library", "&__dso_handle"},
        {"name", quote(name ? name.getValue() : function.getName())},
        {"location", quote(describeLocation(function.getLoc()))},
        {"dimensions", std::to_string(nest.getCounts().size())},
        {"countNodes", table("U32", "countNodes",
                             llvm::map_to_vector(nodes.counts,
                                                 [](unsigned node) {
                                                   return std::to_string(node);
                                                 }))},
        {"nodes", table("Node", "nodes", describeNodes(nodes.nodes))},
        {"roots", table("Root", "roots", rootRows)},
        {"accesses", accesses},
        {"cells", table("Cell", "cells", cells)},
        {"formulas",
         table("Node", "formulas", describeNodes(launches.formulas.nodes))},
        {"variants", variants},
        {"resultSlots", std::to_string(summary.results.slots)},
        {"needs", spellFlags(summary.needs(),
                             "Float64 Atomics64 Denormals RoundedDivide")},
        {"privateBytes", std::to_string(countPrivateBytes())},
        {"inspect", inspects ? "inspect" : "nullptr"},
        {"inexactCalls", std::to_string(inspector.countInexactCalls())},
        {"traps", table("char *const", "traps", describeTraps())},
        {"print", summary.prints.empty() ? "nullptr" : "print"},
        {"combine",
         summary.results.accumulators.empty() ? "nullptr" : "combine"},
        {"shapeValues", std::to_string(shapeValues)},
        {"knownValues", std::to_string(knownValues)},
        {"printsText",
         llvm::any_of(summary.prints, printsText) ? "true" : "false"},
        {"identity", table("U64", "identity", describeIdentity())},
        {"isFused", flag(fusedAttrName)},
        {"hasScan", holds<ScanOp, RunningOp>(nest) ? "true" : "false"},
        {"combinesInOrder", summary.results.areOrdered ? "true" : "false"},
        {"isTrusted", flag(trustedAttrName)},
        {"workValue", "0"},
        {"bodyLocation", describeBody()},
        {"surveys", table("Launch", "surveys", surveyRows)},
        {"evenDimensions", std::to_string(inspector.findEvenDimensions())},
        {"mayAbandon", summary.mayAbandon() ? "true" : "false"},
        {"isSearch", flag(searchAttrName)},
        {"hasAtomics",
         holds<AtomicOp, CompareExchangeOp>(nest) ? "true" : "false"},
        {"isInstrumented", flag(instrumentedAttrName)},
        {"isThreadLevel", flag(threadLevelAttrName)},
        {"isCooperative", flag(cooperativeAttrName)},
        {"isFollower", flag(followerAttrName)},
        {"isCoarse", flag(coarseAttrName)},
        {"mayRelay", summary.mayRelay() ? "true" : "false"},
        {"tokenValue", describeToken()}};
    text += "void *state;\nconst Loop loop = {\n";
    for (const auto &[field, value] : fields)
      text += formatv("    .{0} = {1},\n", field, value);
    return text + "};\n";
  }

private:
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
    const std::string base = indexOf(form.base);
    return initialiser(base, table("Term", "terms", terms));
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
             (access.isAtomic ? abi::AlwaysAtomic : 0) |
             (access.follows ? abi::FollowsStore : 0) |
             (wide.dependOn(access) ? abi::SteersWide : 0) |
             (access.op->hasAttr(privateAttrName) ? abi::Private : 0);
    std::uint64_t variesWith = 0;
    if (access.update && access.update->kind)
      commutes = static_cast<unsigned>(*access.update->kind);
    else if (access.update)
      commutes = commutesAs(access.update->effect);
    else if (access.isAtomic)
      commutes = commutesAs(access.buffer);
    if (auto store = dyn_cast<StoreOp>(access.op)) {
      if (isInvariant(store.getValue(), nest))
        commutes = commutesAs(store.getValue());
      else if (!analysis.isExact(access) && analysis.followsFromElement(store))
        commutes = UINT32_MAX - (&access - analysis.accesses.data());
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
        spellFlags(flags,
                   "Linear Inspected Steers Unreplayed "
                   "AlwaysAtomic Repeats Appends Tolerant Isolated "
                   "IsolatedIfAtomic Speculative Private Claims Replayed "
                   "FollowsStore SteersWide Windowed"),
        commutes, guard, offset, form, table("NoWrap", "noWraps", noWraps),
        std::to_string(variesWith) + "U", describeOrigin(access),
        elements[number], congruence.period, congruence.phase,
        access.root() ? 0
                      : views.try_emplace(arrayOf(access.buffer), views.size())
                            .first->second,
        describeProof(access), spellIndex(extents[number]),
        spellIndex(wide.numbers[number]), describeSoleUse(access));
  }

  std::string describeSoleUse(const Access &access) const {
    const Access *store = analysis.findSoleUse(access);
    return store ? std::to_string(store - analysis.accesses.data()) : "none";
  }

  std::string describeProof(const Access &access) {
    if (function->hasAttr(uncheckedAttrName))
      return std::to_string(values.indexOf(1));
    for (auto apart : function.getOps<ApartOp>())
      if (Array(apart.getBuffer(), apart.getDepth()) == arrayOf(access.buffer))
        return std::to_string(values.indexOf(apart.getCondition()));
    const Value holds =
        inspector.claims(access)
            ? buildIndifference(access, analysis, values.builder)
            : nullptr;
    return holds ? std::to_string(values.indexOf(holds)) : "none";
  }

  /// A wrapper's loop does all its accesses in the function that it is given.
  std::string describeBody() const {
    std::optional<FileLineColLoc> body;
    for (const Access &access : analysis.accesses) {
      const auto frames = framesOf(access.op->getLoc());
      const auto *inner =
          llvm::find_if(llvm::reverse(frames),
                        [&](const FileLineColLoc &frame) {
                          return &frame != &frames.back() &&
                                 !isSystemPath(frame.getFilename());
                        })
              .base();
      if (inner == frames.begin())
        return "nullptr";
      body = body ? body : inner[-1];
    }
    return body ? quote(describeLocation(*body)) : "nullptr";
  }

  std::string describeToken() {
    auto takers = function.getOps<RelayedOp>();
    return takers.empty()
               ? "none"
               : std::to_string(values.indexOf((*takers.begin()).getToken()));
  }

  Rows describeTraps() const {
    Rows rows = llvm::map_to_vector(
        summary.traps, [](TrapOp trap) { return quote(describeTrap(trap)); });
    if (summary.checksRaces())
      rows.push_back(
          quote("with this data, its iterations can only run in order"));
    return rows;
  }

  Rows describeIdentity() const {
    Rows rows;
    for (AccumulatorOp accumulator : summary.results.accumulators)
      for (const Attribute slot : accumulator.getIdentity()) {
        auto real = dyn_cast<FloatAttr>(slot);
        const APInt bits = real ? real.getValue().bitcastToAPInt()
                                : cast<IntegerAttr>(slot).getValue();
        rows.push_back(std::to_string(bits.getZExtValue()) + "U");
      }
    return rows;
  }

  Rows describeRoots() {
    return llvm::map_to_vector(roots.keys(), [&](RootOp root) -> std::string {
      const unsigned address = values.indexOf(root.getAddress());
      std::string size = "none";
      if (root.getSizeAttr())
        size = std::to_string(values.indexOf(root.getSizeAttr().getInt()));
      return initialiser(quoteName(root.getName()), address, size);
    });
  }

  bool precedesNest(Value value) const {
    Operation *op = value.getDefiningOp();
    return !op || constantOf(value) || op->isBeforeInBlock(nest);
  }

  template <typename Op>
  std::string describeCell(Op op, abi::Mode mode, unsigned commutes) {
    Builder &builder = values.builder;
    Value address = op.getAddress();
    values.computeBeforeNest(address);
    if (precedesNest(op.getGuard()) && constantOf(op.getGuard()) != -1)
      address = builder.select(op.getGuard(), address, builder.i64(0));
    return formatv("{{{0}, {1}, {2}, {3}, {4}}", quoteName(op.getName()),
                   values.indexOf(address), byteWidth(op.getValue().getType()),
                   spell(mode), commutes);
  }

  Rows describeReadCells() {
    Rows rows;
    for (auto load : llvm::to_vector(function.getOps<HostLoadOp>()))
      if (!load.getUnchecked() && !load.getUpdate())
        rows.push_back(describeCell(load, abi::Mode::Read, 0));
    return rows;
  }

  Rows describeWrittenCells() {
    Rows rows;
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

  /// The most that any kernel has.
  std::uint64_t countPrivateBytes() const {
    const std::uint64_t bytes = privateBytesOf(nest);
    return bytes <= mostPrivateBytes || function->hasAttr(threadLevelAttrName)
               ? bytes
               : manyPrivateBytes;
  }

  const Summary &summary;
  NestOp nest;
  func::FuncOp function;
  const AccessAnalysis &analysis;
  const Inspector &inspector;
  Values &values;
  Nodes nodes;
  const SmallVector<unsigned> elements, extents;
  const WideExtents wide;
  llvm::MapVector<RootOp, unsigned> roots;
  std::map<decltype(Polynomial::terms), Value> polynomials;
  DenseMap<Array, unsigned> views;
  DenseMap<Value, unsigned> storedValues;
};

} // namespace

std::string quoteName(StringRef name) {
  return c::quote(("'" + name + "'").str());
}

std::string describeTrap(TrapOp trap) {
  if (framesOf(trap.getLoc()).empty())
    return trap.getMessage().str();
  if (trap.getEnding() > Ending::Thrown)
    return trap.getMessage().str() + " (" +
           describeLocation(framesOf(trap.getLoc()).back()) + ")";
  const bool isTask =
      trap->getParentOfType<func::FuncOp>()->hasAttr(threadLevelAttrName);
  return describeLocation(trap.getLoc()) + ": " + trap.getMessage().str() +
         (isTask ? " in a thread-level task" : " in a parallel loop") +
         describeCallers(trap.getLoc());
}

bool holdsFloat(Value value) {
  auto bits = value.getDefiningOp<arith::BitcastOp>();
  return isa<FloatType>(value.getType()) ||
         (bits && isa<FloatType>(bits.getIn().getType()));
}

std::string printTables(const Summary &summary, const Inspector &inspector,
                        const KernelTexts &kernels, Values &values) {
  return TablePrinter(summary, inspector, values).run(kernels);
}

} // namespace tornado::stub
