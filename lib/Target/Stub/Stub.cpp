// Prints the host's side of a nest as C++: the code around it, its inspector,
// and its calls of printf. A buffer is printed as its address.

#include "../C/Printer.h"
#include "Completion.h"
#include "Tables.h"
#include "Work.h"
#include "tornado/AbiCalls.h"
#include "tornado/Dialect/Elements.h"
#include "tornado/Dialect/Libm.h"

#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using llvm::formatv;

namespace tornado {
namespace stub {
namespace {

using c::Expression;
using c::Precedence;
using c::typeName;

/// A value of a type, from the 64-bit word that holds its bits.
std::string fromWord(Type type, const Twine &word) {
  if (type.isF32())
    return ("as_float((int)" + word + ")").str();
  if (type.isF64())
    return ("as_double((long)" + word + ")").str();
  return ("(" + typeName(type) + ")" + word).str();
}

/// The pointer that an address is an offset from.
Value baseOf(Value address) {
  while (auto sum = address.getDefiningOp<arith::AddIOp>())
    address = sum.getLhs();
  return address;
}

/// Those through which a loop may reach a GPU's own memory.
ValueSet findPointers(func::FuncOp function) {
  ValueSet pointers;
  auto add = [&](Value address) {
    const Value base = baseOf(address);
    auto parameter = dyn_cast<BlockArgument>(base);
    if (!constantOf(base) &&
        !(parameter &&
          function.getArgAttr(parameter.getArgNumber(), variableAttrName)))
      pointers.insert(base);
  };
  for (Operation &op : function.front())
    TypeSwitch<Operation *>(&op).Case<RootOp, HostLoadOp, HostStoreOp>(
        [&](auto user) { add(user.getAddress()); });
  return pointers;
}

class StubPrinter : c::Printer {
public:
  StubPrinter(const Summary &summary, std::string tables)
      : summary(summary), tables(std::move(tables)),
        mayAbandon(summary.mayAbandon()), mayRelay(summary.mayRelay()) {}
  using Printer::takeText;

  void printInspector(NestOp inspector, Values &values, bool mayReadAstray) {
    startFunction();
    isInspector = true;
    checksLoads = mayReadAstray;
    open("bool inspect(const U64 *values, const I64 *lower, const I64 *upper, "
         "Inspection *inspection)");
    ValueSet captures;
    getUsedValuesDefinedAbove(inspector.getRegion(), captures);
    for (const Value value : captures) {
      auto root = value.getDefiningOp<RootOp>();
      if (auto accumulator = value.getDefiningOp<AccumulatorOp>())
        startTotal(accumulator);
      else if (Operation *op = value.getDefiningOp();
               op && op->getNumOperands() == 0 && !isa<AskOp>(op))
        print(op);
      else
        define(value, fromWord(value.getType(),
                               "values[" +
                                   Twine(values.indexOf(root ? root.getAddress()
                                                             : value)) +
                                   "]"));
    }
    inspector.walk([&](AllocaOp memory) { allocateGrowing(memory); });
    line("const auto visit = inspection->visit;");
    line("U64 iteration = 0;");
    for (const BlockArgument counter : inspector.getBody()->getArguments())
      open(formatv("for (long {0} = lower[{1}]; {0} < upper[{1}]; ++{0})",
                   declare(counter), counter.getArgNumber()));
    open(Twine());
    printBlock(*inspector.getBody());
    close();
    line(holds<TrapOp>(inspector) ? "done: ++iteration;" : "++iteration;");
    if (endsIterations)
      statement("inspection->restore(inspection);");
    for (unsigned open = inspector.getBody()->getNumArguments(); open > 0;
         --open)
      close();
    line("return true;");
    close();
    isInspector = false;
  }

