#include "Launch/Scheduler.h"

#include "Abi/Images.h"
#include "Expectations.h"
#include "FakeDevice.h"
#include "Launch/Capabilities.h"
#include "LoopTables.h"

namespace tornado {
namespace {

const DeviceInfo gpu{.name = "a GPU",
                     .isGpu = true,
                     .computeUnits = 100,
                     .globalMemory = 1 << 30,
                     .maxAllocation = 1 << 28,
                     .localMemory = 48 << 10,
                     .maxGroupSize = 1024,
                     .maxGroupShape = {1024, 1024, 64}};
const DeviceInfo cpu{.name = "a CPU",
                     .isCpu = true,
                     .computeUnits = 8,
                     .maxGroupSize = 4096,
                     .maxGroupShape = {4096, 4096, 4096}};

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

TEST(Images, ADeviceTakesTheNewestThatItCanLoad) {
  using enum abi::Image::Format;
  LoopTables tables({8});
  abi::Launch launch = tables.launch("kernel");
  launch.images = tables.keep<abi::Image>(
      {{Ptx, 80, "80"}, {Ptx, 90, "90"}, {OpenCL, 0, "C"}, {Ptx, 70, "70"}});
  EXPECT_STREQ(sourceOf(launch, gpu), "C");
  DeviceInfo cuda{.backend = Backend::PTX, .ptxTarget = 86};
  EXPECT_STREQ(sourceOf(launch, cuda), "80");
  cuda.ptxTarget = 60;
  EXPECT_EQ(sourceOf(launch, cuda), nullptr);
  EXPECT_TRUE(describeMissingSource(launch, cuda).ends_with("built for sm_70"));
  tables.variant({{tables.schedule("only", 0, {launch})}});
  EXPECT_EQ(codeOf(tables.call().loop).ptxTarget, 70U);
}

class SchedulerTest : public testing::Test {
protected:
  /// The names of the chosen kernels.
  std::string choose(const DeviceInfo &info = gpu,
                     Sharing sharing = Sharing::Exclusive) {
    FakeDevice device(info);
    KernelCache cache;
    const Observer observer;
    const LoopCall call(tables.call(), {{10, 999}});
    const Footprint footprint = findFootprint(call);
    LaunchRecord record{call, MemoryUse(call, footprint)};
    schedule(record, footprint, sharing,
             {device, cache, observer, grid, UINT64_MAX, forced}, room);
    temporaries = record.temporaries;
    formulaValues = record.kernels[0].formulaValues;
    return listOf(record.kernels, [](const ScheduledKernel &each) {
      return each.kernel->name;
    });
  }

  abi::Schedule make(const char *name, abi::U64 cost, bool isLegal = true) {
    abi::Schedule made = tables.schedule(name, cost);
    made.conditionFormula = tables.number(isLegal);
    return made;
  }

  abi::Schedule withTemporary(const char *name, abi::U64 cost, abi::U64 bytes,
                              abi::U32 number = 0) {
    return tables.schedule(
        name, cost,
        {tables.launch(name, {{abi::Parameter::Temporary, 8,
                               tables.number(bytes), number}})});
  }

