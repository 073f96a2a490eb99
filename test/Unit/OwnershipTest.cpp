#include "Footprint/Ownership.h"
#include "Footprint/Contenders.h"

#include "Expectations.h"
#include "LoopTables.h"

namespace tornado {
namespace {

using enum abi::Mode;

constexpr std::uint64_t base = 0x10000;
constexpr std::int64_t count = 1000;

/// Each iteration reads the element that `key` gives, and then writes it.
void readAndWrite(LoopTables &tables, std::int64_t (*key)(std::int64_t)) {
  const abi::U32 root = tables.root("table", base);
  tables.indirect(Read, root).element = 1;
  tables.indirect(Write, root).element = 1;
  tables.inspect = [&tables, key](std::int64_t i, abi::Inspection &seen) {
    tables.visit(seen, 0, key(i));
    tables.visit(seen, 1, key(i));
  };
}

testing::AssertionResult collides(LoopTables &tables) {
  return throws<Failure>("changes an element of table that another uses",
                         [&] { findFootprint(tables.call()); });
}

TEST(Ownership, DistinctKeysMayBeChangedInAnyWay) {
  LoopTables tables({count});
  readAndWrite(tables, [](std::int64_t i) { return i * 7 % count; });
  EXPECT_FALSE(collides(tables));
}

TEST(Ownership, TheFirstAndTheLastIterationMayCollide) {
  LoopTables tables({count});
  readAndWrite(tables, [](std::int64_t i) { return i % (count - 1); });
  EXPECT_TRUE(collides(tables));
}

TEST(Ownership, PlainStoresCollideUnlessTheLoopIsTrusted) {
  for (const bool isTrusted : {false, true}) {
    LoopTables tables({count});
    tables.loop.isTrusted = isTrusted;
    tables.indirect(Write, tables.root("table", base));
    tables.inspect = [&](std::int64_t i, abi::Inspection &seen) {
      tables.visit(seen, 0, i / 2);
    };
    EXPECT_NE(static_cast<bool>(collides(tables)), isTrusted);
  }
}

TEST(Ownership, UpdatesShareOnlyWithTheirOwnKind) {
  for (const std::int64_t flag : {10, 9}) {
    LoopTables tables({count});
    const abi::U32 root = tables.root("table", base);
    tables.indirect(Update, root).commutesAs = 1;
    tables.access(Write, root, flag, {0}).commutesAs = 2;
    tables.inspect = [&](std::int64_t i, abi::Inspection &seen) {
      tables.visit(seen, 0, i % 10 == 0 ? 11 : i % 10);
    };
    EXPECT_EQ(static_cast<bool>(collides(tables)), flag == 9);
  }
}

TEST(Ownership, FieldsOfOneElementNeedNoVisit) {
  LoopTables tables({count});
  const abi::U32 root = tables.root("table", base);
  for (const abi::U32 field : {0, 1}) {
    abi::Access &access = tables.indirect(Update, root);
    access.commutesAs = field + 1;
    access.period = 2 * LoopTables::width;
    access.phase = field * LoopTables::width;
  }
  tables.inspect = [&](std::int64_t i, abi::Inspection &seen) {
    tables.visit(seen, 0, i % 10 * 2);
    tables.visit(seen, 1, i % 10 * 2 + 1);
  };
  const LoopCall call = tables.call();
  EXPECT_TRUE(findContenders(call, findFootprint(call)).empty());
}

} // namespace
} // namespace tornado
