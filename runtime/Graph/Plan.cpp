#include "Graph/Plan.h"

#include "Bytecode/DeviceLog.h"
#include "Bytecode/Interpreter.h"
#include "Graph/Scheduler.h"
#include "Residency/Holdings.h"

namespace tornado {

static constexpr abi::U32 firstLogWords = 1 << 17;
static constexpr abi::U32 maxLogWords = 1 << 29;

static constexpr HostMemory hostMemory{
    holdings::isAlive,
    [](const void *inspector) {
      holdings::prepare(inspector, /*mayYield=*/false);
      tornado_thread.token = inspector;
    },
    [](Range range) {
      holdings::touch(range.begin, range.end, abi::Touch::Update);
    }};

Plan::Plan(const abi::Loop &loop, const abi::U64 *values, DeviceDriver &device)
    : device(device), shape(values, values + loop.shapeValues),
      call(loop, shape.data()), record{call, {}} {
  checkCapabilities(loop, device.info);
  const Footprint footprint = findFootprint(call, hostMemory);
  variant = &chooseVariant(call, footprint, checkDependences(call, footprint),
                           device.info);
  record.memory = MemoryUse(call, footprint);
  record.logWords = loop.print ? firstLogWords : 0;
  record.placement = choosePlacement(loop, device.info);
  dependsOnData = footprint.dependsOnData;
  for (abi::U32 index = 0; index < loop.accesses.size; ++index)
    if (const Range range = footprint.accesses[index].range;
        loop.accesses[index].flags & abi::Steers && !range.empty())
      steering.emplace_back(range, 0);
}

void Plan::build(KernelCache &kernels) {
  const char *source = device.info.backend == Backend::OpenCL
                           ? variant->openclSource
                           : variant->ptxSource;
  record.kernel = &kernels.get(device, source, variant->kernel);
  if (variant->finishKernel)
    record.finishKernel = &kernels.get(device, source, variant->finishKernel);
  fitGeometry(record, *variant, device.info);
}

bool Plan::fits(const abi::U64 *values) const {
  if (!std::equal(shape.begin(), shape.end(), values))
    return false;
  if (!dependsOnData)
    return true;
  // Only data that stays on the device is watched for changes.
  const MirrorTable &table = MirrorTable::of(device);
  auto isUnchanged = [&](const auto &read) {
    const Mirror *mirror = table.find(read.first);
    return mirror && mirror->version == read.second;
  };
  auto isAlive = [&](Range range) {
    const Mirror *mirror = table.find(range);
    return mirror && mirror->alive.contains(range);
  };
  return record.placement == Placement::Resident &&
         std::ranges::all_of(steering, isUnchanged) &&
         (isSteady() || std::ranges::all_of(record.memory.inputs, isAlive));
}

bool Plan::isSteady() const {
  return steadyEpoch == MirrorTable::of(device).epoch &&
         thread == std::this_thread::get_id();
}

void Plan::compile() {
  MirrorTable &table = MirrorTable::of(device);
  const MemoryUse &memory = record.memory;
  const std::vector<Range> ranges = memory.placed();
  if (record.placement == Placement::Resident)
    record.mirrors = table.place(ranges);
  else
    table.evict([&](const Mirror &mirror) {
      // The host formats what a loop prints, and may follow pointers to do so.
      return call.loop.print || overlapsAny(ranges, mirror.span);
    });
  written.clear();
  for (Mirror *mirror : record.mirrors)
    if (overlapsAny(memory.modified, mirror->span) ||
        overlapsAny(memory.overwritten, mirror->span))
      written.push_back(mirror);
  program = compileToBytecode(record);
  verify(program);
}

void Plan::commit() {
  MirrorTable &table = MirrorTable::of(device);
  auto add = [&](const std::vector<Range> &ranges,
                 std::initializer_list<RangeSet Mirror::*> sets) {
    for (const Range range : ranges)
      for (Mirror *mirror : record.mirrors)
        for (RangeSet Mirror::*set : sets)
          table.epoch += (mirror->*set).add(range.intersect(mirror->span));
  };
  add(record.memory.inputs, {&Mirror::alive, &Mirror::valid});
  add(record.memory.modified, {&Mirror::dirty});
  add(record.memory.overwritten,
      {&Mirror::alive, &Mirror::valid, &Mirror::dirty, &Mirror::overwritten});
  for (auto &[range, version] : steering)
    if (const Mirror *mirror = table.find(range))
      version = mirror->version;
}

void Plan::noteUse() {
  const std::uint64_t now = MirrorTable::of(device).tick();
  for (Mirror *mirror : record.mirrors) {
    mirror->lastUse = now;
    mirror->lastFetch = {};
    mirror->fetches = 0;
  }
  for (Mirror *mirror : written)
    mirror->version = now;
}

void Plan::launch(const abi::U64 *values, abi::U64 *results) {
  MirrorTable &table = MirrorTable::of(device);
  for (bool isRetry = false;;) {
    const bool steady = isSteady();
    const std::uint64_t epoch = table.epoch;
    try {
      if (!steady)
        compile();
      bindCall(program, values, results);
      interpret(program, device);
    } catch (const LogOverflow &) {
      if (record.logWords >= maxLogWords)
        throw;
      record.logWords *= 8;
      continue;
    } catch (const Failure &) {
      steadyEpoch = 0;
      // The kernel may have spoilt copies that the table takes as valid. Also,
      // OpenCL may report a lack of memory at first use, not at allocation.
      const bool evicted = table.evict([](const Mirror &) { return true; });
      const bool trimmed = device.pool.trim();
      if (std::exchange(isRetry, true) || !(evicted || trimmed))
        throw;
      continue;
    }
    if (!steady) {
      commit();
      holdings::record(device);
      const bool repeats =
          table.epoch == epoch && (record.placement == Placement::Resident ||
                                   record.placement == Placement::InPlace);
      steadyEpoch = repeats ? epoch : 0;
      thread = std::this_thread::get_id();
      if (!repeats)
        program = {};
    }
    return noteUse();
  }
}

} // namespace tornado
