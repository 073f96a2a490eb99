// Integers as linear functions of a nest's counters.

#ifndef TORNADO_ANALYSIS_LINEARFORM_H
#define TORNADO_ANALYSIS_LINEARFORM_H

#include "tornado/Dialect/Builder.h"

#include "mlir/Interfaces/InferIntRangeInterface.h"

#include <map>

namespace tornado {

/// A sum of products of symbols, modulo 2^64. A symbol is the number of a
/// loop-invariant value, which is taken as signed.
class Polynomial {
public:
  using Monomial = llvm::SmallVector<unsigned, 2>;

  Polynomial(std::int64_t constant = 0);
  static Polynomial symbol(unsigned number);

  Polynomial operator+(const Polynomial &other) const;
  Polynomial operator*(const Polynomial &other) const;
  Polynomial operator-(const Polynomial &other) const {
    return *this + other * -1;
  }
  bool operator==(const Polynomial &) const = default;

  std::optional<std::int64_t> constant() const;
  /// Whether its coefficients are far from overflowing.
  bool isModest() const {
    return llvm::all_of(llvm::make_second_range(terms), llvm::isInt<40>);
  }
  std::int64_t constantTerm() const;
  /// Empty unless every coefficient is a multiple.
  std::optional<Polynomial> dividedBy(std::int64_t divisor) const;
  /// Gives the quotient, and keeps the remainder.
  Polynomial takeMultiples(const Polynomial &divisor);
  /// The term with the most symbols. There must be one.
  std::pair<Monomial, std::int64_t> lead() const;
  /// The greatest common divisor of the coefficients.
  std::int64_t content() const;
  static bool isLower(const Monomial &a, const Monomial &b) {
    return a.size() != b.size() ? a.size() < b.size() : a < b;
  }

  std::map<Monomial, std::int64_t> terms;
};

/// base + sum of stride * counter.
struct LinearForm {
  Polynomial base;
  /// By the counter's number; no stride is zero.
  std::map<unsigned, Polynomial> strides;

  Polynomial stride(unsigned counter) const;
  LinearForm operator+(const LinearForm &other) const;
  LinearForm operator-(const LinearForm &other) const {
    return *this + other * -1;
  }
  LinearForm operator+(std::int64_t constant) const {
    return {base + constant, strides};
  }
  /// Whether every stride is a constant.
  bool isAffine() const;
  LinearForm operator*(const Polynomial &factor) const;
  std::optional<LinearForm> dividedBy(std::int64_t divisor) const;
  bool operator==(const LinearForm &) const = default;
};

/// A form equals its value only if these narrower values do not wrap around.
struct NoWrap {
  LinearForm form;
  unsigned bits;
  bool isSigned;
  bool operator==(const NoWrap &) const = default;
};

struct LinearValue {
  LinearForm form;
  llvm::SmallVector<NoWrap, 1> noWraps;
  /// C++ defines a wrap-around on the way, so a valid program may have one.
  bool mayWrap = false;
};

/// What an integer can be, judging by the last few operations that make it.
mlir::ConstantIntRanges rangeOf(mlir::Value value, unsigned depth = 6);

/// Whether integer arithmetic is taken to give the exact signed result.
bool cannotWrap(mlir::Operation *op);

/// Numbers the counters under a loop or nest, and linearises values in it.
class Linearizer {
public:
  struct Counter {
    mlir::Value value;
    mlir::Value count;
    /// A nest or an `scf.for`.
    mlir::Operation *loop;
    bool isParallel;
  };

  enum class Mode : std::uint8_t {
    Plain,
    /// It also looks inside invariant values that might have wrapped around.
    Optimistic,
    /// A value with no form counts as a counter of the loop around it, over its
    /// range if that is small.
    Opaque,
  };

  /// The scope's own counters come first.
  explicit Linearizer(mlir::Operation *scope, Mode mode = Mode::Plain);

  std::optional<LinearValue> linearize(mlir::Value value);
  std::optional<unsigned> counterNumber(mlir::Value value) const;

  /// Computes a polynomial as an i64, at a place after all its symbols.
  mlir::Value materialize(Builder &builder, const Polynomial &polynomial) const;

  llvm::SmallVector<Counter> counters;
  /// For each opaque counter, the size of its range. Without one it is 0, and
  /// the counter may be negative.
  std::map<unsigned, std::int64_t> ranges;
  const Mode mode;

private:
  std::optional<LinearValue> decompose(mlir::Operation *op);
  std::optional<LinearValue> makeOpaque(mlir::Value value,
                                        std::optional<LinearValue> form);
  std::optional<LinearValue> decomposeBitwise(mlir::Operation *op,
                                              LinearValue value,
                                              std::int64_t constant);

  mlir::Operation *scope;
  llvm::SmallVector<mlir::Value> symbols;
  llvm::DenseMap<mlir::Value, std::optional<LinearValue>> known;
};

} // namespace tornado

#endif // TORNADO_ANALYSIS_LINEARFORM_H
