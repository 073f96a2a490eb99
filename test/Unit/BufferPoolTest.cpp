#include "Memory/BufferPool.h"

#include "Expectations.h"

namespace tornado {
namespace {

class BufferPoolTest : public testing::Test {
protected:
  struct Counted : Buffer {
    Counted(std::uint64_t size, std::uint64_t &used)
        : Buffer(size), used(used) {
      used += size;
    }
    ~Counted() override { used -= size; }
    std::uint64_t &used;
  };

  static constexpr std::uint64_t maxAllocation = 1'000'000;
  static constexpr std::uint64_t maxIdleBytes = 1 << 17;

  std::unique_ptr<Buffer> allocate(std::uint64_t size) {
    if (used + size > capacity)
      throw Failure("the device is full");
    ++allocations;
    return std::make_unique<Counted>(size, used);
  }

  std::uint64_t capacity = UINT64_MAX;
  std::uint64_t used = 0;
  int allocations = 0;
  BufferPool pool{[this](std::uint64_t size) { return allocate(size); },
                  maxAllocation, maxIdleBytes};
};

TEST_F(BufferPoolTest, GivesEnoughAndWastesLittle) {
  for (std::uint64_t size = 1; size < maxAllocation; size += size / 7 + 1) {
    const std::uint64_t given = pool.acquire(size)->size;
    EXPECT_GE(given, size);
    EXPECT_LE(given, size + std::max<std::uint64_t>(size / 16, 256));
  }
}

TEST_F(BufferPoolTest, ReusesABufferForASimilarSize) {
  pool.release(pool.acquire(10'000));
  pool.release(pool.acquire(10'001));
  EXPECT_EQ(allocations, 1);
}

TEST_F(BufferPoolTest, DoesNotSpendALargeBufferOnASmallRequest) {
  pool.release(pool.acquire(65536));
  EXPECT_EQ(pool.acquire(1024)->size, 1024U);
}

TEST_F(BufferPoolTest, LendsABufferToOneUserAtATime) {
  pool.release(pool.acquire(1024));
  const auto first = pool.acquire(1024), second = pool.acquire(1024);
  EXPECT_EQ(used, 2048U);
}

TEST_F(BufferPoolTest, NeverRoundsAboveTheLargestAllocation) {
  EXPECT_EQ(pool.acquire(maxAllocation - 1)->size, maxAllocation);
}

TEST_F(BufferPoolTest, RefusesMoreThanTheLargestAllocation) {
  EXPECT_TRUE(throws<Failure>("1000001 bytes, and the device allows 1000000",
                              [&] { pool.acquire(maxAllocation + 1); }));
}

TEST_F(BufferPoolTest, FreesIdleBuffersToMakeRoom) {
  capacity = 4096;
  pool.release(pool.acquire(2048));
  EXPECT_EQ(pool.acquire(4096)->size, 4096U);
}

TEST_F(BufferPoolTest, FailsWhenFreeingIsNotEnough) {
  capacity = 4096;
  pool.release(pool.acquire(2048));
  EXPECT_TRUE(throws<Failure>("full", [&] { pool.acquire(8192); }));
}

TEST_F(BufferPoolTest, DropsTheOldestBufferBeyondItsBudget) {
  pool.release(pool.acquire(maxIdleBytes));
  pool.release(pool.acquire(1024));
  EXPECT_EQ(used, 1024U);
}

TEST_F(BufferPoolTest, KeepsOnlySomeOfManySmallBuffers) {
  BufferPool roomy([&](std::uint64_t size) { return allocate(size); },
                   maxAllocation, 1 << 20);
  std::vector<std::unique_ptr<Buffer>> buffers(1100);
  std::ranges::generate(buffers, [&] { return roomy.acquire(256); });
  for (auto &buffer : buffers)
    roomy.release(std::move(buffer));
  EXPECT_EQ(used, 1024U * 256);
}

TEST_F(BufferPoolTest, TrimSaysWhetherItFreedAnything) {
  pool.release(pool.acquire(1024));
  EXPECT_TRUE(pool.trim());
  EXPECT_EQ(used, 0U);
  EXPECT_FALSE(pool.trim());
}

TEST(BufferPool, WarnsBeforeItFreesAnIdleBuffer) {
  BufferPool pool(
      [](std::uint64_t size) { return std::make_unique<Buffer>(size); },
      1 << 20, 1024);
  int warnings = 0;
  pool.beforeFree = [&] { ++warnings; };
  pool.release(pool.acquire(1024));
  EXPECT_EQ(warnings, 0);
  pool.release(pool.acquire(512));
  EXPECT_EQ(warnings, 1);
  pool.trim();
  EXPECT_EQ(warnings, 2);
}

} // namespace
} // namespace tornado
