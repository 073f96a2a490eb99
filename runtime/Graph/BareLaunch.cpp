#include "Graph/BareLaunch.h"

#include "Batch/Runner.h"
#include "Bytecode/Interpreter.h"
#include "Residency/Holdings.h"

namespace tornado {

void BareLaunch::vacateMirrors() const {
  table().evict([&](const Mirror &mirror) {
    // The host formats what a loop prints, and may follow pointers to do so.
    return call.loop.print || overlapsAny(placed, mirror.span);
  });
}

void BareLaunch::leaveSharedMappings() const try {
  for (const Range range : sharedRanges.written)
    table().touch(range, abi::Touch::Read, range);
  for (const Range range : sharedRanges.aliased)
    table().touch(range, abi::Touch::Free);
} catch (const Failure &failure) {
  throw lostData(failure);
}

void BareLaunch::attempt(const abi::U64 *values, abi::U64 *results) {
  auto run = [&] {
    bindCall(program, values, results);
    Interpreter::of(device).run(program);
  };
  if (isSteady()) {
    run();
    return noteUse(table());
  }
  const std::uint64_t epoch = table().epoch;
  if (record.placement == Placement::Resident) {
    record.mirrors = table().place(placed);
    record.log = &table().log;
  } else {
    vacateMirrors();
  }
  growLogFor([&] {
    compile();
    run();
  });
  commit(table());
  leaveSharedMappings();
  holdings::record(device);
  const bool repeats =
      table().epoch == epoch && (record.placement == Placement::Resident ||
                                 record.placement == Placement::InPlace);
  steadyEpoch = repeats ? epoch : 0;
  thread = std::this_thread::get_id();
  if (!repeats)
    program = {};
}

void BareLaunch::launch(const abi::U64 *values, abi::U64 *results) {
  // Mappings change only in unknown code, which ends a resident steady state.
  if (!isSteady() || record.placement == Placement::InPlace)
    examineMappings();
  for (bool isRetry = false;; isRetry = true) {
    try {
      return attempt(values, results);
    } catch (const Failure &) {
      steadyEpoch = 0;
      // The kernel may have spoilt copies that the table takes as valid. Also,
      // OpenCL may report a lack of memory at first use, not at allocation.
      const bool evicted = table().evict([](const Mirror &) { return true; });
      const bool trimmed = device.pool.trim();
      if (isRetry || !(evicted || trimmed))
        throw;
    }
  }
}

void BareLaunch::launchInBatches(const LaunchContext &context,
                                 const NoRoom &lack, const abi::U64 *values,
                                 abi::U64 *results) {
  holdings::release();
  examineMappings();
  {
    const DeviceLock lock(device);
    vacateMirrors();
    device.pool.trim();
  }
  try {
    runInBatches(*this,
                 {.contexts = {context},
                  .limits = {.budget = usableMemory(device.info)},
                  .findHomes = [&](std::uint64_t) { return record.homes; }},
                 values, results);
  } catch (const CannotSplit &obstacle) {
    throw Failure(concat(lack.what(), ", and ", obstacle.what()));
  } catch (const NoRoom &) {
    throw Failure(
        concat(lack.what(), ", and small batches find no room either"));
  }
}

} // namespace tornado
