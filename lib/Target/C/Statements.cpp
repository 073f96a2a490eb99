#include "Printer.h"

#include "tornado/Dialect/Libm.h"

#include "llvm/Support/Regex.h"

using namespace mlir;

namespace tornado::c {

static constexpr std::size_t maxInlineLength = 60;

std::string typeName(Type type) {
  if (auto vector = dyn_cast<VectorType>(type))
    return (vector.getElementType().isInteger(1)
                ? "int"
                : typeName(vector.getElementType())) +
           std::to_string(vector.getNumElements());
  if (type.isF32())
    return "float";
  if (type.isF64())
    return "double";
  switch (type.isIntOrFloat() ? type.getIntOrFloatBitWidth() : 64) {
  case 1:
    return "bool";
  case 8:
    return "char";
  case 16:
    return "short";
  case 32:
    return "int";
  default:
    return "long";
  }
}

std::string quote(StringRef text) {
  std::string quoted;
  llvm::raw_string_ostream(quoted).write_escaped(text);
  return '"' + quoted + '"';
}

/// Only names that no version of C, C++ or OpenCL C can have taken are kept.
static bool isReserved(StringRef name) {
  static const llvm::Regex families(
      "^(u?(char|short|int|long)|float|double|half|bool|quad|complex|imaginary)"
      "([0-9x]*)$|"
      "^(as|any|atom|atomic|cl|convert|fast|get|half|image|is|native|read|"
      "erfc|exp|log|rounded|sqrt|sub|"
      "work|write)_|"
      "^(vload|vstore|image[123]d)|_t$|^[A-Z][A-Z0-9_]+$");
  static const llvm::StringSet<> words = {
      "abi",         "all",      "and",       "any",       "asm",
      "at",          "auto",     "barrier",   "break",     "case",
      "catch",       "class",    "clz",       "concept",   "const",
      "constant",    "continue", "default",   "delete",    "do",
      "done",        "else",     "enum",      "explicit",  "export",
      "extern",      "false",    "fmax",      "fmin",      "for",
      "friend",      "generic",  "global",    "goto",      "if",
      "inline",      "kernel",   "linux",     "local",     "loop",
      "max",         "min",      "mutable",   "namespace", "new",
      "not",         "operator", "or",        "pipe",      "popcount",
      "printf",      "private",  "protected", "public",    "register",
      "requires",    "restrict", "results",   "return",    "signed",
      "sizeof",      "static",   "struct",    "switch",    "template",
      "this",        "throw",    "true",      "try",       "typedef",
      "typename",    "typeof",   "uniform",   "union",     "unix",
      "unsigned",    "using",    "values",    "vec_step",  "virtual",
      "void",        "volatile", "while",     "xor",       "bitand",
      "bitor",       "compl",    "decltype",  "typeid",    "inspection",
      "shuffle_xor", "inspect",  "lower",     "upper",     "tornado",
      "opaque",      "nudge",    "iteration", "visit",     "rehearse",
      "Rehearsal",   "Extent"};
  return words.contains(name) || findLibmFunction(name) || families.match(name);
}

std::string Printer::freshName(StringRef hint) {
  std::string stem;
  for (const char character : hint)
    if (llvm::isAlnum(character) || (character == '_' && !stem.empty()))
      stem += character;
  if (stem.empty() || llvm::isDigit(stem[0]))
    stem = "t" + std::to_string(temporaries++);
  if (isReserved(stem))
    stem = "my_" + stem;
  std::string name = stem;
  for (unsigned copy = 2; !names.insert(name).second; ++copy)
    name = stem + "_" + std::to_string(copy);
  return name;
}

std::string Printer::declare(Value value) {
  const std::string name = freshName(nameOf(value.getLoc()));
  bind(value, {name});
  return name;
}

void Printer::define(Value value, const std::string &initializer) {
  line("const " + typeName(value.getType()) + " " + declare(value) + " = " +
       initializer + ";");
}

void Printer::startFunction() {
  names.clear();
  temporaries = 0;
}

void Printer::line(const Twine &code) {
  if (!code.isTriviallyEmpty())
    text.append(std::size_t{2} * depth, ' ');
  text += code.str() + '\n';
}

void Printer::flushLoads() {
  for (const Value value : std::exchange(waitingLoads, {}))
    define(value, std::string(expressions[value].text));
}

void Printer::statement(const Twine &code) {
  flushLoads();
  line(code);
}

void Printer::open(const Twine &code) {
  statement(code + (code.isTriviallyEmpty() ? "{" : " {"));
  ++depth;
}

void Printer::close(StringRef after) {
  --depth;
  line("}" + after);
}

std::string Printer::use(Value value, Precedence context) {
  llvm::erase(waitingLoads, value);
  const Expression &expression = expressions[value];
  return expression.precedence < context ? "(" + expression.text + ")"
                                         : expression.text;
}

void Printer::printBlock(Block &block) {
  for (Operation &op : block)
    if (!op.hasTrait<OpTrait::IsTerminator>())
      print(&op);
}

void Printer::print(Operation *op) {
  if (auto branch = dyn_cast<scf::IfOp>(op))
    return printIf(branch);
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return printFor(loop);
  if (auto loop = dyn_cast<scf::WhileOp>(op))
    return printWhile(loop);

  std::optional<Expression> expression = express(op);
  if (!expression)
    expression = expressArithmetic(op);
  if (!expression)
    return printStatement(op);
  const Value value = op->getResult(0);
  for (const Value operand : op->getOperands())
    expression->readsMemory |= expressions[operand].readsMemory;
  Operation *user = value.hasOneUse() ? *value.user_begin() : nullptr;
  // These mention an operand twice, or evaluate it in every iteration.
  const bool isInlined = user && user->getBlock() == op->getBlock() &&
                         nameOf(value.getLoc()).empty() &&
                         expression->text.size() <= maxInlineLength &&
                         !isa<scf::ForOp, arith::CmpFOp>(user);
  if (op->getNumOperands() != 0 && !isInlined)
    return define(value, expression->text);
  if (expression->readsMemory)
    waitingLoads.push_back(value);
  bind(value, std::move(*expression));
}

/// All sources are read before any target changes.
void Printer::assign(ValueRange targets, ValueRange sources) {
  SmallVector<std::pair<Value, std::string>> moves;
  for (auto [target, source] : llvm::zip(targets, sources))
    if (std::string from = use(source);
        from != use(target) && !source.getDefiningOp<UndefinedOp>())
      moves.emplace_back(target, std::move(from));
  for (auto [index, move] : llvm::enumerate(moves)) {
    const std::string &from = move.second;
    if (llvm::none_of(
            ArrayRef(moves).take_front(index), [&](const auto &earlier) {
              return from.find(use(earlier.first)) != std::string::npos;
            }))
      continue;
    const std::string copy = freshName("");
    statement("const " + typeName(move.first.getType()) + " " + copy + " = " +
              from + ";");
    move.second = copy;
  }
  for (const auto &[target, from] : moves)
    statement(use(target) + " = " + from + ";");
}

void Printer::printIf(scf::IfOp branch) {
  const std::string condition = use(branch.getCondition());
  for (const Value result : branch.getResults())
    statement(typeName(result.getType()) + " " + declare(result) + " = 0;");
  open("if (" + condition + ")");
  printBlock(*branch.thenBlock());
  assign(branch.getResults(), branch.thenYield().getOperands());
  if (Block *otherwise = branch.elseBlock();
      otherwise &&
      (branch.getNumResults() || !otherwise->without_terminator().empty())) {
    --depth;
    open("} else");
    printBlock(*otherwise);
    assign(branch.getResults(), branch.elseYield().getOperands());
  }
  close();
}

void Printer::printFor(scf::ForOp loop) {
  for (auto [carried, initial, result] : llvm::zip(
           loop.getRegionIterArgs(), loop.getInitArgs(), loop.getResults())) {
    statement(typeName(carried.getType()) + " " + declare(carried) + " = " +
              use(initial) + ";");
    bind(result, expressions[carried]);
  }
  const Value counter = loop.getInductionVar();
  const StringRef hint = nameOf(counter.getLoc());
  const std::string name = freshName(hint.empty() ? "k" : hint);
  bind(counter, {name});
  if (auto times = loop->getAttrOfType<IntegerAttr>(unrollAttrName))
    statement("#pragma unroll " + Twine(times.getInt()));
  if (auto shape = loop->getAttrOfType<DenseI32ArrayAttr>(vectorizeAttrName))
    statement("#pragma clang loop vectorize_width(" + Twine(shape[0]) +
              ") interleave_count(" + Twine(shape[1]) + ")");
  open("for (" + typeName(counter.getType()) + " " + name + " = " +
       use(loop.getLowerBound()) + "; " + name + " < " +
       use(loop.getUpperBound(), Precedence::Shift) + "; " +
       (constantOf(loop.getStep()) == 1 ? "++" + name
                                        : name + " += " + use(loop.getStep())) +
       ")");
  printBlock(*loop.getBody());
  assign(loop.getRegionIterArgs(), loop.getYieldedValues());
  close();
}

void Printer::printWhile(scf::WhileOp loop) {
  const auto initials = llvm::map_to_vector(
      loop.getInits(), [&](Value value) { return use(value); });
  for (auto [carried, initial] : llvm::zip(loop.getBeforeArguments(), initials))
    statement(typeName(carried.getType()) + " " + declare(carried) + " = " +
              initial + ";");
  for (auto [result, forwarded] :
       llvm::zip(loop.getResults(), loop.getAfterArguments())) {
    statement(typeName(result.getType()) + " " + declare(result) + " = 0;");
    bind(forwarded, expressions[result]);
  }
  open("for (;;)");
  printBlock(*loop.getBeforeBody());
  const std::string goesOn =
      use(loop.getConditionOp().getCondition(), Precedence::Unary);
  assign(loop.getResults(), loop.getConditionOp().getArgs());
  statement("if (!" + goesOn + ") break;");
  printBlock(*loop.getAfterBody());
  assign(loop.getBeforeArguments(), loop.getYieldOp().getOperands());
  close();
}

} // namespace tornado::c
