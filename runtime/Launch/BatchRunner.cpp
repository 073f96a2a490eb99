#include "Launch/BatchRunner.h"

#include "Abi/Fallback.h"
#include "Launch/Transfers.h"
#include "Memory/Layout.h"

#include <deque>
#include <numeric>

namespace tornado {
namespace {

/// When no size is asked for. Larger batches are no faster.
constexpr std::uint64_t defaultWindow = 256 << 20;
/// Batches shrink no further in search of room, since the host would be faster.
constexpr std::uint64_t minWindow = 4 << 10, maxShrinkage = 4096;

class BatchRunner {
public:
  BatchRunner(const PreparedLaunch &launch, const BatchSettings &settings)
      : launch(launch), loop(launch.call.loop), settings(settings),
        split(launch, settings.limits),
        partials(split.batches.size() * loop.resultSlots) {
    // An array that every batch may change has to be in one place.
    const bool sharesWrites =
        std::ranges::any_of(split.wholeArrays, [&](Range array) {
          return launch.record.memory.writes(array);
        });
    shares.resize(sharesWrites ? 1
                               : std::min(settings.contexts.size(),
                                          split.batches.size()));
    split.depth = std::min<std::uint64_t>(
        split.depth, ceilDivide(split.batches.size(), shares.size()));
  }

  ~BatchRunner() {
    dispatcher.cancel();
    shares.clear();
  }

  /// Does all that can fail without harm first.
  void run(const abi::U64 *values, abi::U64 *results) {
    const std::uint64_t held =
        totalSize(split.wholeArrays) +
        split.depth *
            std::reduce(split.slotSizes.begin(), split.slotSizes.end());
    for (std::size_t number = 0; number < split.batches.size(); ++number)
      choose(*split.batches[number], settings.contexts[number % shares.size()],
             held);
    backingStore = settings.findBackingStore(held);
    for (std::size_t share = 0; share < shares.size(); ++share)
      allocate(share);
    try {
      stream(values);
    } catch (const std::exception &failure) {
      dispatcher.cancel();
      if (!dispatcher.hasDownloaded())
        throw Failure(failure.what());
      throw DataLost(concat(describeLoop(loop),
                            " had run some of its batches when ",
                            failure.what()));
    }
    std::copy_n(partials.data(), loop.resultSlots, results);
    for (std::size_t at = loop.resultSlots; at < partials.size();
         at += loop.resultSlots)
      loop.combine(results, &partials[at]);
  }

private:
  /// What a device holds: copies of the whole arrays, and then of each set of
  /// slots.
  using Share = std::deque<DeviceCopy>;

  /// As many kernels may run at once as there are sets of slots.
  void choose(Batch &batch, const LaunchContext &context,
              std::uint64_t held) const try {
    schedule(batch.record, batch.footprint, launch.sharing, context,
             roomForTemporaries(context, held) / split.depth);
  } catch (const NoSchedule &) {
    throw CannotSplit("its kernels can only run all of its iterations");
  }

  void allocate(std::size_t share) {
    const LaunchContext &context = settings.contexts[share];
    const DeviceScope scope(context.device);
    Program program;
    auto add = [&](std::uint64_t size) {
      program.append({Opcode::Alloc,
                      {program.resident.size(),
                       roundUp(size, Layout::alignment) + Layout::alignment}});
      program.resident.push_back(&shares[share].emplace_back().buffer);
    };
    for (const Range array : split.wholeArrays)
      add(array.size());
    for (unsigned set = 0; set < split.depth; ++set)
      std::ranges::for_each(split.slotSizes, add);
    program.seal();
    dispatcher.runAlone(context.device, program, context.observer);
  }

  void copy(std::size_t share, Dispatcher::Role role, DeviceCopy &deviceCopy,
            const std::vector<Range> &ranges, WriteLog &log) {
    const LaunchContext &context = settings.contexts[share];
    for (const Range range : ranges) {
      const Range part = range.intersect(deviceCopy.span);
      if (part.empty())
        continue;
      const std::uint64_t backing = backingStore.addressOf(part);
      submitCopies(dispatcher, context.device, role, deviceCopy,
                   {backing, backing + part.size()}, context.observer,
                   [&](Program &program) {
                     if (role == Dispatcher::Role::Upload)
                       backingStore.appendUpload(program, log,
                                                 deviceCopy.extentOf(part));
                     else
                       backingStore.appendWriteBack(program, log,
                                                    deviceCopy.extentOf(part));
                   });
    }
  }

  void fill(std::size_t share, DeviceCopy &deviceCopy, Range span,
            const MemoryUse &memory, WriteLog &log) {
    deviceCopy.span = span;
    deviceCopy.capacity = alignOutwards(span, Layout::alignment);
    copy(share, Dispatcher::Role::Upload, deviceCopy, memory.inputs, log);
  }

