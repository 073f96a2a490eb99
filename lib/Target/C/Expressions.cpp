#include "Printer.h"

#include "llvm/ADT/TypeSwitch.h"

#include <charconv>

using namespace mlir;

namespace tornado::c {

static Expression cast(Type type, const std::string &operand) {
  return {"(" + typeName(type) + ")" + operand, Precedence::Unary};
}

static Expression integerLiteral(const APInt &value) {
  const unsigned bits = value.getBitWidth();
  if (bits == 1)
    return {value.isOne() ? "true" : "false"};
  const std::string suffix = bits == 64 ? "L" : "";
  if (value.isMinSignedValue() && bits >= 32)
    return {std::to_string(value.getSExtValue() + 1) + suffix + " - 1",
            Precedence::Sum};
  const std::string digits = std::to_string(value.getSExtValue()) + suffix;
  if (bits < 32)
    return {(bits == 8 ? "(char)" : "(short)") + digits, Precedence::Unary};
  return {digits, value.isNegative() ? Precedence::Unary : Precedence::Atom};
}

static Expression floatLiteral(FloatAttr attribute) {
  const APFloat value = attribute.getValue();
  const Type type = attribute.getType();
  if (type.isF16())
    return integerLiteral(value.bitcastToAPInt());
  if (!value.isFinite())
    return {"as_" + typeName(type) + "(" +
            integerLiteral(value.bitcastToAPInt()).text + ")"};
  std::array<char, 32> buffer{};
  if (type.isF32())
    std::to_chars(buffer.begin(), buffer.end(), value.convertToFloat());
  else
    std::to_chars(buffer.begin(), buffer.end(), value.convertToDouble());
  std::string digits = buffer.data();
  if (digits.find_first_of(".e") == std::string::npos)
    digits += ".0";
  return {digits + (type.isF32() ? "f" : ""),
          value.isNegative() ? Precedence::Unary : Precedence::Atom};
}

static Expression literal(TypedAttr value) {
  if (auto real = dyn_cast<FloatAttr>(value))
    return floatLiteral(real);
  return integerLiteral(mlir::cast<IntegerAttr>(value).getValue());
}

std::string Printer::useUnsigned(Value value) {
  if (value.getType().isInteger(1))
    return "(uint)" + use(value, Precedence::Unary);
  return "(u" + typeName(value.getType()) + ")" + use(value, Precedence::Unary);
}

/// As a signed integer, a true condition is -1.
std::string Printer::useSigned(Value value, Precedence context) {
  if (value.getType().isInteger(1))
    return "(-(int)" + use(value, Precedence::Unary) + ")";
  return use(value, context);
}

Expression Printer::call(const Twine &function, ValueRange arguments) {
  const auto texts =
      llvm::map_to_vector(arguments, [&](Value value) { return use(value); });
  return {(function + "(" + llvm::join(texts, ", ") + ")").str()};
}

Expression Printer::binary(Operation *op, StringRef symbol,
                           Precedence precedence) {
  // Mixed bitwise operators and shifts are clearer with all their brackets.
  const bool isTerse =
      precedence == Precedence::Bitwise || precedence == Precedence::Shift;
  const auto tighter =
      static_cast<Precedence>(static_cast<int>(precedence) + 1);
  const std::string left =
      use(op->getOperand(0), isTerse ? Precedence::Unary : precedence);
  const std::string right =
      use(op->getOperand(1), isTerse ? Precedence::Unary : tighter);
  return {left + " " + symbol.str() + " " + right, precedence};
}

Expression Printer::unsignedBinary(Operation *op, StringRef symbol) {
  const Type type = op->getResult(0).getType();
  const std::string left = useUnsigned(op->getOperand(0)),
                    right = useUnsigned(op->getOperand(1));
  // Without this, C would promote two narrow operands to a signed int.
  const std::string body = (type.getIntOrFloatBitWidth() < 32 ? "(uint)" : "") +
                           left + " " + symbol.str() + " " + right;
  return cast(type,
              type.isInteger(1) ? "((" + body + ") & 1)" : "(" + body + ")");
}

Expression Printer::expressInteger(Operation *op, StringRef symbol,
                                   Precedence precedence) {
  auto flagged = dyn_cast<arith::ArithIntegerOverflowFlagsInterface>(op);
  const Type type = op->getResult(0).getType();
  if (flagged && (!flagged.hasNoSignedWrap() || isa<arith::ShLIOp>(op) ||
                  type.isInteger(1)))
    return unsignedBinary(op, symbol);
  const Expression result = binary(op, symbol, precedence);
  return type.isInteger(8) || type.isInteger(16)
             ? cast(type, "(" + result.text + ")")
             : result;
}

static std::string relation(StringRef predicate) {
  if (predicate.ends_with("eq") || predicate.ends_with("ne"))
    return predicate.ends_with("eq") ? " == " : " != ";
  return std::string(predicate[1] == 'l' ? " <" : " >") +
         (predicate[2] == 'e' ? "= " : " ");
}

Expression Printer::expressCompare(arith::CmpIOp compare) {
  const StringRef predicate = stringifyEnum(compare.getPredicate());
  auto side = [&](Value value) {
    return predicate[0] == 'u' ? useUnsigned(value)
                               : useSigned(value, Precedence::Sum);
  };
  return {side(compare.getLhs()) + relation(predicate) + side(compare.getRhs()),
          Precedence::Comparison};
}

Expression Printer::expressCompare(arith::CmpFOp compare) {
  const StringRef predicate = stringifyEnum(compare.getPredicate());
  const std::string a = use(compare.getLhs(), Precedence::Sum),
                    b = use(compare.getRhs(), Precedence::Sum);
  if (predicate == "true" || predicate == "false")
    return {predicate.str()};
  if (predicate == "une" ||
      (predicate[0] == 'o' && predicate != "one" && predicate != "ord"))
    return {a + relation(predicate) + b, Precedence::Comparison};
  std::string ordered;
  if (predicate == "ord" || predicate == "uno")
    ordered = "(" + a + " == " + a + " && " + b + " == " + b + ")";
  else if (predicate == "one" || predicate == "ueq")
    ordered = "(" + a + " < " + b + " || " + a + " > " + b + ")";
  else
    ordered = "(" + a +
              relation(std::string{'o', predicate[1] == 'l' ? 'g' : 'l',
                                   predicate[2] == 'e' ? 't' : 'e'}) +
              b + ")";
  return {(predicate[0] == 'u' ? "!" : "") + ordered, Precedence::Unary};
}

std::optional<Expression> Printer::expressArithmetic(Operation *op) {
  if (op->getNumResults() != 1)
    return std::nullopt;
  const Type type = op->getResult(0).getType();
  const Value first = op->getNumOperands() ? op->getOperand(0) : nullptr;
  auto unary = [&] { return use(first, Precedence::Unary); };
  auto unsignedCall = [&](StringRef function) {
    const auto texts = llvm::map_to_vector(
        op->getOperands(), [&](Value value) { return useUnsigned(value); });
    return cast(type, function.str() + "(" + llvm::join(texts, ", ") + ")");
  };
  auto signedCall = [&](StringRef function, StringRef onFlags) {
    return type.isInteger(1) ? binary(op, onFlags, Precedence::Bitwise)
                             : call(function, op->getOperands());
  };
  return TypeSwitch<Operation *, std::optional<Expression>>(op)
      .Case([&](arith::ConstantOp constant) {
        return literal(constant.getValue());
      })
      .Case([&](UndefinedOp) {
        return literal(mlir::Builder(op->getContext()).getZeroAttr(type));
      })
      .Case([&](arith::AddIOp) {
        return expressInteger(op, "+", Precedence::Sum);
      })
      .Case([&](arith::SubIOp) {
        return expressInteger(op, "-", Precedence::Sum);
      })
      .Case([&](arith::MulIOp) {
        return expressInteger(op, "*", Precedence::Product);
      })
      .Case([&](arith::DivSIOp) {
        return expressInteger(op, "/", Precedence::Product);
      })
      .Case([&](arith::RemSIOp) {
        return expressInteger(op, "%", Precedence::Product);
      })
      .Case([&](arith::ShLIOp) {
        return expressInteger(op, "<<", Precedence::Shift);
      })
      .Case([&](arith::ShRSIOp) {
        return expressInteger(op, ">>", Precedence::Shift);
      })
      .Case([&](arith::AndIOp) {
        return expressInteger(op, "&", Precedence::Bitwise);
      })
      .Case([&](arith::OrIOp) {
        return expressInteger(op, "|", Precedence::Bitwise);
      })
      .Case([&](arith::XOrIOp exclusive) {
        if (type.isInteger(1) && constantOf(exclusive.getRhs()) == -1)
          return Expression{"!" + unary(), Precedence::Unary};
        return expressInteger(op, "^", Precedence::Bitwise);
      })
      .Case([&](arith::DivUIOp) { return unsignedBinary(op, "/"); })
      .Case([&](arith::RemUIOp) { return unsignedBinary(op, "%"); })
      .Case([&](arith::ShRUIOp) { return unsignedBinary(op, ">>"); })
      .Case([&](arith::MinSIOp) { return signedCall("min", "|"); })
      .Case([&](arith::MaxSIOp) { return signedCall("max", "&"); })
      .Case([&](arith::MinUIOp) { return unsignedCall("min"); })
      .Case([&](arith::MaxUIOp) { return unsignedCall("max"); })
      .Case([&](math::CtPopOp) { return unsignedCall("popcount"); })
      .Case([&](math::CountLeadingZerosOp) { return unsignedCall("clz"); })
      .Case([&](arith::AddFOp) { return binary(op, "+", Precedence::Sum); })
      .Case([&](arith::SubFOp) { return binary(op, "-", Precedence::Sum); })
      .Case([&](arith::MulFOp) { return binary(op, "*", Precedence::Product); })
      .Case([&](arith::DivFOp) { return binary(op, "/", Precedence::Product); })
      .Case([&](arith::NegFOp) {
        return Expression{"-" + use(first, Precedence::Atom),
                          Precedence::Unary};
      })
      .Case([&](arith::MinNumFOp) { return call("fmin", op->getOperands()); })
      .Case([&](arith::MaxNumFOp) { return call("fmax", op->getOperands()); })
      .Case<arith::CmpIOp, arith::CmpFOp>(
          [&](auto compare) { return expressCompare(compare); })
      .Case([&](arith::SelectOp select) {
        const Expression chosen{
            use(first, Precedence::Comparison) + " ? " +
                use(select.getTrueValue(), Precedence::Comparison) + " : " +
                use(select.getFalseValue(), Precedence::Comparison),
            Precedence::Conditional};
        return byteWidth(type) < 4 && !type.isInteger(1)
                   ? cast(type, "(" + chosen.text + ")")
                   : chosen;
      })
      .Case([&](arith::TruncIOp) {
        return cast(type,
                    type.isInteger(1) ? "(" + unary() + " & 1)" : unary());
      })
      .Case<arith::ExtSIOp, arith::SIToFPOp>(
          [&](auto) { return cast(type, useSigned(first, Precedence::Unary)); })
      .Case<arith::ExtUIOp, arith::UIToFPOp>(
          [&](auto) { return cast(type, useUnsigned(first)); })
      .Case([&](arith::FPToSIOp) { return cast(type, unary()); })
      .Case([&](arith::FPToUIOp) {
        return cast(type,
                    (type.isInteger(64) ? "(ulong)" : "(uint)") + unary());
      })
      .Case([&](arith::ExtFOp) {
        return cast(type, first.getType().isF16()
                              ? call("half_to_float", first).text
                              : unary());
      })
      .Case([&](arith::TruncFOp) {
        return type.isF16()
                   ? call("half_from_" + typeName(first.getType()), first)
                   : cast(type, unary());
      })
      .Case([&](arith::BitcastOp) {
        return byteWidth(type) == 2 ? cast(type, unary())
                                    : call("as_" + typeName(type), first);
      })
      .Default(std::nullopt);
}

} // namespace tornado::c