  LoopTables tables{{1000}};
  const WorkerGrid *grid = nullptr;
  std::optional<unsigned> forced;
  std::uint64_t room = 1000;
  Temporaries temporaries;
  std::vector<std::uint64_t> formulaValues;
};

TEST_F(SchedulerTest, TakesTheLowestTotalCostAndTheEarlierOfEquals) {
  tables.variant({{make("whole", 8)}});
  tables.variant({{make("a", 5), make("b", 3), make("c", 3)},
                  {make("illegal", 0, false), make("d", 4)}});
  tables.variant({{make("late", 7)}});
  tables.variant({{make("e", 0)}, {make("illegal", 0, false)}});
  tables.variant({{make("cpu", 0)}}).forCpu = true;
  EXPECT_EQ(choose(), "b, d");
  EXPECT_EQ(choose(cpu), "cpu");
}

TEST_F(SchedulerTest, AVariantNeedsItsAssumptions) {
  tables.variant({{make("plain", 1)}},
                 {{tables.query(abi::Query::Exclusive), "updates are apart"}});
  EXPECT_TRUE(throws<NoSchedule>("overlaps another that it uses",
                                 [&] { choose(gpu, Sharing::Shared); }));
  EXPECT_TRUE(throws<NoSchedule>("no kernel for a CPU", [&] { choose(cpu); }));
  tables.variant({{make("atomic", 2)}});
  EXPECT_EQ(choose(), "plain");
  EXPECT_EQ(choose(gpu, Sharing::Shared), "atomic");
}

TEST_F(SchedulerTest, AnswersEachQuery) {
  using enum abi::Query;
  tables.countNodes.push_back(tables.constant(77));
  tables.access(abi::Mode::Write, tables.root("a", 0x1000), 2, {1});
  std::vector<abi::Argument> arguments;
  for (const abi::Query query :
       {First, Count, InnerCount, LeastOffset, SpanBytes, Disjoint, Exclusive,
        Trapless, ComputeUnits, LocalMemory, MaxGroupSize})
    arguments.push_back(
        {abi::Parameter::Formula, 8, tables.query(query, query == InnerCount)});
  tables.variant({{tables.schedule("k", 0, {tables.launch("k", arguments)})}});
  choose();
  EXPECT_EQ(formulaValues,
            (std::vector<std::uint64_t>{10, 990, 77, 48, 3960, 1, 1, 1, 100,
                                        48 << 10, 1024}));
}

TEST_F(SchedulerTest, AGridTakesOneStageThatAllowsIt) {
  auto forGrid = [&](const char *name, abi::U64 cost) {
    abi::Schedule made = make(name, cost);
    made.takesGrid = true;
    return made;
  };
  tables.variant({{forGrid("a", 0)}, {forGrid("b", 0)}});
  tables.variant({{forGrid("cpu", 0)}}).forCpu = true;
  tables.variant({{make("tiled", 1), forGrid("plain", 2)}});
  const WorkerGrid1D given(1000);
  grid = &given;
  EXPECT_EQ(choose(), "plain");
  EXPECT_EQ(choose(cpu), "plain");
}

TEST_F(SchedulerTest, SkipsAKernelThatIsTooHeavyForItsFixedGroups) {
  const abi::Schedule heavy = tables.schedule(
      "heavy", 1, {tables.launch("heavy", {}, abi::FixedGroup)});
  tables.variant({{heavy}});
  EXPECT_TRUE(throws<NoSchedule>("larger work-groups", [&] { choose(); }));
  tables.variant({{heavy, make("light", 9)}});
  tables.variant({{make("other", 5)}});
  EXPECT_EQ(choose(), "other");
}

TEST_F(SchedulerTest, SkipsAScheduleWithNoImageForTheDevice) {
  abi::Launch launch = tables.launch("tensor");
  launch.images = tables.keep<abi::Image>({{abi::Image::Format::Ptx, 80, ""}});
  tables.variant({{tables.schedule("tensor", 1, {launch})}});
  EXPECT_TRUE(throws<NoSchedule>("built without OpenCL", [&] { choose(); }));
  tables.variant({{make("plain", 2)}});
  EXPECT_EQ(choose(), "plain");
}

TEST_F(SchedulerTest, StagesShareTemporariesThatMustFit) {
  tables.variant(
      {{withTemporary("fill", 1, 600)},
       {withTemporary("pack", 1, 700, 1), withTemporary("use", 2, 500)}});
  EXPECT_EQ(choose(), "fill, use");
  EXPECT_EQ(temporaries, (Temporaries{{0, 600}}));
  room = 1300;
  EXPECT_EQ(choose(), "fill, pack");
  room = 599;
  EXPECT_TRUE(throws<NoRoom>("bytes of temporaries", [&] { choose(); }));
}

TEST_F(SchedulerTest, NoTemporaryExceedsTheLargestAllocation) {
  tables.variant({{withTemporary("huge", 0, gpu.maxAllocation + 1),
                   withTemporary("overflowed", 1, -8), make("plain", 2)}});
  room = INT64_MAX;
  EXPECT_EQ(choose(), "plain");
}

TEST_F(SchedulerTest, ANumberForcesEachLegalScheduleInTurn) {
  tables.variant({{make("a", 9), make("illegal", 0, false), make("b", 8)},
                  {make("x", 3), make("y", 2), make("z", 1)}});
  tables.variant({{make("unsafe", 0)}}, {{tables.number(0), "it is safe"}});
  tables.variant({{make("general", 99)}});
  std::string all;
  for (unsigned number = 0; number < 5; ++number) {
    forced = number;
    all += choose() + "; ";
  }
  EXPECT_EQ(all, "a, x; b, y; b, z; general; a, x; ");
}

} // namespace
} // namespace tornado
