// What LLVM IR remembers of the source: places and names.

#include "Steps.h"
#include "tornado/Support/SourcePath.h"

#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;

namespace tornado::extract {

mlir::Location toLocation(mlir::MLIRContext *context,
                          const DebugLoc &location) {
  if (!location)
    return mlir::UnknownLoc::get(context);
  if (location.getLine() == 0)
    return toLocation(context, location.getInlinedAt());

  const mlir::Location place = mlir::FileLineColLoc::get(
      context, sourcePath(*location), location.getLine(), location.getCol());
  if (!location.getInlinedAt())
    return place;
  return mlir::CallSiteLoc::get(place,
                                toLocation(context, location.getInlinedAt()));
}

DebugLoc loopLocation(const Instruction &backEdge) {
  for (const MDOperand &operand :
       backEdge.getMetadata(LLVMContext::MD_loop)->operands())
    if (auto *start = dyn_cast_or_null<DILocation>(operand.get()))
      return start;
  return backEdge.getDebugLoc();
}

/// Clang names a temporary after the operation that made it.
static bool isGenerated(StringRef name) {
  static constexpr StringLiteral stems[] = {
      "add",     "agg",     "and",    "arraydecay", "arrayidx", "bf",
      "call",    "cmp",     "coerce", "cond",       "conv",     "dec",
      "div",     "fneg",    "idx",    "idxprom",    "inc",      "incdec",
      "lnot",    "loadedv", "mul",    "neg",        "not",      "or",
      "ref",     "rem",     "retval", "shl",        "shr",      "spec",
      "sub",     "storedv", "tobool", "xor",        "cleanup",  "storemerge",
      "sh_prom", "narrow",  "reass",  "sext",       "vla"};
  return name.starts_with("_") || is_contained(stems, name.rtrim("0123456789"));
}

std::string sourceName(const Value *value) {
  if (markerOf(value) == Marker::HostLoad)
    return textOf(*cast<CallBase>(value)).str();
  std::string name = value->getName().str();
  if (isa<GlobalValue>(value)) {
    name = demangle(name);
    name = name.substr(name.find_last_of(":.") + 1);
    if (name.empty() || name == "str" || isDigit(name.front()))
      return "text";
  }
  const StringRef stem = StringRef(name).split('.').first;
  if (stem == "this1")
    return "this";
  return isGenerated(stem) ? "" : stem.str();
}

/// A line of the source, cut at a place. Empty if the file cannot be read.
static std::pair<std::string, std::string> textAround(const DILocation &place) {
  const auto file = MemoryBuffer::getFile(sourcePath(place));
  StringRef rest = file && place.getColumn() ? (*file)->getBuffer() : "";
  for (unsigned line = 1; line < place.getLine(); ++line)
    rest = rest.split('\n').second;
  rest = rest.split('\n').first;
  return {rest.substr(0, place.getColumn() - 1).str(),
          rest.substr(place.getColumn() - 1).str()};
}

static bool isInName(char c) { return isAlnum(c) || c == '_' || !isASCII(c); }

std::string nameNear(const DebugLoc &place) {
  if (!place)
    return "";
  const auto [before, after] = textAround(*place);
  if (const StringRef name = StringRef(after).take_while(isInName);
      !name.empty())
    return name.str();
  const StringRef left = StringRef(before).rtrim();
  return left
      .substr(left.size() -
              (find_if_not(reverse(left), isInName) - left.rbegin()))
      .str();
}

/// IR does not name the fields of a closure, so the name is read where it is
/// used: at the load, or at the subscript of a container that led to it.
static std::string nameOfCapture(const LoadInst &load) {
  const auto *field = dyn_cast<GetElementPtrInst>(load.getPointerOperand());
  const auto *closure =
      field ? dyn_cast<StructType>(field->getSourceElementType()) : nullptr;
  const bool isField = closure && closure->hasName() &&
                       closure->getName().starts_with("class.anon");
  const DILocation *place = load.getDebugLoc();
  auto isIn = [&](StringRef function) {
    return place && place->getScope()->getSubprogram()->getName() == function;
  };
  if (!isField) {
    if (!load.getType()->isPointerTy() || !isIn("operator[]"))
      return "";
    place = place->getInlinedAt();
  }
  if (!place || (!isField && !isIn("operator()")))
    return "";
  const std::string text = textAround(*place).second;
  const StringRef name = StringRef(text).take_while(isInName),
                  rest = StringRef(text).drop_front(name.size());
  return (isField ? !rest.starts_with("(") : rest.starts_with("[")) ? name.str()
                                                                    : "";
}

void nameLoadedPointers(Function &function) {
  for (Instruction &instruction : instructions(function)) {
    auto *load = dyn_cast<LoadInst>(&instruction);
    if (!load || load->hasName())
      continue;
    if (const std::string name = nameOfCapture(*load); !name.empty())
      load->setName(name + ".");
    for (Value *part = load->getPointerOperand(); part && !load->hasName();) {
      auto *step = dyn_cast<GetElementPtrInst>(part);
      const bool isField = !step || step->hasAllConstantIndices();
      if (!isField && !load->getType()->isPointerTy())
        break;
      if (const std::string name = sourceName(part); !name.empty())
        load->setName(name + ".");
      part = step ? step->getPointerOperand() : nullptr;
    }
  }
}

} // namespace tornado::extract
