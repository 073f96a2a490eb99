// Prints the function with which the host folds relayed results into a
// variable.

#include "Completion.h"

#include "../C/Printer.h"
#include "tornado/Target/Targets.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace tornado {
namespace {

class CompletionPrinter : c::Printer {
public:
  std::string run(func::FuncOp function) {
    const std::string own = declare(function.getArgument(0)),
                      token = declare(function.getArgument(1));
    open(llvm::formatv("extern \"C\" {0} {1}({0} {2}, long {3})",
                       c::typeName(function.getResultTypes()[0]),
                       stubSymbol(function), own, token));
    printBlock(function.front());
    statement("return " + use(function.front().getTerminator()->getOperand(0)) +
              ";");
    close();
    return takeText();
  }

private:
  std::optional<c::Expression> express(Operation *op) override {
    if (auto relayed = dyn_cast<RelayedOp>(op))
      return call(stub::readerOf(relayed), relayed.getOperands());
    return std::nullopt;
  }

  void printStatement(Operation *op) override {
    op->emitOpError("has no C++ form");
  }
};

} // namespace

std::string stub::readerOf(RelayedOp relayed) {
  return llvm::formatv("read_relayed<{0}, {1}>", c::typeName(relayed.getType()),
                       relayed.getSlot());
}

std::string printCompletion(func::FuncOp function) {
  return CompletionPrinter().run(function);
}

} // namespace tornado
