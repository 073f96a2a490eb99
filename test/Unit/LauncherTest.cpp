// Loops of several launches, bare and in plans, on a fake device.

#include "Launch/ThreadMemory.h"

#include "Expectations.h"
#include "FakeDevice.h"
#include "Launch/LoopState.h"
#include "LoopTables.h"
#include "Residency/State.h"
#include "tornado/Tornado.h"

#include <deque>

#include <cxxabi.h>

namespace tornado {
namespace {

using enum abi::Parameter;
using Numbers = std::vector<int>;
using Arguments = std::span<const KernelArgument>;

constexpr int count = 1000;

/// A thread remembers the last device that it used, until it ends.
FakeDevice &freshDevice() {
  static auto *const all = new std::deque<FakeDevice>;
  return all->emplace_back();
}

/// The loop is `data[i] += step`. Its cheaper variant adds all but one, which it
/// leaves in a temporary for a second stage to add.
class LauncherTest : public testing::Test {
protected:
  LauncherTest() {
    tables.access(abi::Mode::Update,
                  tables.root("'data'", hostAddress(data.data())), 0, {1});
    tables.loop.state = &state;
    tables.loop.library = this;
    LoopState::of(tables.loop).device = &device;
    device.bodies["whole"] = [](Arguments given) { add(given, given[3].bits); };
    device.bodies["first"] = [](Arguments given) {
      add(given, given[3].bits - 1);
      *FakeDevice::pointer<int>(given[4]) = 1;
    };
    device.bodies["second"] = [](Arguments given) {
      add(given, *FakeDevice::pointer<int>(given[4]));
    };
  }

  ~LauncherTest() override {
    residency::flush();
    BufferPool::of(device).trim();
    __cxxabiv1::__cxa_finalize(this);
    LoopState::freeUnloaded();
  }

  static void add(Arguments given, std::uint64_t amount) {
    for (std::uint64_t i = given[1].bits; i < given[1].bits + given[2].bits;
         ++i)
      FakeDevice::pointer<int>(given[0])[i] += static_cast<int>(amount);
  }

  abi::Launch adding(const char *name, std::vector<abi::Argument> more = {}) {
    more.insert(more.begin(), {{Root, 8, 0},
                               {Formula, 8, tables.query(abi::Query::First)},
                               {Formula, 8, tables.query(abi::Query::Count)},
                               {Scalar, 8, stepValue}});
    return tables.launch(name, more);
  }

  void addStages(std::uint64_t temporaryBytes = 4) {
    const abi::Argument temporary{Temporary, 8, tables.number(temporaryBytes),
                                  7};
    tables.variant(
        {{tables.schedule("first", 1, {adding("first", {temporary})})},
         {tables.schedule("second", 1, {adding("second", {temporary})})}});
    tables.variant({{tables.schedule("whole", 3, {adding("whole")})}});
    seal();
  }

  void seal() {
    tables.call();
    tables.values.resize(stepValue + 1, 10);
  }

  void runBare(abi::U64 *results = nullptr) {
    ThreadMemory memory;
    launch(memory, LoopState::of(tables.loop).launches, tables.loop,
           tables.values.data(), results);
  }

  ExecutionPlan makePlan(int launches = 1) {
    TaskGraph graph("g");
    graph.transferToDevice(DataTransferMode::EveryExecution, data)
        .task("t",
              [this, launches] {
                for (int time = 0; time < launches; ++time) {
                  tornado_thread.token =
                      reinterpret_cast<const void *>(&tornado_launch);
                  if (!tornado_launch(&tables.loop, tables.values.data(),
                                      nullptr))
                    for (int &element : data)
                      element += 10;
                }
                residency::flush();
              })
        .transferToHost(DataTransferMode::EveryExecution, data);
    ExecutionPlan plan(graph.snapshot());
    plan.withDevice(Device(device));
    return plan;
  }

  bool allAre(int value) {
    residency::flush();
    return data == Numbers(count, value);
  }