  void printPrints() {
    open("void print(U32 site, const U64 *words)");
    for (auto [site, original] : llvm::enumerate(summary.prints)) {
      PrintOp print = original;
      std::string arguments = c::quote(print.getFormat());
      for (auto [index, type] :
           llvm::enumerate(print.getArguments().getTypes()))
        arguments += ", " + fromWord(type, "words[" + Twine(index) + "]");
      line("if (site == " + Twine(site) + ") printTo(" +
           (print.getToStderr() ? "stderr, " : "stdout, ") + arguments + ");");
    }
    close();
  }

  void printCombine() {
    startFunction();
    open("void combine(U64 *values, const U64 *results)");
    for (AccumulatorOp accumulator : summary.results.accumulators) {
      Block &body = accumulator.getCombiner().front();
      const unsigned first = summary.results.slotOf(accumulator),
                     slots = accumulator.getIdentity().size();
      for (const BlockArgument state : body.getArguments())
        define(state,
               fromWord(state.getType(),
                        Twine(state.getArgNumber() < slots ? "values["
                                                           : "results[") +
                            Twine(first + state.getArgNumber() % slots) + "]"));
      printBlock(body);
      for (auto [slot, value] :
           llvm::enumerate(body.getTerminator()->getOperands())) {
        const Type type = value.getType();
        const StringRef toBits = type.isF32()   ? "(uint)as_int"
                                 : type.isF64() ? "as_long"
                                                : "";
        statement(formatv("values[{0}] = {1}({2});", first + slot, toBits,
                          use(value)));
      }
    }
    close();
  }

  /// `watches` has the abi::Watch bits of what the loop might set.
  void printEntry(func::FuncOp function, unsigned watches,
                  const ValueSet &used) {
    startFunction();
    pointers = used;
    SmallVector<std::string> parameters, names;
    for (const Value parameter : function.getArguments()) {
      const Type type = parameter.getType();
      const std::string name = declare(parameter);
      names.push_back(name);
      parameters.push_back(
          (type.isF32() || type.isF64() ? typeName(type) : "long") + " " +
          name);
      if (byteWidth(type) < 8 && !type.isF32())
        bind(parameter, {"(" + typeName(type) + ")" + name, Precedence::Unary});
    }
    open("extern \"C\" bool " + stubSymbol(function) + "(" +
         llvm::join(parameters, ", ") + ")");
    watched = watches;
    ownCall = stubSymbol(function) + "(" + llvm::join(names, ", ") + ")";
    printBlock(function.front());
    statement("return !tornado_undo(&" + tables + "::loop);");
    close();
  }

private:
  /// The pointers that the loop is known to use so far, and that may be a
  /// GPU's.
  SmallVector<std::string> pointersBefore(Operation *op) {
    SmallVector<std::string> known;
    for (const Value pointer : pointers)
      if (Operation *source = pointer.getDefiningOp();
          !source || source->isBeforeInBlock(op))
        known.push_back(use(pointer));
    return known;
  }

  void declineUnless(Operation *op, const Twine &condition, StringRef cause) {
    const SmallVector<std::string> known = pointersBefore(op);
    open("if (!" + condition + ")");
    line("const long pointers[] = {" + llvm::join(known, ", ") +
         (known.empty() ? "0};" : "};"));
    line(formatv(
        "tornado_decline(&{0}::loop, {1}, (const ulong *)pointers, {2});",
        tables, c::quote(cause), known.size()));
    line("return false;");
    close();
  }

  /// Empty if the address cannot be a GPU's.
  std::string isOnDevice(Value address) {
    const Value base = baseOf(address);
    if (!pointers.contains(base))
      return "";
    std::string &flag = deviceFlags[base];
    if (flag.empty()) {
      flag = freshName("on_device");
      statement("const bool " + flag + " = is_on_device(" + use(base) + ");");
    }
    return flag;
  }

  Expression expressHostLoad(HostLoadOp load) {
    const std::string type = typeName(load.getType()),
                      flag = isOnDevice(load.getAddress()),
                      address = use(load.getAddress());
    Expression value = read(load.getType(), address);
    if (!flag.empty())
      value.text = formatv("({0} ? read_device<{1}>(&{2}::loop, {3}) : {4})",
                           flag, type, tables, address, value.text);
    if (constantOf(load.getGuard()) == -1)
      return value;
    return {"(" + type + ")(" + use(load.getGuard(), Precedence::Comparison) +
                " ? " + value.text + " : 0)",
            Precedence::Unary, true};
  }

