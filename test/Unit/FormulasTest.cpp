#include "Abi/Formulas.h"

#include "Expectations.h"
#include "LoopTables.h"

namespace tornado {
namespace {

using enum abi::Op;

class FormulasTest : public testing::Test {
protected:
  /// Each query gives 1.
  std::int64_t evaluate(abi::U32 formula) {
    tables.call();
    return Formulas(tables.loop, tables.values.data(),
                    [&](abi::Query, abi::U32) {
                      ++asked;
                      return 1;
                    })[formula];
  }

  std::int64_t apply(abi::Op op, std::int64_t a, std::int64_t b,
                     abi::U8 bits = 64) {
    return evaluate(tables.formula(op, tables.number(a, bits),
                                   tables.number(b, bits), 0, bits));
  }

  LoopTables tables{{1}};
  int asked = 0;
};

TEST_F(FormulasTest, ValuesAndConstantsAreSignExtended) {
  EXPECT_EQ(evaluate(tables.number(0x123456789abc)), 0x123456789abc);
  EXPECT_EQ(evaluate(tables.number(0xff, 8)), -1);
  EXPECT_EQ(evaluate(tables.formula(Value, tables.value(0x18000), 0, 0, 16)),
            -0x8000);
}

TEST_F(FormulasTest, ArithmeticWrapsAtItsWidth) {
  EXPECT_EQ(apply(Add, 127, 1, 8), -128);
  EXPECT_EQ(apply(Sub, INT64_MIN, 1), INT64_MAX);
  EXPECT_EQ(apply(Mul, -3, 50, 8), 106);
  EXPECT_EQ(apply(DivSigned, INT64_MIN, -1), INT64_MIN);
  EXPECT_EQ(apply(ShiftLeft, 3, 7, 8), -128);
  EXPECT_EQ(apply(ShiftLeft, 3, 64), 0);
  EXPECT_EQ(apply(And, 6, 3), 2);
  EXPECT_EQ(apply(Or, 6, 3), 7);
  EXPECT_EQ(apply(Xor, 6, 3), 5);
}

TEST_F(FormulasTest, SignedAndUnsignedDiffer) {
  EXPECT_EQ(apply(DivSigned, -7, 2, 8), -3);
  EXPECT_EQ(apply(DivUnsigned, -7, 2, 8), 124);
  EXPECT_EQ(apply(RemSigned, -7, 2, 8), -1);
  EXPECT_EQ(apply(RemUnsigned, -7, 2, 8), 1);
  EXPECT_EQ(apply(ShiftRightSigned, -8, 1, 8), -4);
  EXPECT_EQ(apply(ShiftRightUnsigned, -8, 1, 8), 124);
  EXPECT_EQ(apply(MinSigned, -1, 1), -1);
  EXPECT_EQ(apply(MinUnsigned, -1, 1), 1);
  EXPECT_EQ(apply(MaxSigned, -1, 1), 1);
  EXPECT_EQ(apply(MaxUnsigned, -1, 1), -1);
  EXPECT_EQ(evaluate(tables.formula(Resize, tables.number(-2, 8))), -2);
  EXPECT_EQ(evaluate(tables.formula(ZeroExtend, tables.number(-2, 8))), 254);
}

TEST_F(FormulasTest, ADivisionByZeroGivesZero) {
  for (const abi::Op op : {DivSigned, DivUnsigned, RemSigned, RemUnsigned})
    EXPECT_EQ(apply(op, 7, 0), 0);
}

TEST_F(FormulasTest, AComparisonIsMinusOneOrZero) {
  // Of -1 against 1, and of 1 against itself, in the order of abi::Relation.
  const std::string_view expected[] = {"0111000011", "1001010101"};
  for (const int side : {0, 1})
    for (abi::U32 relation = 0; relation < 10; ++relation)
      EXPECT_EQ(
          evaluate(tables.formula(Compare, tables.number(side ? 1 : -1, 8),
                                  tables.number(1, 8), relation, 1)),
          '0' - expected[side][relation])
          << relation;
}

TEST_F(FormulasTest, AQueryIsAskedOnlyIfNeededAndOnce) {
  const abi::U32 query = tables.query(abi::Query::Disjoint),
                 no = tables.number(0), yes = tables.number(-1);
  EXPECT_EQ(evaluate(tables.formula(Select, no, query, yes)), -1);
  EXPECT_EQ(evaluate(tables.formula(And, no, query)), 0);
  EXPECT_EQ(evaluate(tables.formula(Or, yes, query)), -1);
  EXPECT_EQ(asked, 0);
  EXPECT_EQ(evaluate(tables.formula(Add, query, query)), 2);
  EXPECT_EQ(asked, 1);
}

} // namespace
} // namespace tornado
