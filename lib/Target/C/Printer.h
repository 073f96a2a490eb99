// Prints `scf` and `arith` as the C that OpenCL kernels and stubs have in
// common.

#ifndef TORNADO_LIB_TARGET_C_PRINTER_H
#define TORNADO_LIB_TARGET_C_PRINTER_H

#include "tornado/Dialect/Tornado.h"

#include "llvm/ADT/StringSet.h"

namespace tornado::c {

/// On a loop: its compiler is told to vectorise it, with so many lanes in so
/// many vectors.
inline constexpr llvm::StringLiteral vectorizeAttrName = "vectorize";

/// C's levels, from the loosest binding.
enum class Precedence : std::uint8_t {
  Conditional,
  Bitwise,
  Comparison,
  Shift,
  Sum,
  Product,
  Unary,
  Atom,
};

struct Expression {
  std::string text;
  Precedence precedence = Precedence::Atom;
  /// It must be evaluated before the next side effect.
  bool readsMemory = false;
};

/// Integers are signed, and are cast where an operation needs them unsigned.
/// A half is held as the `short` of its bits.
std::string typeName(mlir::Type type);

std::string quote(llvm::StringRef text);

/// Makes the integer divisions in some code give any result, but never fault.
void guardDivisions(mlir::Operation *code);

/// Unnamed values with one use are written into that use.
class Printer {
public:
  virtual ~Printer() = default;

  std::string takeText() { return std::exchange(text, {}); }

protected:
  /// The expression for an operation without side effects, if it is one that
  /// the subclass handles.
  virtual std::optional<Expression> express(mlir::Operation *op) = 0;
  /// Prints any other operation that is not control flow.
  virtual void printStatement(mlir::Operation *op) = 0;

  std::optional<Expression> expressArithmetic(mlir::Operation *op);
  void print(mlir::Operation *op);
  void printBlock(mlir::Block &block);
  /// A value as an operand that must bind at least as tightly as `context`.
  std::string use(mlir::Value value,
                  Precedence context = Precedence::Conditional);
  std::string useUnsigned(mlir::Value value);
  Expression call(const llvm::Twine &function, mlir::ValueRange arguments);

  std::string freshName(llvm::StringRef hint);
  /// Gives a value a fresh name.
  std::string declare(mlir::Value value);
  void bind(mlir::Value value, Expression expression) {
    expressions[value] = std::move(expression);
  }
  void define(mlir::Value value, const std::string &initializer);

  /// Prints a statement, after any loads that are still waiting for their use.
  void statement(const llvm::Twine &code);
  void open(const llvm::Twine &code);
  void close(llvm::StringRef after = "");
  void line(const llvm::Twine &code);
  void startFunction();
  Expression expressCompare(mlir::arith::CmpFOp compare);

private:
  void printIf(mlir::scf::IfOp branch);
  void printFor(mlir::scf::ForOp loop);
  void printWhile(mlir::scf::WhileOp loop);
  void assign(mlir::ValueRange targets, mlir::ValueRange sources);
  void flushLoads();

  Expression expressInteger(mlir::Operation *op, llvm::StringRef symbol,
                            Precedence precedence);
  Expression expressCompare(mlir::arith::CmpIOp compare);
  Expression binary(mlir::Operation *op, llvm::StringRef symbol,
                    Precedence precedence);
  Expression unsignedBinary(mlir::Operation *op, llvm::StringRef symbol);
  std::string useSigned(mlir::Value value, Precedence context);

  std::string text;
  unsigned depth = 0;
  llvm::DenseMap<mlir::Value, Expression> expressions;
  llvm::SmallVector<mlir::Value> waitingLoads;
  llvm::StringSet<> names;
  unsigned temporaries = 0;
};

} // namespace tornado::c

#endif // TORNADO_LIB_TARGET_C_PRINTER_H
