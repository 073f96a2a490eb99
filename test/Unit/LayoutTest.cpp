#include "Memory/Layout.h"

#include "Expectations.h"

namespace tornado {
namespace {

TEST(Layout, OverlappingRangesShareABuffer) {
  const Range low{1000, 1100}, high{1050, 1200};
  const Layout layout = Layout::separate({high, low});
  EXPECT_EQ(layout.bufferSizes.size(), 1U);
  EXPECT_EQ(layout.find(low).offsetOf(1060), layout.find(high).offsetOf(1060));
}

TEST(Layout, DistantRangesGetBuffersWithoutTheGap) {
  const Range low{1024, 1056}, high{1 << 20, (1 << 20) + 64};
  const Layout layout = Layout::separate({high, {}, low});
  ASSERT_EQ(layout.bufferSizes.size(), 2U);
  EXPECT_EQ(layout.bufferSizes[layout.find(low).buffer], 32U);
  EXPECT_EQ(layout.bufferSizes[layout.find(high).buffer], 64U);
}

TEST(Layout, AnAddressBeforeItsSegmentWrapsAround) {
  const Range range{1024, 1056};
  const Layout layout = Layout::separate({range});
  EXPECT_EQ(static_cast<std::int64_t>(layout.find(range).offsetOf(1000)), -24);
}

TEST(Layout, PackedSegmentsFollowTheReservedBytesAndEachOther) {
  const Layout layout = Layout::packed({{5001, 5020}, {1003, 1010}}, 40);
  ASSERT_EQ(layout.segments.size(), 2U);
  ASSERT_EQ(layout.bufferSizes.size(), 1U);
  std::uint64_t used = 40;
  for (const Layout::Segment &segment : layout.segments) {
    EXPECT_GE(segment.offset, used);
    used = segment.offset + segment.host.size();
  }
  EXPECT_LT(layout.bufferSizes[0], used + Layout::alignment);
}

TEST(Layout, EveryRangeFitsAndKeepsItsAlignment) {
  Random random;
  for (int trial = 0; trial < 300; ++trial) {
    std::vector<Range> ranges(random.between(1, 6));
    for (Range &range : ranges) {
      range.begin = random.between(1, 400);
      range.end = range.begin + random.between(1, 60);
    }
    for (const Layout &layout :
         {Layout::separate(ranges), Layout::packed(ranges, trial)})
      for (const Range range : ranges) {
        const Layout::Segment &segment = layout.find(range);
        ASSERT_TRUE(segment.host.contains(range));
        ASSERT_EQ(segment.offsetOf(range.begin) % 16, range.begin % 16);
        ASSERT_LE(segment.offsetOf(range.end),
                  layout.bufferSizes[segment.buffer]);
      }
  }
}

} // namespace
} // namespace tornado
