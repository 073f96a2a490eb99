#include "Footprint/Footprint.h"

#include "Expectations.h"
#include "LoopTables.h"

namespace tornado {
namespace {

using abi::Relation;
using enum abi::Mode;
using Ranges = std::vector<Range>;

constexpr std::uint64_t base = 0x10000;

Range elements(std::int64_t first, std::int64_t end) {
  return {base + first * LoopTables::width, base + end * LoopTables::width};
}

AccessFootprint firstAccess(LoopTables &tables) {
  return findFootprint(tables.call()).accesses.at(0);
}

Ranges denseWritesOf(LoopTables &tables) {
  const LoopCall call = tables.call();
  return denseWrites(call, findFootprint(call));
}

TEST(LoopCall, MultipliesItsTripCounts) {
  EXPECT_EQ(LoopTables({3, 5, 7}).call().iterations, 105);
}

TEST(LoopCall, RefusesMoreIterationsThanItCanNumber) {
  EXPECT_TRUE(throws<Failure>(
      "2^63 iterations", [] { LoopTables({1LL << 32, 1LL << 31}).call(); }));
}

TEST(LoopCall, AnEmptyDimensionOutweighsHugeOnes) {
  EXPECT_EQ(LoopTables({INT64_MAX, INT64_MAX, 0}).call().iterations, 0);
}

TEST(Footprint, ALinearAccessIsExactWithoutInspection) {
  LoopTables tables({10, 20});
  tables.access(Read, tables.root("a", base), 5, {100, 1});
  const AccessFootprint found = firstAccess(tables);
  EXPECT_EQ(found.range, elements(5, 925));
  EXPECT_TRUE(found.exact);
  EXPECT_EQ(tables.inspected, 0);
}

TEST(Footprint, ADownwardAccessReachesBeforeItsRoot) {
  LoopTables tables({10});
  tables.access(Read, tables.root("end", base), -1, {-1});
  EXPECT_EQ(firstAccess(tables).range, elements(-10, 0));
}

TEST(Footprint, AnAccessThatNeverRunsTouchesNothing) {
  LoopTables tables({10});
  tables.guard(tables.access(Read, tables.root("null", 0), 0, {1}),
               Relation::Greater, 9);
  EXPECT_TRUE(firstAccess(tables).range.empty());
}

TEST(Footprint, AGuardKeepsTheRangeInsideTheArrayAtLittleCost) {
  LoopTables tables({1'000'000});
  tables.guard(tables.access(Read, tables.root("a", base), -1, {1}),
               Relation::Greater, 0);
  tables.inspect = [](std::int64_t i, abi::Inspection &seen) {
    if (i > 0)
      LoopTables::touch(seen, 0, i - 1);
  };
  EXPECT_EQ(firstAccess(tables).range, elements(0, 999'999));
  EXPECT_LT(tables.inspected, 100);
}

TEST(Footprint, TheInspectorFindsTheExtentOfAGather) {
  LoopTables tables({1000});
  tables.indirect(Read, tables.root("x", base));
  tables.inspect = [](std::int64_t i, abi::Inspection &seen) {
    LoopTables::touch(seen, 0, i == 333 ? -7 : i == 777 ? 5000 : 10);
  };
  const AccessFootprint found = firstAccess(tables);
  EXPECT_EQ(found.range, elements(-7, 5001));
  EXPECT_FALSE(found.exact);
}

TEST(Footprint, AnIndexThatFitsAKnownObjectNeedsNoInspection) {
  LoopTables tables({1000});
  abi::Access &access =
      tables.indirect(Update, tables.root("bins", base, 1024));
  access.commutesAs = 1;
  access.offsetNode = tables.node(abi::Op::And, 64, access.offsetNode,
                                  tables.constant(255 * LoopTables::width));
  EXPECT_EQ(firstAccess(tables).range, elements(0, 256));
  EXPECT_EQ(tables.inspected, 0);
}

TEST(Footprint, InspectionEndsWhenTheDataHasReachedBothEnds) {
  LoopTables tables({1'000'000});
  abi::Access &access = tables.indirect(Update, tables.root("bins", base));
  access.commutesAs = 1;
  access.offsetNode = tables.node(abi::Op::And, 64, access.offsetNode,
                                  tables.constant(255 * LoopTables::width));
  tables.inspect = [](std::int64_t i, abi::Inspection &seen) {
    LoopTables::touch(seen, 0, i % 256);
  };
  EXPECT_EQ(firstAccess(tables).range, elements(0, 256));
  EXPECT_LT(tables.inspected, 1000);
}

TEST(Footprint, RowsStayApart) {
  LoopTables tables({2});
  tables.indirect(Write, abi::none);
  tables.inspect = [](std::int64_t i, abi::Inspection &seen) {
    for (const std::int64_t offset : {8, 0, 4})
      seen.noteRow(&seen, 0, 0, base + i * 4000, offset, offset);
  };
  const Footprint footprint = findFootprint(tables.call());
  ASSERT_EQ(footprint.rows.size(), 2U);
  EXPECT_EQ(footprint.rows[0].range, elements(0, 3));
  EXPECT_EQ(footprint.rows[1].range, elements(1000, 1003));
}

TEST(Footprint, NotesATrapThatTheInspectorMeets) {
  for (const bool traps : {false, true}) {
    LoopTables tables({2});
    tables.loop.traps = tables.keep<const char *>({"a trap"});
    tables.indirect(Read, abi::none);
    tables.inspect = [&](std::int64_t, abi::Inspection &seen) {
      seen.doubts |= traps;
    };
    EXPECT_EQ(findFootprint(tables.call()).mayHaveTrapped, traps);
  }
}

TEST(Footprint, OmitsAGatherOnlyIfSomeKernelNeedsNoExtent) {
  for (const abi::Query query : {abi::Query::ComputeUnits, abi::Query::Disjoint,
                                 abi::Query::SpanBytes}) {
    LoopTables tables({100});
    tables.indirect(Read, tables.root("a", base));
    tables.access(Read, tables.root("index", 2 * base), 0, {1}).flags |=
        abi::Steers;
    tables.inspect = [](std::int64_t i, abi::Inspection &seen) {
      LoopTables::touch(seen, 0, i);
    };
    tables.variant({{tables.schedule("only", 0)}}, {{tables.query(query), ""}})
        .forCpu = true;
    EXPECT_EQ(findFootprint(tables.call(), {.isReadInPlace = true}).omitsReads,
              query == abi::Query::ComputeUnits);
  }
}

TEST(Footprint, TheInspectorsStoresAreUndone) {
  std::int64_t cursor = 5;
  LoopTables tables({3});
  tables.indirect(Write, abi::none);
  tables.inspect = [&](std::int64_t, abi::Inspection &seen) {
    seen.save(&seen, hostAddress(&cursor), sizeof cursor);
    ++cursor;
  };
  findFootprint(tables.call());
  EXPECT_EQ(tables.inspected, 3);
  EXPECT_EQ(cursor, 5);
}

TEST(Footprint, ANarrowIndexMustNotWrap) {
  const auto find = [](std::int64_t count, bool isSigned) {
    LoopTables tables({count});
    const abi::NoWrap byte{tables.form(0, {1}), 8, isSigned};
    tables.access(Read, tables.root("a", base), 0, {1}).noWraps = {&byte, 1};
    return firstAccess(tables).range;
  };
  EXPECT_EQ(find(256, false), elements(0, 256));
  EXPECT_EQ(find(128, true), elements(0, 128));
  EXPECT_TRUE(throws<Failure>("into a wraps", [&] { find(257, false); }));
  EXPECT_TRUE(throws<Failure>("into a wraps", [&] { find(129, true); }));
}

TEST(DenseWrites, IncludeAFullMatrixButNoRead) {
  LoopTables tables({10, 20});
  tables.access(Write, tables.root("out", base), 0, {1, 10});
  tables.access(Read, tables.root("in", base * 2), 0, {20, 1});
  EXPECT_EQ(denseWritesOf(tables), Ranges{elements(0, 200)});
}

TEST(DenseWrites, ExcludePaddedRows) {
  LoopTables tables({10, 20});
  tables.access(Write, tables.root("out", base), 0, {21, 1});
  EXPECT_EQ(denseWritesOf(tables), Ranges{});
}

TEST(DenseWrites, ExcludeAGuardedStore) {
  LoopTables tables({10});
  tables.guard(tables.access(Write, tables.root("out", base, 40), 0, {1}),
               Relation::NotEqual, 5);
  EXPECT_EQ(denseWritesOf(tables), Ranges{});
}

TEST(DenseWrites, IncludeStructsOnlyIfEveryFieldIsStored) {
  LoopTables tables({10});
  const abi::U32 points = tables.root("points", base);
  tables.access(Write, points, 2, {3});
  tables.access(Write, points, 0, {3});
  EXPECT_EQ(denseWritesOf(tables), Ranges{});
  tables.access(Write, points, 1, {3});
  EXPECT_EQ(denseWritesOf(tables), Ranges{elements(0, 30)});
}

} // namespace
} // namespace tornado