  void drain(std::size_t share, DeviceCopy &deviceCopy, const MemoryUse &memory,
             WriteLog &log) {
    for (const auto *ranges : {&memory.modified, &memory.overwritten})
      copy(share, Dispatcher::Role::Download, deviceCopy, *ranges, log);
    dispatcher.markLast();
  }

  void submit(std::size_t number, const abi::U64 *values) {
    const std::size_t share = number % shares.size();
    const std::size_t firstSlot =
        split.wholeArrays.size() +
        number / shares.size() % split.depth * split.slotSizes.size();
    Batch &batch = *split.batches[number];
    LaunchRecord &record = batch.record;
    WriteLog log;
    log.expect(record.memory);
    for (std::size_t array = 0; array < split.wholeArrays.size(); ++array)
      record.deviceCopies.push_back(&shares[share][array]);
    for (std::size_t slot = 0; slot < batch.windows.size(); ++slot) {
      record.deviceCopies.push_back(&shares[share][firstSlot + slot]);
      fill(share, *record.deviceCopies.back(), batch.windows[slot],
           record.memory, log);
    }
    log.note(record.memory);
    std::ranges::sort(
        record.deviceCopies, {},
        [](const DeviceCopy *deviceCopy) { return deviceCopy->span.begin; });
    Program program = compileToBytecode(record);
    verify(program);
    bindCall(program, values, partials.data() + number * loop.resultSlots);
    const LaunchContext &context = settings.contexts[share];
    dispatcher.submit(context.device, Dispatcher::Role::Compute, program,
                      usesOf(record), context.observer);
    dispatcher.markLast();
    for (std::size_t slot = 0; slot < batch.windows.size(); ++slot)
      drain(share, shares[share][firstSlot + slot], record.memory, log);
  }

  void stream(const abi::U64 *values) {
    const MemoryUse &memory = launch.record.memory;
    WriteLog log;
    log.expect(memory);
    for (std::size_t share = 0; share < shares.size(); ++share)
      for (std::size_t array = 0; array < split.wholeArrays.size(); ++array)
        fill(share, shares[share][array], split.wholeArrays[array], memory,
             log);
    log.note(memory);
    for (std::size_t number = 0; number < split.batches.size(); ++number)
      submit(number, values);
    for (std::size_t array = 0; array < split.wholeArrays.size(); ++array)
      drain(0, shares[0][array], memory, log);
    dispatcher.finish();
  }

  const PreparedLaunch &launch;
  const abi::Loop &loop;
  const BatchSettings &settings;
  Split split;
  std::vector<abi::U64> partials;
  BackingStore backingStore;
  std::vector<Share> shares;
  const bool overlaps =
      std::ranges::all_of(settings.contexts, [](const LaunchContext &context) {
        return context.device.info.isThreadSafe;
      });
  Dispatcher dispatcher{{.threads = overlaps,
                         .streams = overlaps,
                         .stagesEagerly = settings.stagesEagerly,
                         .idleBytes = 1 << 20}};
};

} // namespace

std::uint64_t usableMemory(const DeviceInfo &device) {
  return device.globalMemory / 4 * 3;
}

void checkRoom(const PreparedLaunch &launch, std::uint64_t limit) {
  if (totalSize(launch.placed) > limit)
    throw NoRoom(concat("its ", totalSize(launch.placed),
                        " bytes exceed the memory limit of ", limit));
  const DeviceInfo &device = launch.device.info;
  const bool needsCopy = launch.record.placement != Placement::InPlace;
  if ((needsCopy && totalSize(launch.placed) > device.globalMemory) ||
      std::ranges::any_of(launch.placed, [&](Range range) {
        return range.size() > device.maxAllocation;
      }))
    throw NoRoom(concat("its ", totalSize(launch.placed),
                        " bytes do not fit the device, which has ",
                        device.globalMemory, " and allows ",
                        device.maxAllocation, " in one array"));
}

void runInBatches(const PreparedLaunch &launch, BatchSettings settings,
                  const abi::U64 *values, abi::U64 *results) {
  BatchLimits &limits = settings.limits;
  if (limits.window == UINT64_MAX)
    limits.window = std::min(defaultWindow, limits.budget / 4 + 1);
  // Other programs may have taken any part of the memory.
  const std::uint64_t bytes = totalSize(launch.placed);
  for (;;) {
    try {
      return BatchRunner(launch, settings).run(values, results);
    } catch (const NoRoom &) {
      limits.window = std::min(limits.window, bytes) / 4;
      if (limits.window < std::max(minWindow, bytes / maxShrinkage))
        throw;
      limits.depth = std::max(limits.depth - 1, 1U);
    }
  }
}

} // namespace tornado