  void allocateGrowing(AllocaOp memory) {
    if (!memory.getCapacity())
      return;
    const std::string name = declare(memory);
    statement(formatv("const Block {0}({1} * {2});", name, memory.getSize(),
                      use(memory.getCapacity(), Precedence::Unary)));
    statement("if (!" + name + ".address) return false;");
    bind(memory, {name + ".address", Precedence::Atom});
  }

  void checkReadable(const std::string &at, Type type) {
    statement(formatv("if (inspection->doubts && !inspection->canRead("
                      "inspection, {0}, {1})) return false;",
                      at, byteWidth(type)));
  }

  Expression expressLoad(LoadOp load) {
    std::string at = address(load.getBuffer(), load.getOffset());
    if (checksLoads && load.getBuffer().getType().getSpace() == Space::Global) {
      at = defineAddress(at);
      checkReadable(at, load.getType());
    }
    return read(load.getType(), at);
  }

  Expression expressLibm(LibmOp libm) {
    Expression result =
        call("__builtin_" + libm.getFunction() +
                 (libm.getArguments()[0].getType().isF32() ? "f" : ""),
             libm.getArguments());
    if (isInspector && isInexactCall(libm))
      result.text = formatv("nudge({0}, inspection->nudges >> {1})",
                            result.text, inexactCalls++ % 16 * 2);
    return result;
  }

  std::string defineAddress(const std::string &value) {
    const std::string name = freshName("address");
    statement("const long " + name + " = " + value + ";");
    return name;
  }

  std::string address(Value buffer, Value offset) {
    return use(buffer, Precedence::Sum) + " + " +
           use(offset, Precedence::Product);
  }

  static Expression read(Type type, const std::string &address) {
    return {"read_at<" + typeName(type) + ">(" + address + ")",
            Precedence::Atom, true};
  }

  std::optional<Expression> express(Operation *op) override {
    return TypeSwitch<Operation *, std::optional<Expression>>(op)
        .Case([&](RowOp row) {
          return Expression{use(row.getAddress(), Precedence::Atom)};
        })
        .Case([&](LoadOp load) { return expressLoad(load); })
        .Case([&](HostLoadOp load) { return expressHostLoad(load); })
        .Case(
            [&](ReadableOp) { return call("is_readable", op->getOperands()); })
        .Case([&](ResidentOp) {
          return call("(long)tornado_resident", op->getOperands());
        })
        .Case([&](AskOp ask) {
          return Expression{
              formatv(
                  "(long)tornado_ask(&{0}::loop, tornado::abi::Question({1}))",
                  tables, static_cast<unsigned>(ask.getQuestion())),
              Precedence::Unary, true};
        })
        .Case([&](LibmOp libm) { return expressLibm(libm); })
        .Case([&](RelayedOp relayed) {
          return call(readerOf(relayed), relayed.getOperands());
        })
        .Default(std::nullopt);
  }

  /// An inspector meets a scan only when it runs every iteration, in order.
  void startTotal(AccumulatorOp accumulator) {
    OpBuilder builder(accumulator);
    const Value identity = accumulator.buildIdentity(builder)[0];
    print(identity.getDefiningOp());
    statement(typeName(identity.getType()) + " " + declare(accumulator) +
              " = " + use(identity) + ";");
  }

  void printScan(ScanOp scan) {
    Block &combiner = scan.getAccumulator()
                          .getDefiningOp<AccumulatorOp>()
                          .getCombiner()
                          .front();
    define(combiner.getArgument(1), use(scan.getShare()));
    define(scan, use(scan.getAccumulator()));
    bind(combiner.getArgument(0), {use(scan)});
    printBlock(combiner);
    statement(use(scan.getAccumulator()) + " = " +
              use(combiner.getTerminator()->getOperand(0)) + ";");
  }

