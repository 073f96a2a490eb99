#include "Residency/State.h"

#include "Bytecode/Interpreter.h"
#include "Drivers/Host/Process.h"
#include "Support/Failure.h"

#include <malloc.h>

// Every instrumented object has a weak definition too, so that one with no
// annotated loop links without the runtime.
extern "C" {
[[gnu::weak]] thread_local tornado::abi::Thread tornado_thread;
}

namespace tornado::residency {
namespace {

struct State {
  DeviceDriver *device = nullptr;
  MemoryContext *context = nullptr;
  /// At least the spans of the thread's device copies, to be read with no lock.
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
thread_local State *current = nullptr;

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
    flush();
    if (current && current->device && !isForkedFromDriverUser() && !isExiting())
      drain(*current->device);
    delete std::exchange(current, nullptr);
  }
};

State &state() {
  thread_local const Farewell farewell;
  return *(current ? current : current = new State);
}

void noteSpans(const CopyTable &table) {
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
    action(CopyTable::of(*current->device));
  } catch (const std::exception &error) {
    stopProgram(lostData(error).what());
  }
}

void flushExcept(const std::vector<Range> &kept) noexcept {
  if (!tornado_thread.holds)
    return;
  current->expectUnknownCode();
  const std::vector<Range> ranges =
      subtract({current->spans.begin(), current->spans.end()}, kept);
  if (current->context) {
    current->context->flush(ranges);
    tornado_thread.holds = !kept.empty();
    return;
  }
  withTable([&](CopyTable &table) {
    for (const Range range : ranges) {
      table.touch(range, abi::Touch::Read);
      table.touch(range, abi::Touch::Free);
    }
    noteSpans(table);
  });
}

void flushAll() noexcept { flushExcept({}); }

/// What a hook does, unless it is called by a signal handler that must not.
template <typename Action>
void serve(Action action) noexcept {
  if (!tornado_thread.holds || isInterrupting())
    return;
  const RuntimeScope scope;
  action();
}

void flushHook() noexcept { serve(flushAll); }

void yield() noexcept {
  serve([] { flushExcept(current->regions.promised()); });
}

void wait() noexcept {
  serve([] {
    if (context())
      return context()->wait();
    withTable(
        [](CopyTable &) { Interpreter::of(*current->device).queue->wait(); });
  });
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
  if (current->context)
    range = current->context->touch(range, how);
  else
    withTable([&](CopyTable &table) {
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
    flushHook();
}

void freeBlock(void *block) noexcept {
  if (tornado_thread.holds && block)
    touch(hostAddress(block), hostAddress(block) + malloc_usable_size(block),
          abi::Touch::Free);
}

constexpr abi::Hooks hooks{touch, flushHook, yield, prepare, wait, freeBlock};

} // namespace

bool isAlive(Range range) {
  if (context())
    return context()->isAlive(range);
  bool alive = false;
  withTable([&](CopyTable &table) {
    const DeviceCopy *deviceCopy = table.find(range);
    alive = deviceCopy && deviceCopy->alive.contains(range);
  });
  return alive;
}

void touchForLoop(Range range) noexcept {
  touch(range.begin, range.end, abi::Touch::UpdateForLoop);
}

MemoryContext *context() { return current ? current->context : nullptr; }

ContextScope::ContextScope(MemoryContext &context) : outer(state().context) {
  flushAll();
  current->context = &context;
  current->expectUnknownCode();
  tornado_thread.hooks = &hooks;
}

ContextScope::~ContextScope() {
  current->context = outer;
  current->spans = {};
  tornado_thread.holds = false;
  current->expectUnknownCode();
}

void ContextScope::hold(const RangeSet &spans) {
  current->spans = spans;
  tornado_thread.holds = true;
}

BareScope::BareScope() : context(state().context) {
  flushAll();
  current->context = nullptr;
  spans = std::exchange(current->spans, {});
}

BareScope::~BareScope() {
  flushAll();
  current->context = context;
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
  state().device = &device;
  tornado_thread.hooks = &hooks;
  noteSpans(CopyTable::of(device));
}

void flush(const DeviceDriver *keep) noexcept {
  if (!tornado_thread.holds || (keep && current->device == keep))
    return;
  const RuntimeScope scope;
  flushAll();
}

void touchExactly(Range range, abi::Touch how) noexcept {
  if (!tornado_thread.holds || !current->spans.overlaps(range))
    return;
  if (current->context)
    current->context->touch(range, how);
  else
    withTable([&](CopyTable &table) { table.touch(range, how, range); });
}

const RangeSet &heldSpans() { return state().spans; }

SharedMappings &sharedMappings() {
  if (!tornado_thread.holds)
    state().mappings = {};
  return current->mappings;
}

Messages &messages() { return state().messages; }

Regions &regions() { return state().regions; }

bool hasRegions() { return current && !current->regions.empty(); }

} // namespace tornado::residency
