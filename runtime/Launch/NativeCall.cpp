#include "Launch/NativeCall.h"

#include "Bytecode/Interpreter.h"
#include "Drivers/Host/Process.h"
#include "Drivers/Registry.h"
#include "Launch/PreparedLaunch.h"
#include "Support/Bytes.h"

namespace tornado {

using detail::Intent;

static thread_local unsigned openCalls = 0;

bool NativeCall::isUnderWay() { return openCalls; }

NativeCall::NativeCall(std::span<const detail::NativeRange> ranges)
    : ranges(ranges.begin(), ranges.end()) {
  if (openCalls)
    throw Error("a native call cannot start inside another; name all of the "
                "buffers in one");
  ++openCalls;
}

NativeCall::~NativeCall() { --openCalls; }

/// The user has said which bytes the call may write, so all of them come back.
void NativeCall::open(DeviceDriver *usual) {
  checkNotForked();
  for (const detail::NativeRange &each : ranges) {
    if (!each.bytes.data && each.bytes.size)
      throw Error(concat("a native call names ", each.bytes.size,
                         " bytes at a null pointer"));
    if (each.bytes.size)
      pointers.add(rangeOf(each.bytes).begin, "a buffer");
  }
  chosen = pointers.settle(usual || pointers.barred ? usual : &selectDevice());
  for (const detail::NativeRange &each : ranges) {
    const Range range = rangeOf(each.bytes);
    if (pointers.holds(range.begin)) {
      memory.foreign.push_back(range);
      continue;
    }
    memory.roots.push_back(range);
    if (each.intent != Intent::Writes)
      memory.inputs.push_back(range);
    if (each.intent != Intent::Reads)
      memory.overwritten.push_back(range);
  }
  for (auto *list : {&memory.inputs, &memory.overwritten, &memory.foreign})
    *list = coalesce(std::move(*list));

  if (!residency::context()) {
    residency::flush(/*keep=*/chosen);
    lock.emplace(*chosen);
  } else {
    scope.emplace(*chosen);
  }
  lent = &prepare();
  for (const Range range : memory.foreign)
    share(range, /*isWritten=*/true);
  kept.emplace(memory.placed());
  order.emplace(*lent, pointers, mayBorrowStream());
}

void NativeCall::close(bool isComplete) try {
  if (order)
    order->finish();
  if (!isComplete) {
    doubtful = subtract(memory.overwritten, memory.inputs);
    memory.overwritten = subtract(memory.overwritten, doubtful);
  }
  commit();
} catch (const Failure &failure) {
  throw lostData(failure);
}

void NativeCall::addPlaces(const std::vector<DeviceCopy *> &deviceCopies) {
  for (DeviceCopy *deviceCopy : deviceCopies)
    places.push_back(
        {deviceCopy->span,
         {deviceCopy->slot(), deviceCopy->offsetOf(deviceCopy->span.begin)}});
}

const Buffer &NativeCall::share(Range range, bool isWritten) {
  const Range aligned = alignOutwards(range, Layout::alignment);
  std::unique_ptr<Buffer> &buffer =
      shared.emplace_back(chosen->share(aligned, isWritten));
  places.push_back({range, {&buffer, range.begin - aligned.begin}});
  return *buffer;
}

NativeCall::Place NativeCall::placeOf(detail::Bytes bytes) const {
  const Range range = rangeOf(bytes);
  for (const auto &[whole, place] : places)
    if (!range.empty() && whole.contains(range))
      return {place.buffer, place.offset + (range.begin - whole.begin)};
  return {};
}

namespace {

class BareCall final : public NativeCall {
public:
  using NativeCall::NativeCall;

private:
  bool mayBorrowStream() const override { return true; }

  Queue &prepare() override {
    CopyTable &table = CopyTable::of(device());
    residency::noteLaunch(device());
    if (table.onlyWatches) {
      for (const Range range : memory.placed())
        if (const Buffer &buffer = share(range, memory.writes(range));
            memory.writes(range))
          written.push_back(&buffer);
    } else {
      deviceCopies = table.place(memory.placed());
      residency::record(device(), deviceCopies);
      table.log.expect(memory);
      for (DeviceCopy *deviceCopy : deviceCopies)
        table.upload(*deviceCopy, memory.inputs);
      addPlaces(deviceCopies);
    }
    return *Interpreter::of(device()).queue;
  }

  void commit() override {
    CopyTable &table = CopyTable::of(device());
    residency::noteLaunch(device());
    if (table.onlyWatches) {
      for (const Buffer *buffer : written)
        queue().publish(*buffer);
      queue().wait();
      for (const auto *changed : {&memory.overwritten, &doubtful})
        for (const Range range : *changed)
          table.outdate(range);
      return;
    }
    commitNative(table, deviceCopies, memory, doubtful);
    table.epoch += table.log.note(memory);
    // Another process may look at any time.
    for (const Range range :
         residency::sharedMappings().sharedParts(memory.overwritten))
      table.touch(range, abi::Touch::Read, range);
  }

  std::vector<DeviceCopy *> deviceCopies;
  std::vector<const Buffer *> written;
};

} // namespace

/// The callable's own host code may have changed an input meanwhile, so only
/// what the call wrote becomes valid.
void commitNative(CopyTable &table,
                  const std::vector<DeviceCopy *> &deviceCopies,
                  const MemoryUse &memory, const std::vector<Range> &doubtful) {
  MemoryUse results;
  results.overwritten = memory.overwritten;
  commitUse(table, deviceCopies, results);
  for (DeviceCopy *deviceCopy : deviceCopies) {
    deviceCopy->lastUse = table.tick();
    for (const Range range : overlapping(memory.overwritten, deviceCopy->span))
      table.noteChange(*deviceCopy, range);
    for (const Range range : overlapping(doubtful, deviceCopy->span))
      for (const Range clean : deviceCopy->dirty.missing(range))
        table.outdate(clean);
  }
}

std::unique_ptr<NativeCall>
makeBareNativeCall(std::span<const detail::NativeRange> ranges) {
  return std::make_unique<BareCall>(ranges);
}

} // namespace tornado
