#include "Residency/Holdings.h"

#include "Bytecode/Interpreter.h"
#include "Drivers/Host/Process.h"
#include "Residency/Regions.h"
#include "Support/Failure.h"
#include "tornado/DataRegion.h"

#include <malloc.h>

// Every instrumented object has a weak definition too, so that one with no
// annotated loop links without the runtime.
extern "C" {
[[gnu::weak]] thread_local tornado::abi::Thread tornado_thread;
}

namespace tornado::holdings {
namespace {

struct Holdings {
  DeviceDriver *device = nullptr;
  Keeper *keeper = nullptr;
  /// At least the spans of the thread's mirrors, to be read with no lock.
  RangeSet spans;
  Regions regions;
  Messages messages;
  SharedMappings mappings;

  void expectUnknownCode() {
    messages.loseTrack();
    mappings = {};
  }
};

/// A pointer, because loops and hooks may run after thread-locals are
/// destroyed.
thread_local Holdings *current = nullptr;

/// Nobody waits for a launch whose results were freed, but a driver that is
/// still building it may crash once exit() has begun.
void drain(DeviceDriver &device) noexcept try {
  const DeviceLock lock(device);
  Interpreter::of(device).queue->wait();
} catch (const std::exception &) {
  return;
}

/// Also covers exit() from unknown code inside a DataRegion.
struct Farewell {
  ~Farewell() {
    // A signal handler has called exit(), and the device may be locked.
    if (isInterrupting())
      return;
    const RuntimeScope scope;
    release();
    if (current && current->device && !isForkedFromDriverUser() && !isExiting())
      drain(*current->device);
    delete std::exchange(current, nullptr);
  }
};

Holdings &holdings() {
  thread_local const Farewell farewell;
  return *(current ? current : current = new Holdings);
}

void noteSpans(const MirrorTable &table) {
  // Assigned in place, since a signal handler may have interrupted a reader.
  const RangeSet spans = table.spans();
  current->spans = spans;
  tornado_thread.holds = !current->spans.empty();
  if (!tornado_thread.holds)
    current->expectUnknownCode();
}

template <typename Action>
void withTable(Action action) noexcept {
  if (!tornado_thread.holds || isForkedFromDriverUser())
    return;
  try {
    const HostStateGuard guard;
    const DeviceLock lock(*current->device);
    action(MirrorTable::of(*current->device));
  } catch (const std::exception &error) {
    stopProgram(lostData(error).what());
  }
}

void releaseExcept(const std::vector<Range> &kept) noexcept {
  if (!tornado_thread.holds)
    return;
  current->expectUnknownCode();
  const std::vector<Range> ranges =
      subtract({current->spans.begin(), current->spans.end()}, kept);
  if (current->keeper) {
    current->keeper->release(ranges);
    tornado_thread.holds = !kept.empty();
    return;
  }
  withTable([&](MirrorTable &table) {
    for (const Range range : ranges) {
      table.touch(range, abi::Touch::Read);
      table.touch(range, abi::Touch::Free);
    }
    noteSpans(table);
  });
}

void releaseAll() noexcept { releaseExcept({}); }

/// What a hook does, unless it is called by a signal handler that must not.
template <typename Action>
void serve(Action action) noexcept {
  if (!tornado_thread.holds || isInterrupting())
    return;
  const RuntimeScope scope;
  action();
}

void releaseHook() noexcept { serve(releaseAll); }

void yield() noexcept {
  serve([] { releaseExcept(current->regions.promised()); });
}

void wait() noexcept {
  serve([] {
    if (keeper())
      return keeper()->wait();
    withTable(
        [](MirrorTable &) { Interpreter::of(*current->device).queue->wait(); });
  });
}

bool isAlive(Range range) {
  if (keeper())
    return keeper()->isAlive(range);
  bool alive = false;
  withTable([&](MirrorTable &table) {
    const Mirror *mirror = table.find(range);
    alive = mirror && mirror->alive.contains(range);
  });
  return alive;
}

abi::Gap touch(abi::U64 begin, abi::U64 end, abi::Touch how) noexcept {
  if (!tornado_thread.holds || isInterrupting())
    return {0, UINT64_MAX};
  // The bounds of a loop that ends early may have wrapped around.
  Range range = end < begin ? allAddresses : Range{begin, end};
  if (range.empty())
    return {0, 0};
  if (how == abi::Touch::Free)
    current->regions.noteFreed(range);
  if (const Range gap = current->spans.gapAround(range); gap.contains(range))
    return {gap.begin, gap.end};
  const RuntimeScope scope;
  if (current->keeper)
    range = current->keeper->touch(range, how);
  else
    withTable([&](MirrorTable &table) {
      range = table.touch(range, withoutLoop(how));
      if (how == abi::Touch::Free)
        noteSpans(table);
    });
  return {range.begin, range.end};
}

void prepare(const void *function, abi::U32 mayYield) noexcept {
  if (!tornado_thread.holds || prefixOf(function))
    return;
  if (mayYield)
    yield();
  else
    releaseHook();
}

void freeBlock(void *block) noexcept {
  if (tornado_thread.holds && block)
    touch(hostAddress(block), hostAddress(block) + malloc_usable_size(block),
          abi::Touch::Free);
}

constexpr abi::Hooks hooks{touch, releaseHook, yield, prepare, wait, freeBlock};

} // namespace

const HostMemory hostMemory{
    isAlive,
    [](const void *inspector) {
      if (!prefixOf(inspector) || isInterrupting())
        release();
      tornado_thread.token = inspector;
    },
    [](Range range) {
      touch(range.begin, range.end, abi::Touch::UpdateForLoop);
    },
    [](std::uint64_t address) {
      return keeper() ? keeper()->objectAt(address) : Range{};
    }};

Footprint findFootprint(const LoopCall &call, const HostMemory &memory) {
  const CallbackScope scope(CallbackScope::For::Inspector);
  return tornado::findFootprint(call, memory);
}

Keeper *keeper() { return current ? current->keeper : nullptr; }

KeeperScope::KeeperScope(Keeper &keeper) : outer(holdings().keeper) {
  releaseAll();
  current->keeper = &keeper;
  current->expectUnknownCode();
  tornado_thread.hooks = &hooks;
}

KeeperScope::~KeeperScope() {
  current->keeper = outer;
  current->spans = {};
  tornado_thread.holds = false;
  current->expectUnknownCode();
}

void KeeperScope::hold(const RangeSet &spans) {
  current->spans = spans;
  tornado_thread.holds = true;
}

BareScope::BareScope() : keeper(holdings().keeper) {
  releaseAll();
  current->keeper = nullptr;
  spans = std::exchange(current->spans, {});
}

BareScope::~BareScope() {
  releaseAll();
  current->keeper = keeper;
  current->spans = std::move(spans);
}

/// The bytes before a function at the start of a page may be unmapped. No
/// instrumented function starts there.
[[gnu::no_sanitize("address", "undefined")]] const abi::EntryPrefix *
prefixOf(const void *function) {
  const std::uint64_t address = hostAddress(function);
  if (address % (2 * sizeof(abi::EntryPrefix)) != sizeof(abi::EntryPrefix))
    return nullptr;
  const auto *prefix = hostPointer<const abi::EntryPrefix>(address) - 1;
  // A library that hides its symbols has a tornado_thread of its own.
  return prefix->magic == abi::entryMagic &&
                 hostPointer<abi::Thread *()>(
                     address + prefix->threadAccessor)() == &tornado_thread
             ? prefix
             : nullptr;
}

bool isCalledWithToken(const void *function) {
  return std::exchange(tornado_thread.token, nullptr) == function;
}

void record(DeviceDriver &device) {
  holdings().device = &device;
  tornado_thread.hooks = &hooks;
  noteSpans(MirrorTable::of(device));
}

void release(const DeviceDriver *keep) noexcept {
  if (!tornado_thread.holds || (keep && current->device == keep))
    return;
  const RuntimeScope scope;
  releaseAll();
}

void touchExactly(Range range, abi::Touch how) noexcept {
  if (!tornado_thread.holds || !current->spans.overlaps(range))
    return;
  if (current->keeper)
    current->keeper->touch(range, how);
  else
    withTable([&](MirrorTable &table) { table.touch(range, how, range); });
}

const RangeSet &heldSpans() { return holdings().spans; }

SharedMappings &sharedMappings() {
  if (!tornado_thread.holds)
    holdings().mappings = {};
  return current->mappings;
}

Messages &messages() { return holdings().messages; }

} // namespace tornado::holdings

using namespace tornado;

void tornado_pin(const detail::NamedBuffer *array) noexcept {
  const RuntimeScope scope;
  holdings::holdings().regions.add(*array);
}

void tornado_unpin(const detail::NamedBuffer *array) noexcept {
  const RuntimeScope scope;
  holdings::holdings().regions.remove(*array);
}

/// A file with a DataRegion calls this before it frees memory, whether or not
/// data is held. A size of zero stands for that of a block from malloc().
extern "C" [[gnu::visibility("default")]] void
tornado_note_free(void *block, std::size_t size) noexcept
    __asm__(TORNADO_SYMBOL(tornado_note_free));

void tornado_note_free(void *block, std::size_t size) noexcept {
  if (!block || !holdings::current || holdings::current->regions.empty())
    return;
  const std::uint64_t begin = hostAddress(block);
  holdings::current->regions.noteFreed(
      {begin,
       begin + std::min(size ? size : malloc_usable_size(block), ~begin)});
}
