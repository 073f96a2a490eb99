#include "Support/Range.h"

#include "Expectations.h"

#include <bitset>

namespace tornado {
namespace {

using Ranges = std::vector<Range>;
using Bytes = std::bitset<64>;

Bytes bytesOf(const Ranges &ranges) {
  Bytes bytes;
  for (const Range range : ranges)
    for (std::uint64_t at = range.begin; at < range.end; ++at)
      bytes.set(at);
  return bytes;
}

/// The one coalesced list that holds these bytes.
Ranges runsOf(Bytes bytes) {
  Ranges runs;
  for (std::uint64_t at = 0; at < bytes.size(); ++at)
    if (bytes[at] && at > 0 && bytes[at - 1])
      ++runs.back().end;
    else if (bytes[at])
      runs.push_back({at, at + 1});
  return runs;
}

Range randomRange(Random &random) {
  const std::uint64_t begin = random.between(2, 50);
  return {begin, begin + random.between(-2, 12)};
}

Ranges randomRanges(Random &random) {
  Ranges ranges(random.between(0, 6));
  std::ranges::generate(ranges, [&] { return randomRange(random); });
  return ranges;
}

TEST(Range, ReversedEndsAreEmpty) {
  EXPECT_TRUE((Range{8, 4}.empty()));
  EXPECT_EQ((Range{8, 4}.size()), 0U);
}

TEST(Range, NeighboursDoNotOverlap) {
  EXPECT_FALSE((Range{0, 4}.overlaps({4, 8})));
  EXPECT_TRUE((Range{0, 5}.overlaps({4, 8})));
}

TEST(Range, ContainsItsPartsAndEveryEmptyRange) {
  const Range range{4, 8};
  EXPECT_TRUE(range.contains(range));
  EXPECT_TRUE(range.contains({100, 100}));
  EXPECT_FALSE(range.contains({3, 8}));
  EXPECT_FALSE(range.contains({4, 9}));
}

TEST(Range, HullSpansGapsButIgnoresEmptyRanges) {
  const Range range{4, 8};
  EXPECT_EQ(range.hull({20, 24}), (Range{4, 24}));
  EXPECT_EQ(range.hull({}), range);
  EXPECT_EQ(Range{}.hull(range), range);
}

TEST(Range, CoalesceMatchesBruteForce) {
  Random random;
  for (int trial = 0; trial < 1000; ++trial) {
    const Ranges ranges = randomRanges(random);
    ASSERT_EQ(coalesce(ranges), runsOf(bytesOf(ranges)));
  }
}

TEST(Range, SubtractMatchesBruteForce) {
  Random random;
  for (int trial = 0; trial < 1000; ++trial) {
    const Bytes all = bytesOf(randomRanges(random));
    const Bytes holes = bytesOf(randomRanges(random));
    ASSERT_EQ(subtract(runsOf(all), runsOf(holes)), runsOf(all & ~holes));
  }
}

TEST(Range, OverlapsAnyMatchesBruteForce) {
  Random random;
  for (int trial = 0; trial < 1000; ++trial) {
    const Bytes all = bytesOf(randomRanges(random));
    const Range one = randomRange(random);
    ASSERT_EQ(overlapsAny(runsOf(all), one), (all & bytesOf({one})).any());
  }
}

} // namespace
} // namespace tornado
