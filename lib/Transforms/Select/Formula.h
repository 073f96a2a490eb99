// Arithmetic that the launch will do, with C++'s operators.

#ifndef TORNADO_LIB_TRANSFORMS_SELECT_FORMULA_H
#define TORNADO_LIB_TRANSFORMS_SELECT_FORMULA_H

#include "tornado/Dialect/Builder.h"

namespace tornado {

/// An i64 or a truth. Of two operands, one may be a number.
class Formula {
public:
  Formula(Builder &host, mlir::Value value) : host(&host), value(value) {}
  Formula(std::int64_t number) : number(number) {}

  mlir::Value get(Builder &builder) const {
    return value ? value : builder.i64(number);
  }

  friend Formula operator+(Formula a, Formula b) {
    return apply<mlir::arith::AddIOp>(a, b);
  }
  friend Formula operator-(Formula a, Formula b) {
    return apply<mlir::arith::SubIOp>(a, b);
  }
  friend Formula operator*(Formula a, Formula b) {
    return apply<mlir::arith::MulIOp>(a, b);
  }
  friend Formula operator/(Formula a, Formula b) {
    return apply<mlir::arith::DivUIOp>(a, b);
  }
  friend Formula operator&(Formula a, Formula b) {
    return apply<mlir::arith::AndIOp>(a, b);
  }
  friend Formula operator|(Formula a, Formula b) {
    return apply<mlir::arith::OrIOp>(a, b);
  }
  friend Formula min(Formula a, Formula b) {
    return apply<mlir::arith::MinSIOp>(a, b);
  }
  friend Formula max(Formula a, Formula b) {
    return apply<mlir::arith::MaxSIOp>(a, b);
  }
  friend Formula ceilDiv(Formula a, Formula b) {
    return b.value ? (a + b - 1) / b : (a + (b.number - 1)) / b;
  }
  friend Formula operator<=(Formula a, Formula b) {
    return apply<mlir::arith::CmpIOp>(a, b, Builder::Predicate::sle);
  }
  friend Formula operator>=(Formula a, Formula b) { return b <= a; }
  friend Formula operator<(Formula a, Formula b) {
    return apply<mlir::arith::CmpIOp>(a, b, Builder::Predicate::slt);
  }
  friend Formula equal(Formula a, Formula b) {
    return apply<mlir::arith::CmpIOp>(a, b, Builder::Predicate::eq);
  }

  Formula choose(Formula onTrue, Formula onFalse) const {
    const mlir::Value first = onTrue.get(*host);
    return {*host, host->select(value, first, onFalse.get(*host))};
  }

private:
  template <typename Op, typename... Attributes>
  static Formula apply(Formula a, Formula b, Attributes... attributes) {
    Builder &host = a.host ? *a.host : *b.host;
    const mlir::Value first = a.get(host);
    return {host, host.fold<Op>(attributes..., first, b.get(host))};
  }

  Builder *host = nullptr;
  mlir::Value value;
  std::int64_t number = 0;
};

} // namespace tornado

#endif // TORNADO_LIB_TRANSFORMS_SELECT_FORMULA_H