  void printStore(StoreOp store) {
    const Type type = store.getValue().getType();
    const std::string at =
        defineAddress(address(store.getBuffer(), store.getOffset()));
    if (store.getBuffer().getType().getSpace() == Space::Global) {
      endsIterations = true;
      if (checksLoads)
        checkReadable(at, type);
      statement(formatv("inspection->save(inspection, {0}, {1});", at,
                        byteWidth(type)));
    }
    statement(formatv("write_at<{0}>({1}, {2});", typeName(type), at,
                      use(store.getValue())));
  }

  void printNote(NoteOp note) {
    const Value last = note.getLast() ? note.getLast() : note.getOffset();
    if (!note.getLast())
      statement(formatv("if (visit) visit(inspection, {0}, {1}, iteration);",
                        note.getAccess(),
                        address(note.getBuffer(), note.getOffset())));
    if (note.getSummed())
      return;
    if (LoadOp slot = slotOf(note.getBuffer());
        note.getBuffer().getDefiningOp<RowOp>())
      return statement(
          formatv("inspection->noteRow(inspection, {0}, {1}, {2}, {3}, {4});",
                  note.getAccess(),
                  slot ? address(slot.getBuffer(), slot.getOffset()) : "0",
                  use(note.getBuffer()), use(note.getOffset()), use(last)));
    for (const Value offset : note.getOperands().drop_front())
      statement(formatv("write_extent(inspection->offsets[{0}], {1});",
                        note.getAccess(), use(offset)));
  }

  void printReasonsToStay(LaunchOp launch, const std::string &work) {
    std::string isSmall = "(ulong)" + work + " < tornado_small_work";
    for (const std::string &pointer : pointersBefore(launch))
      isSmall += " && is_known_host(" + pointer + ")";
    line("if (" + isSmall + ") return false;");
    if (watched & abi::Errno &&
        launch->getParentOp()->hasAttr(followerAttrName))
      line("if (&tornado_errno_helper) return false;");
    if (watched)
      declineUnless(
          launch, "!(tornado_watched & " + Twine(watched) + ")",
          watched & abi::Errno
              ? "the program goes on to test errno or the floating-point flags"
              : "the program goes on to test the floating-point flags");
    if (launch->getParentOp()->hasAttr(atomicAttrName))
      declineUnless(
          launch, "tornado_is_alone()",
          "its updates must be atomic towards the program's other threads");
  }

  void printLaunch(LaunchOp launch) {
    auto words = llvm::map_to_vector(launch.getValues(),
                                     [&](Value value) { return use(value); });
    const std::string work = freshName("work");
    statement("const long " + work + " = " + std::exchange(words[0], work) +
              ";");
    if (!launch->getParentOp()->hasAttr(threadLevelAttrName))
      printReasonsToStay(launch, work);
    statement("const long values[] = {" + llvm::join(words, ", ") + "};");
    if (summary.results.slots)
      line("ulong results[" + Twine(summary.results.slots) +
           (mayRelay ? " + 1] = {};" : "];"));
    line("if (!tornado_launch(&" + tables + "::loop, (const ulong *)values, " +
         (summary.results.slots ? "results" : "nullptr") + ")) return " +
         (mayAbandon ? "tornado_retries() && " + ownCall : "false") + ";");
    if (!summary.traps.empty())
      line("tornado_end_if_trapped(&" + tables + "::loop);");
  }

  void printHostStore(HostStoreOp store) {
    const std::string flag = isOnDevice(store.getAddress()),
                      type = typeName(store.getValue().getType()),
                      address = use(store.getAddress()),
                      value = use(store.getValue());
    std::string code =
        formatv("write_result<{0}>({1}, {2}, {3}, {4});", type, address, value,
                quoteName(store.getName()), holdsFloat(store.getValue()));
    if (!flag.empty())
      code = formatv("{0} ? write_device<{1}>(&{2}::loop, {3}, {4}) : {5}",
                     flag, type, tables, address, value, code);
    statement((constantOf(store.getGuard()) == -1
                   ? ""
                   : "if (" + use(store.getGuard()) + ") ") +
              code);
  }

