#include "Bytecode/Dispatcher.h"

#include "Expectations.h"
#include "FakeDevice.h"

#include <future>

namespace tornado {
namespace {

using Role = Dispatcher::Role;

class DispatcherTest : public testing::Test {
protected:
  void submit(Dispatcher &dispatcher, FakeDevice &device,
              std::function<void()> body, std::vector<Use> uses = {}) {
    FakeDevice::HostKernel &kernel = kernels.emplace_back();
    kernel.body = [body = std::move(body)](auto) { body(); };
    Program program{.launches = {{&kernel}}};
    program.append({Opcode::Launch, {0}});
    program.seal();
    dispatcher.submit(device, Role::Compute, program, uses, {});
  }

  /// Whether two kernels that each wait for the other both get to run.
  bool meet(DispatchMode mode, FakeDevice &one, FakeDevice &other) {
    std::promise<void> arrived[2];
    std::atomic<int> met = 0;
    const std::shared_future<void> seen[] = {arrived[0].get_future(),
                                             arrived[1].get_future()};
    Dispatcher dispatcher(mode);
    for (const int side : {0, 1})
      submit(dispatcher, side ? other : one,
             [&, side] {
               arrived[side].set_value();
               met += seen[1 - side].wait_for(std::chrono::seconds(60)) ==
                      std::future_status::ready;
             },
             {{&arrived[side], allAddresses, true}});
    dispatcher.finish();
    return met == 2;
  }

  FakeDevice first, second;
  std::deque<FakeDevice::HostKernel> kernels;
};

TEST_F(DispatcherTest, ConcurrentDevicesOverlap) {
  EXPECT_TRUE(meet({.threads = true}, first, second));
}

TEST_F(DispatcherTest, IndependentKernelsOverlapOnStreams) {
  EXPECT_TRUE(meet({.streams = true}, first, first));
}

TEST_F(DispatcherTest, WorkOnTheSameMemoryKeepsItsOrder) {
  Random random;
  std::array<std::uint64_t, 4> cells{1, 2, 3, 4}, expected = cells;
  Dispatcher dispatcher({.threads = true, .streams = true});
  for (int step = 0; step < 2000; ++step) {
    const auto to = random.between(0, 3), from = random.between(0, 3);
    expected[to] = expected[to] * 3 + expected[from];
    submit(dispatcher, random.between(0, 1) ? first : second,
           [&, to, from] { cells[to] = cells[to] * 3 + cells[from]; },
           {{&cells[from], allAddresses, false},
            {&cells[to], allAddresses, true}});
  }
  dispatcher.finish();
  EXPECT_EQ(cells, expected);
}

TEST_F(DispatcherTest, AFailureStopsWhatDependsOnIt) {
  bool hasRun = false;
  first.failNext("launch");
  Dispatcher dispatcher({.threads = true});
  EXPECT_TRUE(throws<DataLost>("launch failed", [&] {
    submit(dispatcher, first, [] {}, {{&hasRun, allAddresses, true}});
    submit(dispatcher, second, [&] { hasRun = true; },
           {{&hasRun, allAddresses, true}});
    dispatcher.finish();
  }));
  dispatcher.cancel();
  EXPECT_FALSE(hasRun);
}

} // namespace
} // namespace tornado
