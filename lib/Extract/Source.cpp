// What LLVM IR remembers of the source: places and names.

#include "Steps.h"
#include "tornado/Extract/SourcePath.h"

#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/ValueSymbolTable.h"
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

/// IR does not name the fields of a closure, so the name is read where it is
/// used. Empty if that place is a macro's, or the file cannot be read.
static std::string nameOfCapture(const LoadInst &load) {
  const auto *field = dyn_cast<GetElementPtrInst>(load.getPointerOperand());
  const auto *closure =
      field ? dyn_cast<StructType>(field->getSourceElementType()) : nullptr;
  const DILocation *place = load.getDebugLoc();
  if (!closure || !closure->hasName() ||
      !closure->getName().starts_with("class.anon") || !place ||
      !place->getColumn())
    return "";
  const auto file = MemoryBuffer::getFile(sourcePath(*place));
  StringRef rest = file ? (*file)->getBuffer() : "";
  for (unsigned line = 1; line < place->getLine(); ++line)
    rest = rest.split('\n').second;
  rest = rest.substr(place->getColumn() - 1);
  const StringRef name = rest.take_while(
      [](char c) { return isAlnum(c) || c == '_' || !isASCII(c); });
  return rest.drop_front(name.size()).starts_with("(") ? "" : name.str();
}

void namePrivateVariables(Function &function) {
  for (Instruction &instruction : instructions(function)) {
    const DILocation *place = instruction.getDebugLoc();
    if (!isa<LifetimeIntrinsic>(instruction) || !place ||
        place->getFilename() != openMPClausesFile)
      continue;
    Value *variable = instruction.getOperand(0);
    StringRef name = variable->getName();
    if (!function.getValueSymbolTable() || name.contains('.') ||
        function.getParent()->getNamedValue(name))
      continue;
    while (!name.empty() && isDigit(name.back()))
      if (name = name.drop_back();
          function.getValueSymbolTable()->lookup(name)) {
        variable->setName(name.str() + ".private");
        break;
      }
  }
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
