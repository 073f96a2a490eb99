#include "Footprint/Dependences.h"

#include "Expectations.h"
#include "LoopTables.h"

namespace tornado {
namespace {

using abi::Relation;
using enum abi::Mode;

constexpr std::uint64_t base = 0x10000;
constexpr abi::U32 sum = 1, product = 2;

Sharing check(LoopTables &tables) {
  const LoopCall call = tables.call();
  return checkDependences(call, findFootprint(call));
}

testing::AssertionResult refuses(LoopTables &tables, std::string_view words) {
  return throws<Failure>(words, [&] { check(tables); });
}

/// dst[i] = src[i], with dst some elements after src.
void addCopy(LoopTables &tables, std::int64_t distance) {
  tables.access(Read, tables.root("src", base), 0, {1});
  tables.access(Write, tables.root("dst", base + distance * LoopTables::width),
                0, {1});
}

TEST(Dependences, ACopyInPlaceOrToANeighbourIsParallel) {
  for (const std::int64_t distance : {0, 100, -100}) {
    LoopTables tables({100});
    addCopy(tables, distance);
    EXPECT_EQ(check(tables), Sharing::Exclusive) << distance;
  }
}

TEST(Disjoint, ARowThatATableListsTwiceIsNotDisjointIfWritten) {
  for (const abi::Mode mode : {Read, Write})
    for (const std::int64_t pitch : {0, 64}) {
      LoopTables tables({2});
      tables.indirect(mode, abi::none);
      tables.inspect = [&](std::int64_t i, abi::Inspection &seen) {
        seen.noteRow(&seen, 0, 0x100 + 8 * i, base + i * pitch, 0, 0);
      };
      const LoopCall call = tables.call();
      EXPECT_EQ(areBasesDisjoint(call, findFootprint(call)),
                mode == Read || pitch != 0);
    }
}

TEST(Disjoint, AgreesWithAComparisonOfAllPairs) {
  Random random;
  int disjoint = 0;
  for (int round = 0; round < 3000; ++round) {
    auto anyRange = [&] {
      const std::uint64_t begin = base + random.between(0, 60);
      return Range{begin, begin + random.between(0, 20)};
    };
    LoopTables tables({1});
    const abi::U32 roots[] = {tables.root("a", base), tables.root("b", base),
                              abi::none, abi::none, abi::none};
    Footprint footprint;
    std::vector<Row> all;
    for (abi::U32 index = 0; index < 5; ++index) {
      const abi::U32 root = roots[random.between(0, 4)];
      tables.indirect(random.between(0, 2) ? Read : Write, root).view =
          random.between(0, 1);
      all.push_back({index, 0, anyRange(),
                     static_cast<std::uint64_t>(random.between(0, 2))});
      footprint.accesses.push_back(
          {root == abi::none ? Range{} : all.back().range});
      if (root == abi::none)
        footprint.rows.push_back(all.back());
    }
    const LoopCall call = tables.call();
    bool expected = true;
    for (const Row &a : all)
      for (const Row &b : all) {
        const abi::Access &p = call.loop.accesses[a.access],
                          &q = call.loop.accesses[b.access];
        const bool isOneBase =
            p.root == q.root &&
            (p.root != abi::none ||
             (p.view == q.view && a.slot && a.slot == b.slot));
        expected &= &a == &b || p.mode == Read || isOneBase ||
                    !a.range.overlaps(b.range);
      }
    ASSERT_EQ(areBasesDisjoint(call, footprint), expected) << round;
    disjoint += expected;
  }
  EXPECT_GT(disjoint, 300);
  EXPECT_LT(disjoint, 2700);
}

TEST(Disjoint, IsUnknownWhereReadsAreOmitted) {
  LoopTables tables({1});
  EXPECT_FALSE(areBasesDisjoint(tables.call(), {.omitsReads = true}));
}

TEST(Dependences, AShiftedCopyNamesTwoIterations) {
  LoopTables tables({100});
  addCopy(tables, 99);
  EXPECT_TRUE(refuses(tables, "iteration 99 reads the element of src that "
                              "iteration 0 writes through dst"));
}

TEST(Dependences, AnIterationMustNotOverwriteWhatAnEarlierOneReads) {
  LoopTables tables({100});
  addCopy(tables, -1);
  EXPECT_TRUE(refuses(tables, "iteration 0 reads"));
}

TEST(Dependences, OverlappingRowsNameBothCounters) {
  LoopTables tables({2, 11});
  tables.access(Write, tables.root("a", base), 0, {10, 1});
  EXPECT_TRUE(refuses(tables, "(0, 10)"));
  EXPECT_TRUE(refuses(tables, "(1, 0)"));
}

TEST(Dependences, InterleavedAccessesAreParallel) {
  LoopTables tables({100});
  const abi::U32 a = tables.root("a", base);
  tables.access(Read, a, 1, {2});
  tables.access(Write, a, 0, {2});
  EXPECT_EQ(check(tables), Sharing::Exclusive);
}

TEST(Dependences, AGuardCanKeepIterationsApart) {
  const auto run = [](std::int64_t writers) {
    // use(a[i + 50]); if (i < writers) a[i] = ...
    LoopTables tables({100});
    const abi::U32 a = tables.root("a", base, 1000);
    tables.access(Read, a, 50, {1});
    tables.guard(tables.access(Write, a, 0, {1}), Relation::Less, writers);
    tables.inspect = [&](std::int64_t i, abi::Inspection &seen) {
      if (i < writers)
        tables.visit(seen, 1, i);
    };
    return check(tables);
  };
  EXPECT_EQ(run(50), Sharing::Exclusive);
  EXPECT_TRUE(throws<Failure>("changes an element of a", [&] { run(51); }));
}

TEST(Dependences, IterationsMayStoreOneValueButNotTwo) {
  for (const abi::U64 variesWith : {1, 3}) {
    LoopTables tables({10, 10});
    tables.access(Write, tables.root("a", base), 0, {1, 0}).variesWith =
        variesWith;
    if (variesWith == 1)
      EXPECT_EQ(check(tables), Sharing::Exclusive);
    else
      EXPECT_TRUE(refuses(tables, "writes the element of a"));
  }
}

TEST(Dependences, UpdatesAreSharedOnlyIfTheyCollide) {
  for (const std::int64_t stride : {0, 1}) {
    LoopTables tables({100});
    tables.access(Update, tables.root("a", base), 0, {stride}).commutesAs = sum;
    EXPECT_EQ(check(tables), stride ? Sharing::Exclusive : Sharing::Shared);
  }
}

TEST(Dependences, AScatterIsSharedUnlessItIsAlwaysAtomic) {
  LoopTables tables({100});
  abi::Access &scatter = tables.indirect(Update, tables.root("bins", base));
  scatter.commutesAs = sum;
  tables.inspect = [](std::int64_t i, abi::Inspection &seen) {
    LoopTables::touch(seen, 0, i % 7);
  };
  EXPECT_EQ(check(tables), Sharing::Shared);
  scatter.flags |= abi::AlwaysAtomic;
  EXPECT_EQ(check(tables), Sharing::Exclusive);
}

TEST(Dependences, DifferentOperatorsDoNotCommute) {
  LoopTables tables({100});
  const abi::U32 a = tables.root("a", base);
  tables.access(Update, a, 0, {1}).commutesAs = sum;
  tables.access(Update, a, 1, {1}).commutesAs = product;
  EXPECT_TRUE(refuses(tables, "writes the element of a"));
}

TEST(Dependences, AHoistedScalarMustNotBeWritten) {
  LoopTables tables({100});
  tables.access(Write, tables.root("a", base), 0, {2});
  tables.cell("gap", base + 4, Read);
  tables.cell("unreached", 0, Write);
  EXPECT_EQ(check(tables), Sharing::Exclusive);
  tables.cell("scale", base + 8, Read);
  EXPECT_TRUE(refuses(tables, "scale and a are the same memory"));
}

TEST(Dependences, AResultMustNotBeReadAsAnElement) {
  LoopTables tables({100});
  tables.access(Read, tables.root("a", base), 0, {1});
  tables.cell("first", base, Read);
  EXPECT_EQ(check(tables), Sharing::Exclusive);
  tables.cell("total", base + 40, Update, sum);
  EXPECT_TRUE(refuses(tables, "total and a are the same memory"));
}

TEST(Dependences, ReductionsShareAVariableOnlyIfTheyCommute) {
  LoopTables tables({100});
  tables.cell("p", base, Update, sum);
  tables.cell("q", base, Update, sum);
  EXPECT_EQ(check(tables), Sharing::Exclusive);
  tables.cell("r", base, Update, product);
  EXPECT_TRUE(refuses(tables, "p and r are the same memory"));
}

void checkInspected(LoopTables &tables) {
  const LoopCall call = tables.call();
  Footprint footprint = findFootprint(call);
  footprint.usedInspector = true;
  checkDependences(call, footprint);
}

TEST(Dependences, IndicesMustNotChangeBehindTheInspector) {
  LoopTables tables({100});
  tables.access(Write, tables.root("out", base), 0, {1}).flags |=
      abi::Unreplayed;
  tables.access(Read, tables.root("index", base), 0, {1}).flags |= abi::Steers;
  EXPECT_TRUE(throws<Failure>("writes out, and reads its indices",
                              [&] { checkInspected(tables); }));
}

TEST(Dependences, IndicesMayChangeAfterTheyAreRead) {
  LoopTables tables({100});
  tables.access(Read, tables.root("index", base), 0, {1}).flags |= abi::Steers;
  tables.access(Write, tables.root("out", base), 0, {1}).flags |=
      abi::Unreplayed;
  EXPECT_NO_THROW(checkInspected(tables));
}

TEST(Dependences, IndicesMayLieBetweenTheElementsWritten) {
  LoopTables tables({100});
  tables.access(Write, tables.root("out", base), 1, {2}).flags |=
      abi::Unreplayed;
  tables.access(Read, tables.root("index", base), 0, {2}).flags |= abi::Steers;
  EXPECT_NO_THROW(checkInspected(tables));
}

} // namespace
} // namespace tornado
