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
  std::unique_ptr<Queue> queue = device.makeQueue();
  Copier copier{device, *queue};
  std::vector<int> source = std::vector<int>((20 << 20) / 4 + 3);
  std::vector<int> target = std::vector<int>(source.size());
  std::unique_ptr<Buffer> buffer = device.allocate(source.size() * 4 + 16);
};

TEST_F(Transfer, LargeCopiesGoThroughStaging) {
  copier.upload(*buffer, 16, rangeOf(source));
  copier.download(*buffer, 16, rangeOf(target));
  EXPECT_TRUE(source == target);
  EXPECT_GE(device.calls["allocateStaging"], 2);
  EXPECT_EQ(device.calls["upload"] + device.calls["download"], 0);
}

TEST_F(Transfer, SmallerCopiesAreStagedOnlyOnRequest) {
  source.resize((3 << 20) / 4 + 3);
  target.resize(source.size());
  copier.upload(*buffer, 0, rangeOf(source));
  EXPECT_EQ(device.calls["allocateStaging"], 0);
  copier.stagesEagerly = true;
  copier.download(*buffer, 0, rangeOf(target));
  EXPECT_EQ(device.calls["download"], 0);
  EXPECT_TRUE(source == target);
}

TEST_F(Transfer, LargeChangesArriveWhole) {
  copier.upload(*buffer, 0, rangeOf(source));
  std::atomic<bool> hasStored = false;
  copier.downloadChanges(*buffer, 0, rangeOf(target), hasStored);
  EXPECT_TRUE(source == target);
  EXPECT_TRUE(hasStored);
}

TEST_F(Transfer, LargeCopiesStoreOnlyTheSelection) {
  const Range all = rangeOf(source);
  const std::uint64_t half = source.size() / 8 * 4;
  const Range lower{all.begin, all.begin + 4 * half};
  const auto baseline = std::make_shared<std::byte[]>(all.size());
  copier.upload(*buffer, 0, all, baseline.get());
  // The device writes the even elements, and another thread the odd ones.
  for (std::size_t at = 0; at < source.size(); ++at)
    (at % 2 ? source[at] : FakeDevice::pointer<int>({true, buffer.get()})[at]) =
        -1;
  Selection selection{all};
  selection.compared.push_back({lower, baseline, /*hasWholeWords=*/true});
  selection.strided.emplace_back(
      StridedRange::of({all.begin, all.begin + 4}, {{8, source.size()}})
          .value_or(StridedRange()),
      Range{lower.end, all.end});
  std::atomic<bool> hasStored = false;
  copier.downloadChanges(*buffer, 0, all, hasStored, &selection);
  EXPECT_EQ(std::ranges::count(source, -1), std::ssize(source));
  EXPECT_EQ(device.calls["upload"] + device.calls["download"], 0);
}

TEST_F(Transfer, CopiesDirectlyWithoutPinnedMemory) {
  device.failNext("allocateStaging");
  copier.upload(*buffer, 0, rangeOf(source));
  copier.download(*buffer, 0, rangeOf(target));
  EXPECT_TRUE(source == target);
  EXPECT_EQ(device.calls["upload"], 1);
}

} // namespace
} // namespace tornado
