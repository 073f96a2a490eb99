#include "Memory/Transfer.h"
#include "FakeDevice.h"

#include <gtest/gtest.h>

#include <numeric>

namespace tornado {
namespace {

class Transfer : public testing::Test {
protected:
  Transfer() { std::iota(source.begin(), source.end(), 0); }

  static Range rangeOf(const std::vector<int> &numbers) {
    return {hostAddress(numbers.data()),
            hostAddress(numbers.data() + numbers.size())};
  }

  FakeDevice device;
  std::vector<int> source = std::vector<int>((20 << 20) / 4 + 3);
  std::vector<int> target = std::vector<int>(source.size());
  std::unique_ptr<Buffer> buffer = device.allocate(source.size() * 4 + 16);
};

TEST_F(Transfer, LargeCopiesGoThroughStaging) {
  upload(device, *buffer, 16, rangeOf(source));
  download(device, *buffer, 16, rangeOf(target));
  EXPECT_TRUE(source == target);
  EXPECT_GE(device.calls["allocateStaging"], 2);
  EXPECT_EQ(device.calls["upload"] + device.calls["download"], 0);
}

TEST_F(Transfer, LargeChangesArriveWhole) {
  upload(device, *buffer, 0, rangeOf(source));
  std::atomic<bool> hasStored = false;
  downloadChanges(device, *buffer, 0, rangeOf(target), hasStored);
  EXPECT_TRUE(source == target);
  EXPECT_TRUE(hasStored);
}

TEST_F(Transfer, CopiesDirectlyWithoutPinnedMemory) {
  device.failNext("allocateStaging");
  upload(device, *buffer, 0, rangeOf(source));
  download(device, *buffer, 0, rangeOf(target));
  EXPECT_TRUE(source == target);
  EXPECT_EQ(device.calls["upload"], 1);
}

} // namespace
} // namespace tornado
