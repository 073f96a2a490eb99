#include "Footprint/StridedAccess.h"

#include "Expectations.h"

#include <set>
#include <utility>

namespace tornado {
namespace {

using Counts = std::vector<std::int64_t>;

bool anyPair(const Point &, const Point &) { return true; }

std::vector<Point> pointsOf(const Counts &counts) {
  std::vector<Point> points{{}};
  for (const std::int64_t count : counts)
    for (Point point : std::exchange(points, {}))
      for (point.push_back(0); point.back() < count; ++point.back())
        points.push_back(point);
  return points;
}

Range bytesAt(const StridedAccess &pattern, const Point &point) {
  std::uint64_t address = pattern.base;
  for (const StridedAccess::Axis &axis : pattern.axes)
    address += axis.stride * point[axis.counter];
  return {address, address + pattern.width};
}

Counts randomCounts(Random &random) {
  Counts counts(random.between(1, 3));
  std::ranges::generate(counts, [&] { return random.between(1, 4); });
  return counts;
}

StridedAccess randomPattern(Random &random, const Counts &counts) {
  StridedAccess pattern{
      random.between(1000, 1024), 1U << random.between(0, 3), {}};
  for (abi::U32 counter = 0; counter < counts.size(); ++counter)
    if (random.between(0, 4))
      pattern.axes.push_back(
          {counter, random.between(-12, 12), counts[counter]});
  return pattern;
}

TEST(StridedAccess, HullAndDensityMatchBruteForce) {
  Random random;
  for (int trial = 0; trial < 2000; ++trial) {
    const Counts counts = randomCounts(random);
    const StridedAccess pattern = randomPattern(random, counts);
    std::vector<Range> touched;
    for (const Point &point : pointsOf(counts))
      touched.push_back(bytesAt(pattern, point));
    touched = coalesce(touched);
    ASSERT_EQ(pattern.hull(), touched.front().hull(touched.back()));
    ASSERT_EQ(pattern.isDense(), touched.size() == 1) << "trial " << trial;
  }
}

TEST(StridedAccess, HasNoHullOutsideTheAddressSpace) {
  EXPECT_FALSE((StridedAccess{16, 4, {{0, -4, 6}}}.hull()));
  EXPECT_FALSE((StridedAccess{16, 4, {{0, INT64_MAX, INT64_MAX}}}.hull()));
}

TEST(StridedAccess, CollisionsMatchBruteForce) {
  Random random;
  std::set<Verdict> verdicts;
  for (int trial = 0; trial < 3000; ++trial) {
    const Counts counts = randomCounts(random);
    // The remaining counters belong to inner loops.
    const auto dimensions =
        std::span(counts).first(random.between(0, std::ssize(counts)));
    const StridedAccess first = randomPattern(random, counts);
    StridedAccess second = randomPattern(random, counts);
    if (trial % 2)
      second.axes = first.axes;
    const auto collide = [&](const Point &p, const Point &q) {
      return bytesAt(first, p).overlaps(bytesAt(second, q)) &&
             (dimensions.empty() ||
              !std::equal(p.begin(), p.begin() + std::ssize(dimensions),
                          q.begin()));
    };

    bool expected = false;
    const std::vector<Point> points = pointsOf(counts);
    for (const Point &p : points)
      for (const Point &q : points)
        expected = expected || collide(p, q);
    const Verdict verdict = findCollision(
        first, second, dimensions, [&](const Point &p, const Point &q) {
          for (const Point &point : {p, q})
            for (std::size_t axis = 0; axis < point.size(); ++axis)
              EXPECT_TRUE(point[axis] >= 0 && point[axis] < counts[axis]);
          EXPECT_TRUE(collide(p, q));
          return true;
        });
    ASSERT_EQ(verdict, expected ? Verdict::Yes : Verdict::No)
        << "trial " << trial;
    verdicts.insert(verdict);
  }
  EXPECT_EQ(verdicts.size(), 2U);
}

TEST(StridedAccess, DecidesHugeArraysWithinItsBudget) {
  constexpr std::int64_t n = 1'000'000;
  const Counts counts{n, n};
  const StridedAccess matrix{0, 4, {{0, 4 * n, n}, {1, 4, n}}};
  const StridedAccess shortRows{0, 4, {{0, 4 * (n - 1), n}, {1, 4, n}}};
  EXPECT_EQ(findCollision(matrix, matrix, counts, anyPair), Verdict::No);
  EXPECT_EQ(findCollision(shortRows, shortRows, counts, anyPair), Verdict::Yes);
}

TEST(StridedAccess, TwoWalksDownOneColumnStayInIt) {
  constexpr std::int64_t n = 100'000;
  const Counts columns{n - 7};
  const StridedAccess read{56, 8, {{0, 8, n - 7}, {1, 8 * n, n}}},
      written{56, 8, {{0, 8, n - 7}, {2, 8 * n, n}}};
  EXPECT_EQ(findCollision(read, written, columns, anyPair), Verdict::No);
}

TEST(StridedAccess, InterleavedFieldsNeverMeet) {
  const StridedAccess even{0, 4, {{0, 8, 1 << 30}}},
      odd{4, 4, {{0, 16, 1 << 30}}};
  EXPECT_EQ(findCollision(even, odd, Counts{1 << 30}, anyPair), Verdict::No);
}

TEST(StridedAccess, PairsThatAreNeverConfirmedLeaveItUnknown) {
  const StridedAccess here{0, 4, {{0, 4, 1000}}}, next{4, 4, {{0, 4, 1000}}};
  EXPECT_EQ(findCollision(here, next, Counts{1000},
                          [](const Point &, const Point &) { return false; }),
            Verdict::Unknown);
}

} // namespace
} // namespace tornado
