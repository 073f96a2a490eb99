#include "Footprint/Bounds.h"

#include "Expectations.h"
#include "LoopTables.h"

namespace tornado {
namespace {

using abi::Op;
using abi::Relation;

constexpr unsigned widths[] = {1, 4, 8, 32, 64};

std::int64_t toSigned(std::uint64_t value, unsigned bits) {
  return static_cast<std::int64_t>(value << (64 - bits)) >> (64 - bits);
}

std::uint64_t toUnsigned(std::int64_t value, unsigned bits) {
  return static_cast<std::uint64_t>(value) << (64 - bits) >> (64 - bits);
}

/// What the device computes, or nothing where that is undefined.
std::optional<std::uint64_t> evaluate(Op op, unsigned bits, std::int64_t a,
                                      std::int64_t b) {
  const std::uint64_t ua = toUnsigned(a, bits), ub = toUnsigned(b, bits);
  const bool isSignedDivision = op == Op::DivSigned || op == Op::RemSigned;
  if ((op >= Op::DivSigned && op <= Op::RemUnsigned && b == 0) ||
      (isSignedDivision && b == -1 && ua == std::uint64_t{1} << (bits - 1)) ||
      (op >= Op::ShiftLeft && op <= Op::ShiftRightUnsigned && ub >= bits))
    return std::nullopt;
  switch (op) {
  case Op::Add:
    return ua + ub;
  case Op::Sub:
    return ua - ub;
  case Op::Mul:
    return ua * ub;
  case Op::DivSigned:
    return a / b;
  case Op::DivUnsigned:
    return ua / ub;
  case Op::RemSigned:
    return a % b;
  case Op::RemUnsigned:
    return ua % ub;
  case Op::ShiftLeft:
    return ua << ub;
  case Op::ShiftRightSigned:
    return a >> ub;
  case Op::ShiftRightUnsigned:
    return ua >> ub;
  case Op::And:
    return a & b;
  case Op::Or:
    return a | b;
  case Op::Xor:
    return a ^ b;
  case Op::MinSigned:
    return std::min(a, b);
  case Op::MaxSigned:
    return std::max(a, b);
  case Op::MinUnsigned:
    return std::min(ua, ub);
  case Op::MaxUnsigned:
    return std::max(ua, ub);
  default:
    throw std::logic_error("not a binary operation");
  }
}

bool holds(Relation relation, std::int64_t a, std::int64_t b) {
  // Sign extension keeps the unsigned order of narrow integers.
  const std::uint64_t ua = a, ub = b;
  const bool results[] = {a == b, a != b,  (a < b),  a <= b,    (a > b),
                          a >= b, ua < ub, ua <= ub, (ua > ub), ua >= ub};
  return results[static_cast<int>(relation)];
}

bool contains(Interval interval, std::int64_t value) {
  return interval.low <= value && value <= interval.high;
}

std::string describe(Interval a, Interval b, unsigned bits) {
  return concat(" on i", bits, " [", a.low, ", ", a.high, "] and [", b.low,
                ", ", b.high, "]");
}

/// Both ends lie near a power of two, where results wrap or change sign.
Interval randomInterval(Random &random, unsigned bits) {
  const auto corner = [&] {
    const std::uint64_t power = std::uint64_t{1} << random.between(0, bits - 1);
    const std::uint64_t choices[] = {0, power, -power,
                                     std::uint64_t{1} << (bits - 1)};
    return choices[random.between(0, 3)];
  };
  const std::uint64_t first = corner();
  const std::uint64_t second = random.between(0, 3) ? first : corner();
  const std::int64_t a = toSigned(first + random.between(-4, 4), bits);
  const std::int64_t b = toSigned(second + random.between(-4, 4), bits);
  return {std::min(a, b),
          random.between(0, 3) ? std::max(a, b) : std::min(a, b)};
}

/// All of a short interval; of a long one, the ends and the values around zero.
std::vector<std::int64_t> members(Interval interval) {
  std::vector<std::int64_t> found;
  for (const Wide centre : {interval.low, std::int64_t{0}, interval.high})
    for (Wide value = std::max<Wide>(centre - 8, interval.low);
         value <= std::min<Wide>(centre + 8, interval.high); ++value)
      if (found.empty() || value > found.back())
        found.push_back(static_cast<std::int64_t>(value));
  return found;
}

template <typename Check>
void forRandomOperands(int trials, Check check) {
  Random random;
  for (const unsigned bits : widths)
    for (int trial = 0; trial < trials && !testing::Test::HasFailure();
         ++trial) {
      const Interval a = randomInterval(random, bits);
      check(bits, a, randomInterval(random, bits));
    }
}

TEST(Bounds, BinaryOperationsHoldEveryResult) {
  forRandomOperands(500, [](unsigned bits, Interval a, Interval b) {
    const auto xs = members(a), ys = members(b);
    for (auto code = int(Op::Add); code <= int(Op::MaxUnsigned); ++code) {
      const Interval bound = applyBinary(Op(code), bits, a, b);
      for (const std::int64_t x : xs)
        for (const std::int64_t y : ys)
          if (const auto result = evaluate(Op(code), bits, x, y);
              result && !contains(bound, toSigned(*result, bits)))
            FAIL() << "operation " << code << describe(a, b, bits);
    }
  });
}

TEST(Bounds, BinaryOperationsAreExactOnPoints) {
  forRandomOperands(500, [](unsigned bits, Interval a, Interval b) {
    a.high = a.low;
    b.low = b.high;
    for (auto code = int(Op::Add); code <= int(Op::MaxUnsigned); ++code)
      if (const auto result = evaluate(Op(code), bits, a.low, b.low)) {
        const std::int64_t exact = toSigned(*result, bits);
        ASSERT_EQ(applyBinary(Op(code), bits, a, b), (Interval{exact, exact}))
            << "operation " << code << describe(a, b, bits);
      }
  });
}

TEST(Bounds, CommonIndexArithmeticIsTight) {
  EXPECT_EQ(applyBinary(Op::Mul, 32, {0, 9}, {-4, -4}), (Interval{-36, 0}));
  EXPECT_EQ(applyBinary(Op::RemSigned, 32, {0, 99}, {7, 7}), (Interval{0, 6}));
  EXPECT_EQ(applyBinary(Op::And, 32, {-999, 999}, {255, 255}),
            (Interval{0, 255}));
  EXPECT_EQ(applyBinary(Op::MaxSigned, 32, {-1, 98}, {0, 0}),
            (Interval{0, 98}));
}

TEST(Bounds, ComparisonsAndAssumptionsHoldEveryResult) {
  forRandomOperands(150, [](unsigned bits, Interval a, Interval b) {
    for (abi::U32 code = 0; code <= abi::U32(Relation::AboveOrEqual); ++code) {
      LoopTables tables({1, 1});
      const abi::U32 left = tables.node(Op::Resize, bits, tables.counter(0));
      const abi::U32 right = tables.node(Op::Resize, bits, tables.counter(1));
      const abi::U32 compared = tables.compare(left, Relation(code), right);
      const abi::U32 assumed = tables.node(Op::Assume, bits, left, right, code);
      const LoopCall call = tables.call();
      const Bounds bounds(call.loop, call.values, Box{a, b});
      const auto ys = members(b);
      for (const std::int64_t x : members(a))
        for (const std::int64_t y : ys)
          if (const bool truth = holds(Relation(code), x, y);
              !contains(bounds[compared], truth ? -1 : 0) ||
              (truth && !contains(bounds[assumed], x)) ||
              (a.isPoint() && b.isPoint() && !bounds[compared].isPoint()))
            FAIL() << "relation " << code << describe(a, b, bits);
    }
  });
}

TEST(Bounds, ConversionsHoldEveryResult) {
  forRandomOperands(300, [](unsigned bits, Interval a, Interval) {
    LoopTables tables({1});
    const abi::U32 value = tables.node(Op::Resize, bits, tables.counter(0));
    const abi::U32 byte = tables.node(Op::Resize, 8, value);
    const abi::U32 extended = tables.node(Op::ZeroExtend, 64, value);
    const LoopCall call = tables.call();
    const Bounds bounds(call.loop, call.values, Box{a});
    for (const std::int64_t x : members(a)) {
      ASSERT_TRUE(contains(bounds[byte], toSigned(x, 8))) << x;
      ASSERT_TRUE(contains(bounds[extended], toUnsigned(x, bits))) << x;
    }
  });
}

TEST(Bounds, AnAssumptionNarrowsACounter) {
  LoopTables tables({100});
  const abi::U32 assumed =
      tables.node(Op::Assume, 64, tables.counter(0), tables.constant(0),
                  abi::U32(Relation::NotEqual));
  EXPECT_EQ(tables.call().bounds[assumed], (Interval{1, 99}));
}

TEST(Bounds, ASelectTakesOnlyTheSidesThatCanBeChosen) {
  LoopTables tables({100});
  const abi::U32 isEarly =
      tables.compare(tables.counter(0), Relation::Less, tables.constant(50));
  const abi::U32 chosen = tables.node(Op::Select, 64, isEarly,
                                      tables.constant(7), tables.constant(-3));
  const LoopCall call = tables.call();
  const auto within = [&](Interval counter) {
    return Bounds(call.loop, call.values, Box{counter})[chosen];
  };
  EXPECT_EQ(within({0, 49}), (Interval{7, 7}));
  EXPECT_EQ(within({50, 99}), (Interval{-3, -3}));
  EXPECT_EQ(within({49, 50}), (Interval{-3, 7}));
}

TEST(Bounds, DataTakesEveryValueOfItsType) {
  LoopTables tables({1});
  const abi::U32 byte = tables.node(Op::Unknown, 8);
  EXPECT_EQ(tables.call().bounds[byte], (Interval{-128, 127}));
}

TEST(Bounds, ATriangularLoopIsBoundedByItsLongestRow) {
  LoopTables tables({100});
  tables.countNodes.push_back(tables.counter(0));
  const abi::U32 inner = tables.counter(1);
  const LoopCall call = tables.call();
  EXPECT_EQ(call.bounds.maxCount(1), 99U);
  EXPECT_EQ(Bounds(call.loop, call.values, Box{{3, 10}})[inner],
            (Interval{0, 9}));
}

} // namespace
} // namespace tornado