  void printRehearsal(RehearseOp rehearsal) {
    c::guardDivisions(rehearsal);
    std::string inputs = "0";
    for (auto [own, input] : llvm::zip(rehearsal.getBody()->getArguments(),
                                       rehearsal.getInputs())) {
      define(own, use(input));
      inputs += ", " + use(own);
    }
    const std::string extent = freshName("extent");
    open(formatv("const Extent {0} = rehearse({1}, {{{2}}, [&](Rehearsal &at)",
                 extent, rehearsal.getLimit(), inputs));
    printBlock(*rehearsal.getBody());
    close(");");
    bind(rehearsal.getBegin(), {extent + ".begin"});
    bind(rehearsal.getEnd(), {extent + ".end"});
  }

  void printStatement(Operation *op) override {
    TypeSwitch<Operation *>(op)
        .Case([&](AllocaOp alloca) {
          if (alloca.getCapacity())
            return;
          const std::string name = declare(alloca);
          statement(
              formatv("alignas(16) char {0}[{1}];", name, alloca.getSize()));
          bind(alloca, {"(long)" + name, Precedence::Unary});
        })
        .Case([&](StoreOp store) { printStore(store); })
        .Case([&](ScanOp scan) { printScan(scan); })
        .Case([&](NoteOp note) { printNote(note); })
        .Case([&](TrapOp trap) {
          if (!isInspector)
            return statement("tornado_stop(" + c::quote(describeTrap(trap)) +
                             ");");
          statement("inspection->doubts = true;");
          statement("goto done;");
        })
        .Case([&](RequireOp require) {
          declineUnless(require, use(require.getCondition(), Precedence::Unary),
                        require.getCause());
        })
        .Case([&](RehearseOp rehearsal) { printRehearsal(rehearsal); })
        .Case([&](TouchOp touch) {
          statement(formatv("if (!at.touch({0}, {1}, {2})) return;",
                            use(touch.getOffset()), touch.getWidth(),
                            touch.getWrites()));
        })
        .Case([&](LaunchOp launch) { printLaunch(launch); })
        .Case([&](ResultOp result) {
          unsigned slot = summary.results.slotOf(result.getAccumulator());
          for (const Value value : result.getValues())
            define(value,
                   fromWord(value.getType(), "results[" + Twine(slot++) + "]"));
        })
        .Case([&](HostStoreOp store) { printHostStore(store); })
        .Case([&](RelayOp relay) {
          if (mayRelay)
            statement(formatv("write_at({0}, results[{1}]);",
                              use(relay.getAddress()), relay.getSlots()));
        })
        .Case([](AccumulatorOp) {})
        .Default(
            [](Operation *other) { other->emitOpError("has no C++ form"); });
  }

  const Summary &summary;
  std::string tables, ownCall;
  /// See findPointers.
  ValueSet pointers;
  DenseMap<Value, std::string> deviceFlags;
  const bool mayAbandon, mayRelay;
  bool isInspector = false, checksLoads = false, endsIterations = false;
  unsigned inexactCalls = 0, watched = 0;
};

/// The abi::Watch bits of what the sequential loop might set.
unsigned watchesOf(func::FuncOp function) {
  unsigned watches = 0;
  function.walk([&](Operation *op) {
    if (auto libm = dyn_cast<LibmOp>(op);
        libm && findLibmFunction(libm.getFunction())->maySetErrno())
      watches |= abi::Errno;
    if (isa<LibmOp, arith::ArithFastMathInterface, arith::FPToSIOp,
            arith::FPToUIOp, arith::SIToFPOp, arith::UIToFPOp>(op))
      watches |= abi::FloatFlags;
  });
  return watches;
}

/// See abi::Note.
std::string printNote(const Images &code) {
  return formatv(
      R"(asm(".pushsection .note.tornado,\"a\",%note; .balign 4; ")"
      R"(".long {0}, {1}, {2}; .asciz \"{3}\"; .long {4:d}, {5}; .popsection");)",
      sizeof abi::noteName, sizeof(abi::Note), TORNADO_ABI_VERSION,
      StringRef(abi::noteName), !code.opencl.empty(),
      code.ptx.empty() ? "0" : targetOf(code.ptx[0]).take_while(llvm::isDigit));
}

