// Plans on fake devices, so that the sanitizers see all of the code involved.

#include "tornado/Tornado.h"

#include "Expectations.h"
#include "FakeDevice.h"
#include "Launch/LoopState.h"
#include "LoopTables.h"

#include <numeric>
#include <thread>

#include <cxxabi.h>

namespace tornado {
namespace {

using Numbers = std::vector<int>;
using enum DataTransferMode;

/// What a stub does for `data[i] += i`.
class AddIndex {
public:
  explicit AddIndex(Numbers &data) : tables({std::ssize(data)}) {
    tables.access(abi::Mode::Update,
                  tables.root("'data'", hostAddress(data.data())), 0, {1});
    using enum abi::Parameter;
    tables.variant({{tables.schedule(
        "add", 0,
        {tables.launch("add",
                       {{Root, 8, 0},
                        {Formula, 8, tables.query(abi::Query::First)},
                        {Formula, 8, tables.query(abi::Query::Count)}})})}});
    tables.call();
    tables.loop.state = &state;
    tables.loop.library = this;
  }
  /// As if its library were unloaded.
  ~AddIndex() {
    __cxxabiv1::__cxa_finalize(this);
    LoopState::freeUnloaded();
  }

  void operator()() {
    EXPECT_TRUE(tornado_launch(&tables.loop, tables.values.data(), nullptr));
  }

private:
  LoopTables tables;
  void *state = nullptr;
};

class PlanTest : public testing::Test {
protected:
  PlanTest() {
    first.body = second.body = [](std::span<const KernelArgument> given) {
      for (std::uint64_t i = given[1].bits; i < given[1].bits + given[2].bits;
           ++i)
        FakeDevice::pointer<int>(given[0])[i] += static_cast<int>(i);
    };
  }

  /// Runs the loop on one device and then on the other. Each bit of `options`
  /// turns one on.
  ExecutionPlan makePlan(Numbers &data, AddIndex &loop, unsigned options) {
    TaskGraph graph("g");
    graph.transferToDevice(EveryExecution, data)
        .task("a", std::ref(loop))
        .task("b", std::ref(loop))
        .transferToHost(EveryExecution, data);
    ExecutionPlan plan(graph.snapshot());
    plan.withDevice("g.a", Device(first)).withDevice("g.b", Device(second));
    if (options & 1)
      plan.withConcurrentDevices();
    if (options & 2)
      plan.withIntraPlanConcurrency();
    if (options & 4)
      plan.withProfiler(ProfilerMode::Silent);
    if (options & 8)
      plan.withBatch(data.size());
    return plan;
  }

  static Numbers multiples(std::size_t count, int factor) {
    Numbers numbers(count);
    for (std::size_t i = 0; i < count; ++i)
      numbers[i] = static_cast<int>(i) * factor;
    return numbers;
  }

  FakeDevice first, second;
};

TEST_F(PlanTest, PlansRunOnSeveralThreadsAtOnce) {
  std::vector<std::jthread> threads;
  threads.reserve(16);
  for (unsigned options = 0; options < 16; ++options)
    threads.emplace_back([&, options] {
      Numbers data(1000);
      AddIndex loop(data);
      for (int round = 0; round < 5; ++round)
        makePlan(data, loop, options).withWarmUpIterations(2).execute();
      EXPECT_EQ(data, multiples(1000, 30));
    });
}

TEST_F(PlanTest, ThreadsTakeTurnsWithOnePlan) {
  Numbers data(100);
  AddIndex loop(data);
  ExecutionPlan plan = makePlan(data, loop, 3);
  {
    const auto work = [&] { plan.withWarmUpIterations(10).execute(); };
    const std::jthread one(work), other(work);
  }
  EXPECT_EQ(data, multiples(100, 44));
}

TEST_F(PlanTest, PlansLeaveNoDeviceMemory) {
  Numbers data(64);
  AddIndex loop(data);
  for (unsigned count = 0; count < 10'000; ++count)
    makePlan(data, loop, count % 50 ? 0 : count / 50).execute();
  EXPECT_EQ(FakeDevice::Memory::alive, 0);
  EXPECT_EQ(data, multiples(64, 20'000));
}

TEST_F(PlanTest, TheProfileHasOneExecutionsFigures) {
  Numbers data(100);
  AddIndex loop(data);
  const ProfilerResult profile = makePlan(data, loop, 4)
                                     .withWarmUpIterations(3)
                                     .execute()
                                     .getProfilerResult();
  EXPECT_EQ(profile.getDeviceKernelTime(), 2 * FakeDevice::timePerLaunch);
  EXPECT_EQ(profile.getTotalBytesCopyIn(), 800U);
  EXPECT_EQ(profile.getTotalBytesCopyOut(), 800U);
  EXPECT_EQ(profile.getCompileTime().count(), 0);
}

TEST_F(PlanTest, ALostDeviceThrowsAndThePlanStartsAfresh) {
  Numbers data(100);
  AddIndex loop(data);
  ExecutionPlan plan = makePlan(data, loop, 1);
  first.failNext("launch");
  EXPECT_TRUE(throws<Error>("launch failed", [&] { plan.execute(); }));
  EXPECT_EQ(data, Numbers(100));
  plan.execute();
  EXPECT_EQ(data, multiples(100, 2));
}

TEST(ByteSizes, TakeDecimalAndBinaryUnits) {
  EXPECT_EQ(ByteSize(12).bytes(), 12U);
  EXPECT_EQ(ByteSize("512MB").bytes(), 512'000'000U);
  EXPECT_EQ(ByteSize(" 1.5 gb ").bytes(), 1'500'000'000U);
  EXPECT_EQ(ByteSize("2GiB").bytes(), 2ULL << 30);
  EXPECT_EQ(ByteSize("7 B").bytes(), 7U);
}

TEST(ByteSizes, RejectAnythingElse) {
  for (const char *text : {"", "0", "-1", "MB", "1,5GB", "1e3", "nan", "inf",
                           "0.1B", "1 G B", "99999999999TB"})
    EXPECT_TRUE(throws<Error>(concat("'", text, "' is not a size"),
                              [&] { ByteSize(text).bytes(); }));
}

} // namespace
} // namespace tornado
