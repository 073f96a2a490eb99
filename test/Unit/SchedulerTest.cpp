#include "Graph/Scheduler.h"

#include "Expectations.h"
#include "LoopTables.h"

namespace tornado {
namespace {

using abi::Schedule;

const DeviceInfo gpu{.name = "a GPU",
                     .isGpu = true,
                     .computeUnits = 100,
                     .maxGroupSize = 1024,
                     .maxGroupShape = {1024, 1024, 64}};
const DeviceInfo cpu{.name = "a CPU",
                     .isCpu = true,
                     .computeUnits = 8,
                     .maxGroupSize = 4096,
                     .maxGroupShape = {4096, 4096, 4096}};

constexpr abi::Variant grid{.kernel = "grid",
                            .schedule = Schedule::Grid,
                            .lanes = 1,
                            .maxGroupSize = 256,
                            .y = abi::none};

TEST(Capabilities, NameTheMissingFeature) {
  for (const auto &[need, name] : {std::pair(abi::Float64, "double precision"),
                                   {abi::Atomics64, "64-bit atomics"},
                                   {abi::Denormals, "denormal"},
                                   {abi::RoundedDivide, "correctly rounded"}}) {
    const abi::Loop loop{.needs = need};
    DeviceInfo device = gpu;
    device.features = need;
    EXPECT_NO_THROW(checkCapabilities(loop, device));
    device.features = ~device.features;
    EXPECT_TRUE(throws<Failure>(concat("a GPU lacks ", name),
                                [&] { checkCapabilities(loop, device); }));
  }
}

TEST(Capabilities, ACpuAllowsMorePrivateMemory) {
  const abi::Loop loop{.privateBytes = 500'000};
  EXPECT_NO_THROW(checkCapabilities(loop, cpu));
  EXPECT_TRUE(throws<Failure>("500000 bytes of private memory",
                              [&] { checkCapabilities(loop, gpu); }));
}

/// The kernel for a loop that stores a[first + row * pitch + column].
std::string choose(std::int64_t first, std::int64_t pitch, Sharing sharing,
                   const DeviceInfo &device) {
  LoopTables tables({8, 16});
  tables.access(abi::Mode::Write, tables.root("a", 0x1000), first, {pitch, 1})
      .flags |= abi::Vectorized;
  tables.variants = {{.kernel = "vector", .lanes = 4, .x = 1},
                     {.kernel = "scalar", .lanes = 1, .x = 1},
                     {.kernel = "atomic", .shared = true, .lanes = 1, .x = 1},
                     {.kernel = "cpu", .forCpu = true, .lanes = 1, .x = 1}};
  const LoopCall call = tables.call();
  return chooseVariants(call, findFootprint(call), sharing, device)[0]->kernel;
}

TEST(Variants, VectorsNeedEveryRowAligned) {
  EXPECT_EQ(choose(4, 20, Sharing::Exclusive, gpu), "vector");
  EXPECT_EQ(choose(2, 20, Sharing::Exclusive, gpu), "scalar");
  EXPECT_EQ(choose(4, 18, Sharing::Exclusive, gpu), "scalar");
}

TEST(Variants, CollidingUpdatesNeedAtomics) {
  EXPECT_EQ(choose(0, 16, Sharing::Shared, gpu), "atomic");
}

TEST(Variants, ACpuGetsItsOwnSchedule) {
  EXPECT_EQ(choose(0, 16, Sharing::Exclusive, cpu), "cpu");
}

TEST(Variants, AMissingScheduleIsAFailure) {
  LoopTables tables({8});
  tables.variants = {grid};
  EXPECT_TRUE(throws<Failure>("no kernel for a CPU", [&] {
    chooseVariants(tables.call(), {}, Sharing::Exclusive, cpu);
  }));
}

class GeometryTest : public testing::Test {
protected:
  GeometryTest() { kernel.maxGroupSize = 1024; }

  void fit(const LoopTables::Counts &counts, const DeviceInfo &device = gpu) {
    LoopTables tables(counts);
    tables.loop.privateBytes = privateBytes;
    const LoopCall call = tables.call();
    LaunchRecord record{call, MemoryUse(call, {})};
    record.kernel = &kernel;
    record.finishKernel = finishKernel;
    fitGeometry(record, variant, device);
    main = record.geometry;
    finish = record.finishGeometry;
    chunk = record.chunk;
  }

  abi::Variant variant = grid;
  Kernel kernel;
  const Kernel *finishKernel = nullptr;
  std::uint64_t privateBytes = 0;

  Geometry main, finish;
  std::uint64_t chunk = 0;
};

TEST_F(GeometryTest, GivesEachIterationAWorkItem) {
  fit({1000});
  EXPECT_EQ(main.groupSize, (Size3{256, 1, 1}));
  EXPECT_EQ(main.groups, (Size3{4, 1, 1}));
}

TEST_F(GeometryTest, LanesShareAWorkItem) {
  variant.lanes = 4;
  fit({1025});
  EXPECT_EQ(main.groups, (Size3{2, 1, 1}));
}

TEST_F(GeometryTest, NarrowRowsFillAGroupAlongY) {
  variant.x = 1;
  variant.y = 0;
  fit({1000, 3});
  EXPECT_EQ(main.groupSize, (Size3{4, 64, 1}));
  EXPECT_EQ(main.groups, (Size3{1, 16, 1}));
}

TEST_F(GeometryTest, AHeavyKernelGetsSmallerGroups) {
  kernel.maxGroupSize = 96;
  fit({1000});
  EXPECT_EQ(main.groupSize[0], 64U);
}

TEST_F(GeometryTest, LargeLocalArraysGetSmallerGroups) {
  privateBytes = 64 << 10;
  fit({1000});
  EXPECT_EQ(main.groupSize[0], 16U);
}

TEST_F(GeometryTest, AReductionHasFewGroupsAndOneToFinish) {
  Kernel small;
  small.maxGroupSize = 128;
  finishKernel = &small;
  fit({1 << 30});
  EXPECT_EQ(main.groupCount(), 32U * gpu.computeUnits);
  EXPECT_EQ(finish.groupCount(), 1U);
  EXPECT_EQ(finish.groupSize, (Size3{128, 1, 1}));
}

TEST_F(GeometryTest, EveryGridIsWithinTheDevicesLimits) {
  variant.y = 1;
  for (const std::int64_t x : {1LL, 3LL, 257LL, 1LL << 33})
    for (const std::int64_t y : {1, 5, 1 << 24})
      for (const std::int64_t z : {1L, 31L, INT64_MAX / x / y}) {
        SCOPED_TRACE(concat(x, " by ", y, " by ", z));
        fit({x, y, z});
        const auto &[groups, size] = main;
        EXPECT_GE(main.groupCount() * size[0] * size[1] * size[2], 1U);
        EXPECT_LE(size[0] * size[1] * size[2], variant.maxGroupSize);
        EXPECT_LE(size[2], gpu.maxGroupShape[2]);
        EXPECT_LE(groups[0] * size[0], UINT32_MAX);
        EXPECT_LE(std::max(groups[1], groups[2]), 65535U);
      }
}

TEST_F(GeometryTest, ChunksCoverTheIterationsWithNoIdleGroup) {
  variant.schedule = Schedule::Chunked;
  for (const bool forCpu : {false, true})
    for (const std::int64_t count : {1LL, 7LL, 129LL, 100'003LL, 1LL << 40}) {
      variant.forCpu = forCpu;
      variant.maxGroupSize = forCpu ? 1 : 256;
      fit({count}, forCpu ? cpu : gpu);
      const std::uint64_t perGroup = chunk * main.groupSize[0];
      EXPECT_GE(main.groups[0] * perGroup, std::uint64_t(count));
      EXPECT_LT((main.groups[0] - 1) * perGroup, std::uint64_t(count));
      EXPECT_LE(main.groups[0], forCpu ? 16 * cpu.computeUnits : 65535);
    }
}

} // namespace
} // namespace tornado