/// Another thread may own a variable that this call's loop left alone.
void storeOnlyChanges(func::FuncOp function) {
  for (auto store : function.getOps<HostStoreOp>())
    for (auto seed : function.getOps<HostLoadOp>()) {
      if (!seed.getUnchecked() || seed.getUpdate() || store.getUpdate() ||
          seed.getAddress() != store.getAddress() ||
          seed.getType() != store.getValue().getType())
        continue;
      Builder builder(store);
      store.getGuardMutable().assign(
          builder.bitAnd(builder.compare(arith::CmpIPredicate::ne,
                                         builder.toBits(store.getValue()),
                                         builder.toBits(seed)),
                         store.getGuard()));
    }
}

} // namespace
} // namespace stub

StringRef stubPrelude() {
  return
#include "tornado/Version.text"
      "\n"
#include "tornado/Abi.text"
      "\n"
#include "tornado/AbiCalls.text"
      "\n"
#include "tornado/Prelude.text"
      ;
}

std::string stubSymbol(func::FuncOp function) {
  return "tornado_stub_" + function.getName().str();
}

std::string printStub(func::FuncOp function, const KernelTexts &kernels) {
  const Summary summary(nestOf(function));
  const unsigned watches = stub::watchesOf(function);
  const Inspector inspector(summary.analysis, Inspector::For::Host);
  stub::Values values(summary.nest);
  // The first value, where the stub's own test looks for it.
  values.indexOf(stub::estimateWork(summary.analysis, values.builder));

  const std::string space = function.getName().str();
  stub::StubPrinter printer(summary, space);
  IRMapping mapping;
  if (NestOp copy = function->hasAttr(threadLevelAttrName)
                        ? nullptr
                        : inspector.build(mapping)) {
    noteEndsOfLoops(copy);
    c::guardDivisions(copy);
    printer.printInspector(copy, values, inspector.mayReadAstray());
    copy.erase();
  }
  if (!summary.prints.empty())
    printer.printPrints();
  if (!summary.results.accumulators.empty())
    printer.printCombine();
  const std::string helpers = printer.takeText();
  const std::string tables =
      stub::printTables(summary, inspector, kernels, values);

  stub::storeOnlyChanges(function);
  // As operands, the pointers outlive the clean-up, and get names.
  const ValueSet pointers = stub::findPointers(function);
  llvm::for_each(pointers,
                 [&](Value pointer) { values.computeBeforeNest(pointer); });
  values.builder.make<LaunchOp>(values.widen(), pointers.getArrayRef());
  for (Operation &op :
       llvm::make_early_inc_range(llvm::reverse(function.front())))
    if (isa<NestOp, VariantOp, PrivatizedOp, ApartOp>(op) ||
        (!isa<AccumulatorOp>(op) && isOpTriviallyDead(&op)))
      op.erase();
  printer.printEntry(function, watches, pointers);
  return formatv("\n// The parallel loop at {0}\nnamespace {{\nnamespace {1} "
                 "{{\nusing namespace tornado::abi;\n{2}{3}} // namespace "
                 "{1}\n} // namespace\n\n{4}{5}\n",
                 c::quote(describeLocation(function.getLoc())), space, helpers,
                 tables, printer.takeText(),
                 stub::printNote(
                     kernels.at(kernelModuleName(function, /*forCpu=*/false))));
}

} // namespace tornado
