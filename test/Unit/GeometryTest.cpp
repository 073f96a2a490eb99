#include "Launch/Geometry.h"

#include "Expectations.h"
#include "LoopTables.h"

namespace tornado {
namespace {

const DeviceInfo gpu{.maxGroupSize = 1024, .maxGroupShape = {1024, 1024, 64}};

class GeometryTest : public testing::Test {
protected:
  GeometryTest() { kernel.maxGroupSize = 1024; }

  Geometry fit(const LoopTables::Counts &items,
               const WorkerGrid *grid = nullptr) {
    for (std::size_t axis = 0; axis < 3; ++axis)
      launch.itemFormulas[axis] =
          axis < items.size() ? tables.number(items[axis]) : abi::none;
    const LoopCall call = tables.call();
    Formulas formulas(call.loop, call.values, nullptr);
    return fitGeometry(launch, kernel, call, formulas, gpu, grid);
  }

  LoopTables tables{{100, 200}};
  abi::Launch launch = tables.launch("kernel");
  Kernel kernel;
};

TEST_F(GeometryTest, CoversTheItems) {
  EXPECT_EQ(fit({1000}), (Geometry{{4, 1, 1}, {256, 1, 1}}));
  EXPECT_EQ(fit({3, 1000}), (Geometry{{1, 16, 1}, {4, 64, 1}}));
}

TEST_F(GeometryTest, HasOneGroupForNoItems) {
  launch.maxGroupsFormula = tables.number(0);
  EXPECT_EQ(fit({0, -1}), Geometry());
  launch.flags = abi::FixedGroup;
  EXPECT_EQ(fit({0}), (Geometry{{1, 1, 1}, {256, 1, 1}}));
}

TEST_F(GeometryTest, AHeavyKernelGetsSmallerGroups) {
  kernel.maxGroupSize = 96;
  EXPECT_EQ(fit({1000}).groupSize[0], 64U);
}

TEST_F(GeometryTest, LargeLocalArraysGetSmallerGroups) {
  tables.loop.privateBytes = 64 << 10;
  EXPECT_EQ(fit({1000}).groupSize[0], 16U);
}

TEST_F(GeometryTest, AFixedGroupKeepsItsSizeEvenUnderAGrid) {
  launch.flags = abi::FixedGroup;
  launch.groupSize = 96;
  const WorkerGrid1D grid(5);
  EXPECT_EQ(fit({1000}, &grid), (Geometry{{11, 1, 1}, {96, 1, 1}}));
}

TEST_F(GeometryTest, TheMostGroupsHoldOverAllAxes) {
  launch.maxGroupsFormula = tables.number(100);
  EXPECT_EQ(fit({2560, 1000}).groups, (Size3{10, 10, 1}));
  launch.flags = abi::FixedGroup;
  EXPECT_EQ(fit({1 << 30}).groupCount(), 100U);
}

TEST_F(GeometryTest, OneGroupCombines) {
  launch.flags = abi::Combines;
  kernel.maxGroupSize = 128;
  EXPECT_EQ(fit({1 << 20}), (Geometry{{1, 1, 1}, {128, 1, 1}}));
}

TEST_F(GeometryTest, AUsersGridFollowsTheLoopsDimensions) {
  WorkerGrid2D grid(64, 32);
  grid.setLocalWork(32, 16, 1);
  launch.dimensions[0] = 0;
  launch.dimensions[1] = 1;
  EXPECT_EQ(fit({100, 200}, &grid), (Geometry{{2, 2, 1}, {16, 32, 1}}));
  EXPECT_EQ(fit({20000}, &grid), (Geometry{{4, 1, 1}, {512, 1, 1}}));
  launch.flags = abi::Contributes;
  EXPECT_EQ(fit({20000}, &grid), (Geometry{{8, 1, 1}, {256, 1, 1}}));
}

TEST_F(GeometryTest, EveryGridIsWithinTheDevicesLimits) {
  launch.groupSize = 1024;
  for (const std::int64_t x : {1LL, 3LL, 257LL, 1LL << 34})
    for (const std::int64_t y : {1, 5, 1 << 24})
      for (const std::int64_t z : {1L, 31L, INT64_MAX}) {
        SCOPED_TRACE(concat(x, " by ", y, " by ", z));
        const auto [groups, size] = fit({x, y, z});
        EXPECT_GE(std::ranges::min(groups), 1U);
        EXPECT_LE(size[0] * size[1] * size[2], launch.groupSize);
        EXPECT_LE(size[2], gpu.maxGroupShape[2]);
        EXPECT_LE(groups[0] * size[0], UINT32_MAX);
        EXPECT_LE(std::max(groups[1], groups[2]), 65535U);
      }
}

} // namespace
} // namespace tornado
