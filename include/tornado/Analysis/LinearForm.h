// Integers as linear functions of a nest's counters.

#ifndef TORNADO_ANALYSIS_LINEARFORM_H
#define TORNADO_ANALYSIS_LINEARFORM_H

#include "tornado/Dialect/Builder.h"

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
  std::int64_t constantTerm() const;
  /// Empty unless every coefficient is a multiple.
  std::optional<Polynomial> dividedBy(std::int64_t divisor) const;

  std::map<Monomial, std::int64_t> terms;
};

/// base + sum of stride * counter.
struct LinearForm {
  Polynomial base;
  /// By the counter's number; no stride is zero.
  std::map<unsigned, Polynomial> strides;

  Polynomial stride(unsigned counter) const;
  LinearForm operator+(const LinearForm &other) const;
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

  /// The scope's own counters come first.
  explicit Linearizer(mlir::Operation *scope);

  std::optional<LinearValue> linearize(mlir::Value value);
  std::optional<unsigned> counterNumber(mlir::Value value) const;

  /// Computes a polynomial as an i64, at a place after all its symbols.
  mlir::Value materialize(Builder &builder, const Polynomial &polynomial) const;

  llvm::SmallVector<Counter> counters;

private:
  std::optional<LinearValue> decompose(mlir::Operation *op);
  std::optional<LinearValue> decomposeBitwise(mlir::Operation *op,
                                              LinearValue value,
                                              std::int64_t constant);

  mlir::Operation *scope;
  llvm::SmallVector<mlir::Value> symbols;
  llvm::DenseMap<mlir::Value, std::optional<LinearValue>> known;
};

} // namespace tornado

#endif // TORNADO_ANALYSIS_LINEARFORM_H
