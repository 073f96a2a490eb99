#include "Launch/ThreadMemory.h"

#include "Bytecode/DeviceLog.h"
#include "Bytecode/Interpreter.h"
#include "Residency/State.h"
#include "Support/Nvtx.h"
#include "Support/Options.h"

namespace tornado {

/// Whether a launch needs nothing but the bytecode of its last run. One that
/// has never run may ask with the device unlocked.
static bool isSteady(const PreparedLaunch &launch) {
  return launch.epoch && launch.epoch == CopyTable::of(launch.device).epoch &&
         launch.thread == std::this_thread::get_id();
}

/// Brings back what a loop that uses no device copies needs in host memory.
static void vacate(CopyTable &table, const PreparedLaunch &launch) {
  table.evict([&](const DeviceCopy &copy) {
    if (table.onlyWatches)
      return overlapsAny(launch.writtenRanges, copy.span);
    // The host formats what a loop prints, and may follow pointers to do so.
    return launch.call.loop.print || overlapsAny(launch.placed, copy.span);
  });
}

static void leaveSharedMappings(CopyTable &table,
                                const PreparedLaunch &launch) try {
  for (const Range range : launch.sharedRanges.written)
    table.touch(range, abi::Touch::Read, range);
  for (const Range range : launch.sharedRanges.aliased)
    table.touch(range, abi::Touch::Free);
} catch (const Failure &failure) {
  throw lostData(failure);
}

namespace {

/// How many launches in a row have been steady.
thread_local unsigned steadyLaunches = 0;

/// Lets the queue hold a launch back, once the program is seen to repeat
/// itself. A long kernel hides the cost of its launch, and is better started.
class Repetition {
public:
  explicit Repetition(const PreparedLaunch &launch)
      : queue(*Interpreter::of(launch.device).queue) {
    constexpr unsigned enough = 32;
    constexpr std::uint64_t shortWork = 1 << 26;
    steadyLaunches = std::min(steadyLaunches + 1, enough);
    queue.isRepeating = steadyLaunches == enough &&
                        launch.call.work() < shortWork &&
                        launch.onDevice.empty() && !nvtx::isWanted();
  }
  ~Repetition() { queue.isRepeating = false; }
  Repetition(const Repetition &) = delete;
  Repetition &operator=(const Repetition &) = delete;

private:
  Queue &queue;
};

} // namespace

void ThreadMemory::turnTo(DeviceDriver &device) {
  residency::flush(/*keep=*/&device);
}

bool ThreadMemory::isCurrent(const PreparedLaunch &launch) {
  return launch.isCurrent(CopyTable::of(launch.device), isSteady(launch));
}

/// Mappings change only in unknown code, which ends a resident steady state.
void ThreadMemory::admit(PreparedLaunch &launch) {
  if (launch.record.placement == Placement::InPlace || !isSteady(launch))
    launch.examineMappings();
}

void ThreadMemory::runWhole(PreparedLaunch &launch, const abi::U64 *values,
                            abi::U64 *results) {
  CopyTable &table = CopyTable::of(launch.device);
  auto run = [&] {
    Interpreter &interpreter = Interpreter::of(launch.device);
    bindCall(launch.program, values, results);
    launch.program.mayRelay = launch.call.loop.mayRelay &&
                              launch.record.placement == Placement::Resident &&
                              launch.onDevice.empty() && !Options::get().verify;
    ProgramOrder order(*interpreter.queue, rules.pointers, /*mayBorrow=*/true);
    interpreter.run(launch.program);
    order.finish();
  };
  residency::noteLaunch(launch.device);
  try {
    if (isSteady(launch)) {
      const Repetition repetition(launch);
      run();
      return launch.noteUse(table);
    }
  } catch (const LogOverflow &) {
    launch.epoch = 0;
  }
  steadyLaunches = 0;
  LaunchRecord &record = launch.record;
  const std::uint64_t epoch = table.epoch;
  if (record.placement == Placement::Resident) {
    record.deviceCopies = table.place(launch.spans);
    residency::record(launch.device, record.deviceCopies);
    table.join(record.memory.rowRanges());
    record.log = &table.log;
    record.constants = &table.constants;
  } else {
    vacate(table, launch);
  }
  launch.growLogFor([&] {
    launch.compile();
    run();
  });
  launch.commit(table);
  if (table.onlyWatches)
    launch.watchInPlace(table);
  leaveSharedMappings(table, launch);

  const bool repeats =
      table.epoch == epoch && (record.placement == Placement::Resident ||
                               record.placement == Placement::InPlace);
  launch.epoch = repeats ? epoch : 0;
  launch.thread = std::this_thread::get_id();
  if (!repeats)
    launch.program = {};
}

/// Whatever the failure, a kernel may have spoilt copies that the table takes
/// as valid.
bool ThreadMemory::recover(PreparedLaunch &launch, const Failure &) {
  launch.epoch = 0;
  const bool evicted =
      CopyTable::of(launch.device).evict([](const DeviceCopy &) {
        return true;
      });
  const bool trimmed = BufferPool::of(launch.device).trim();
  return evicted || trimmed;
}

void ThreadMemory::runBatches(PreparedLaunch &launch, const abi::U64 *values,
                              abi::U64 *results) {
  DeviceDriver &device = launch.device;
  residency::flush();
  {
    const DeviceLock lock(device);
    // Batches have queues of their own.
    if (launch.call.loop.tokenValue != abi::none)
      Interpreter::of(device).queue->wait();
    vacate(CopyTable::of(device), launch);
    BufferPool::of(device).trim();
  }
  runInBatches(launch,
               {.contexts = {contextOn(device, launch.call.loop)},
                .limits = {.budget = usableMemory(device.info)},
                .findBackingStore =
                    [&](std::uint64_t) { return launch.record.backingStore; }},
               values, results);
}

} // namespace tornado
