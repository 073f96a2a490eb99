#include "Residency/CopyTable.h"
#include "FakeDevice.h"

#include <gtest/gtest.h>

#include <bitset>
#include <random>

namespace tornado {
namespace {

using abi::Touch;

TEST(RangeSet, AgreesWithASetOfBits) {
  // NOLINTNEXTLINE(bugprone-random-generator-seed): a failure must repeat.
  std::mt19937 random(1);
  RangeSet set;
  std::bitset<64> bits;
  for (int step = 0; step < 2000; ++step) {
    const std::uint64_t begin = random() % 56;
    const Range range{begin, begin + 1 + random() % 8};
    const std::bitset<64> mask = ((1ULL << range.size()) - 1) << begin,
                          before = bits;
    ASSERT_EQ(set.contains(range), (bits & mask) == mask);
    ASSERT_EQ(set.overlaps(range), (bits & mask).any());
    std::size_t missing = 0;
    for (const Range part : set.missing(range))
      missing += part.size();
    ASSERT_EQ(missing, (~bits & mask).count());
    const bool adds = random() % 2;
    bits = adds ? bits | mask : bits & ~mask;
    ASSERT_EQ(adds ? set.add(range) : set.remove(range), bits != before);
  }
}

class DeviceCopies : public testing::Test {
protected:
  Range elements(std::size_t begin, std::size_t end) const {
    return {hostAddress(host.data() + begin), hostAddress(host.data() + end)};
  }

  /// Does what a loop that fills the range with sevens would.
  DeviceCopy &fill(Range range) {
    DeviceCopy &deviceCopy = *table.place({range}).front();
    std::fill_n(FakeDevice::pointer<int>({true, deviceCopy.buffer.get(),
                                          deviceCopy.offsetOf(range.begin)}),
                range.size() / 4, 7);
    for (RangeSet *set :
         {&deviceCopy.alive, &deviceCopy.valid, &deviceCopy.dirty})
      set->add(range);
    table.log.note({.overwritten = {range}});
    return deviceCopy;
  }

  std::ptrdiff_t sevens() const { return std::ranges::count(host, 7); }

  FakeDevice device;
  CopyTable table{device};
  std::vector<int> host = std::vector<int>(100000);
};

TEST_F(DeviceCopies, ReadingOneElementMovesAboutThatMuch) {
  const DeviceCopy &deviceCopy = fill(elements(0, 100000));
  const Range gap = table.touch(elements(500, 501), Touch::Read);
  EXPECT_EQ(host[500], 7);
  EXPECT_LE(sevens(), 32);
  EXPECT_EQ(gap.size(), sevens() * 4U);
  EXPECT_TRUE(deviceCopy.valid.contains(elements(0, 100000)));
}

TEST_F(DeviceCopies, AScanTakesFewCopies) {
  fill(elements(0, 100000));
  for (std::size_t index = 0; index < host.size(); index += 7)
    table.touch(elements(index, index + 1), Touch::Read);
  EXPECT_EQ(host[99995], 7);
  EXPECT_LE(device.calls["download"], 30);
}

TEST_F(DeviceCopies, AHostWriteOutdatesOnlyItsSurroundings) {
  DeviceCopy &deviceCopy = fill(elements(0, 1000));
  deviceCopy.watched.add(elements(400, 600));
  const std::uint64_t version = deviceCopy.version;
  table.touch(elements(900, 901), Touch::Update);
  EXPECT_EQ(deviceCopy.version, version);
  table.touch(elements(500, 501), Touch::Update);
  EXPECT_FALSE(deviceCopy.valid.overlaps(elements(500, 501)));
  EXPECT_TRUE(deviceCopy.valid.contains(elements(0, 480)));
  EXPECT_NE(deviceCopy.version, version);
}

TEST_F(DeviceCopies, FreedMemoryIsNeverWrittenBack) {
  fill(elements(0, 1000));
  table.touch(elements(0, 1000), Touch::Free);
  EXPECT_TRUE(table.overlapping(allAddresses).empty());
  EXPECT_EQ(sevens(), 0);
}

TEST_F(DeviceCopies, OverlappingRangesMergeOnTheDevice) {
  fill(elements(0, 100));
  fill(elements(200, 300));
  EXPECT_EQ(table.place({elements(50, 250)}).front()->span, elements(0, 300));
  EXPECT_EQ(device.calls["download"], 0);
  table.evict([](const DeviceCopy &) { return true; });
  EXPECT_EQ(sevens(), 200);
  EXPECT_EQ(host[150], 0);
}

TEST_F(DeviceCopies, ALackOfMemoryEvictsTheLeastRecentlyUsed) {
  fill(elements(0, 100));
  fill(elements(200, 400));
  device.failNext("allocate");
  fill(elements(1000, 5000));
  EXPECT_EQ(sevens(), 100);
  EXPECT_EQ(table.find(elements(0, 100)), nullptr);
  EXPECT_NE(table.find(elements(200, 400)), nullptr);
}

TEST_F(DeviceCopies, AnotherThreadTakesOverThroughTheHost) {
  fill(elements(0, 100));
  std::thread([&] {
    EXPECT_TRUE(table.place({elements(50, 60)}).front()->valid.empty());
  }).join();
  EXPECT_EQ(sevens(), 100);
  EXPECT_EQ(table.vacancies(allAddresses), std::vector{allAddresses});
}

} // namespace
} // namespace tornado