  /// Beyond the values that shape the launch.
  static constexpr abi::U32 stepValue = 100;
  FakeDevice &device = freshDevice();
  Numbers data = Numbers(count);
  LoopTables tables{{count}};
  void *state = nullptr;
};

TEST_F(LauncherTest, ARepeatedLaunchAllocatesNothingAndTakesNewScalars) {
  addStages();
  runBare();
  const int allocations = device.calls["allocate"];
  tables.values[stepValue] = 100;
  for (int time = 0; time < 3; ++time)
    runBare();
  EXPECT_EQ(device.calls["launch"], 8);
  EXPECT_EQ(device.calls["allocate"], allocations);
  EXPECT_EQ(device.calls["upload"], 1);
  EXPECT_TRUE(allAre(310));
}

TEST_F(LauncherTest, ATemporaryOfNoBytesStillHasABuffer) {
  addStages(0);
  runBare();
  EXPECT_EQ(device.calls["launch"], 2);
  EXPECT_TRUE(allAre(10));
}

TEST_F(LauncherTest, ATemporaryThatCannotBeAllocatedGivesWayToTheNextVariant) {
  addStages(1 << 20);
  device.largestFree = 1 << 19;
  runBare();
  EXPECT_EQ(device.calls["launch"], 1);
  EXPECT_TRUE(allAre(10));
}

TEST_F(LauncherTest, TemporariesTakeOnlyAShareOfAPlansLimit) {
  addStages(3 << 20);
  makePlan().withMemoryLimit("4MiB").execute();
  EXPECT_EQ(device.calls["launch"], 1);
  EXPECT_TRUE(allAre(10));
}

TEST_F(LauncherTest, ALaterLaunchIsTriedOnceMore) {
  addStages();
  runBare();
  device.failNext("launch", 1);
  runBare();
  EXPECT_TRUE(allAre(20));
}

TEST_F(LauncherTest, AFailedStageUndoesTheOneBeforeIfTheHostHasTheData) {
  addStages();
  device.failNext("launch", 1, 100);
  EXPECT_TRUE(throws<Failure>("launch failed", [&] { runBare(); }));
  EXPECT_TRUE(allAre(0));
}

TEST_F(LauncherTest, AFailedStageLosesTheOnlyCopy) {
  addStages();
  runBare();
  device.failNext("launch", 1, 2);
  EXPECT_TRUE(throws<DataLost>(
      "had changed some of its data when launch failed", [&] { runBare(); }));
}

TEST_F(LauncherTest, InAPlanTheHostTakesOverFromAFailedStage) {
  addStages();
  device.failNext("launch", 1, 2);
  makePlan(2).execute();
  EXPECT_TRUE(allAre(20));
}

TEST_F(LauncherTest, InAPlanAFailedStageLosesTheOnlyCopy) {
  addStages();
  device.failNext("launch", 3, 2);
  EXPECT_TRUE(throws<Error>("had changed some of its data",
                            [&] { makePlan(2).execute(); }));
}

TEST_F(LauncherTest, EachBatchChoosesAfresh) {
  abi::Schedule fromZero = tables.schedule("first", 1, {adding("whole")});
  fromZero.conditionFormula = tables.formula(
      abi::Op::Compare, tables.query(abi::Query::First), tables.number(0),
      static_cast<abi::U32>(abi::Relation::Equal), 1);
  tables.variant({{fromZero}});
  seal();
  makePlan().withBatch(count).execute();
  EXPECT_EQ(device.calls["launch"], 1) << "no schedule suits a later batch";
  addStages();
  device.calls.clear();
  makePlan().withBatch(count).execute();
  EXPECT_GE(device.calls["launch"], 7);
  EXPECT_EQ(device.calls["launch"] % 2, 1);
  EXPECT_TRUE(allAre(20));
}

TEST_F(LauncherTest, StreamsWaitBeforeTheyShareATemporary) {
  addStages();
  auto countWaits = [&](int launches) {
    device.calls.clear();
    makePlan(launches).withIntraPlanConcurrency().execute();
    return device.calls["wait"];
  };
  EXPECT_EQ(countWaits(5) - countWaits(1), 4);
  EXPECT_TRUE(allAre(60));
}

TEST_F(LauncherTest, TheHostCombinesWhatTheDeviceCannot) {
  abi::Launch main = adding("share", {{Partials, 8}, {Groups, 8}});
  main.flags |= abi::Contributes;
  main.maxGroupsFormula = tables.number(3);
  tables.variant({{tables.schedule(
      "sum", 0,
      {main, tables.launch("combine", {{Partials, 8}}, abi::Combines)})}});
  tables.loop.resultSlots = 1;
  tables.loop.combine = [](abi::U64 *sum, const abi::U64 *more) {
    *sum += *more;
  };
  seal();
  device.bodies["share"] = [](Arguments given) {
    add(given, given[3].bits);
    std::fill_n(FakeDevice::pointer<abi::U64>(given[4]) + 1, given[5].bits, 7);
  };
  device.bodies["combine"] = [](Arguments given) {
    *FakeDevice::pointer<abi::U64>(given[0]) = 99;
  };
  abi::U64 result = 0;
  runBare(&result);
  EXPECT_EQ(result, 99U);
  device.failNext("launch", 1, 2);
  runBare(&result);
  EXPECT_EQ(result, 21U);
  EXPECT_TRUE(allAre(20));
}

TEST_F(LauncherTest, AFullCacheKeepsWhatWasUsedLast) {
  addStages();
  const LoopState &own = LoopState::of(tables.loop);
  LaunchCache cache(4);
  auto find = [&](abi::U64 shape) {
    tables.values[0] = shape;
    return cache.find(own, tables.loop, tables.values.data());
  };
  for (abi::U64 shape = 0; shape < 5; ++shape) {
    find(0);
    EXPECT_FALSE(find(shape));
    cache.add(own, std::make_unique<PreparedLaunch>(
                       tables.loop, tables.values.data(),
                       ThreadMemory().contextOn(device, tables.loop)));
  }
  EXPECT_TRUE(find(0) && find(3) && find(4));
  EXPECT_FALSE(find(1) || find(2));
  cache.startRound(1);
  find(3);
  cache.startRound(1);
  EXPECT_TRUE(find(3) && !find(0));
}

} // namespace
} // namespace tornado
