#include "Residency/ThreadState.h"

#include "Bytecode/Interpreter.h"
#include "Support/Offload.h"

#include <ranges>

#include <pthread.h>

// Every instrumented object has a weak definition too, so that one with no
// annotated loop links without the runtime.
extern "C" {
[[gnu::weak]] thread_local tornado::abi::Thread tornado_thread;
}

namespace tornado::residency {

constinit thread_local State *current = nullptr;

namespace {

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

void flushAll() noexcept { flushExcept(0); }

/// Unknown code may fork while private blocks are on the device, and the child
/// cannot fetch them. This comes after the driver's handlers, and so runs
/// before them.
void watchForks() {
  static const int status = pthread_atfork(
      [] {
        if (!isInterrupting())
          flush();
      },
      nullptr, nullptr);
  (void)status;
}

} // namespace

void pruneSpans(const CopyTable &table, Range range) {
  for (const Range vacant : table.vacancies(range))
    current->spans.remove(vacant);
  tornado_thread.holds = !current->spans.empty();
  if (!tornado_thread.holds)
    current->expectUnknownCode();
}

void flushExcept(abi::U32 keep) noexcept {
  if (!tornado_thread.holds)
    return;
  current->expectUnknownCode();
  std::vector<Range> kept = current->kept;
  if (keep & abi::Regions)
    std::ranges::copy(current->regions.promised(), std::back_inserter(kept));
  if (keep & abi::PrivateBlocks)
    for (const Range span : current->spans)
      std::ranges::copy(current->privateBlocks.ranges().within(span),
                        std::back_inserter(kept));
  kept = coalesce(std::move(kept));
  const std::vector<Range> ranges =
      subtract({current->spans.begin(), current->spans.end()}, kept);
  if (current->context) {
    current->context->flush(ranges);
    tornado_thread.holds = !kept.empty();
  } else if (!ranges.empty()) {
    withTable([&](CopyTable &table) {
      // The table drops its last copy most cheaply.
      for (const Range range : std::views::reverse(ranges)) {
        table.touch(range, abi::Touch::Update, range);
        table.touch(range, abi::Touch::Free);
      }
      pruneSpans(table, allAddresses);
    });
  }
}

bool hasResultsNear(Range range) {
  bool found = false;
  if (tornado_thread.holds && current->spans.overlaps(range))
    withTable([&](CopyTable &table) {
      const DeviceCopy *deviceCopy = table.find(range);
      found = deviceCopy && !deviceCopy->dirty.empty();
    });
  return found;
}

Presence presenceOf(Range range) {
  Presence presence;
  if (holdsCopies() && !current->context && current->spans.overlaps(range))
    withTable([&](CopyTable &table) {
      for (const auto &deviceCopy : table.overlapping(range)) {
        presence.valid += totalSize(deviceCopy->valid.within(range));
        presence.dirty += totalSize(deviceCopy->dirty.within(range));
      }
    });
  return presence;
}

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

MemoryContext *context() { return current ? current->context : nullptr; }

ContextScope::ContextScope(MemoryContext &context) : outer(state().context) {
  flushAll();
  current->context = &context;
  outerSpans = std::exchange(current->spans, {});
  current->withdrawPromises();
  current->expectUnknownCode();
  tornado_thread.hooks = &hooks;
  forgetSmallWork();
  watchForks();
}

ContextScope::~ContextScope() {
  current->context = outer;
  current->spans = std::move(outerSpans);
  tornado_thread.holds = false;
  current->expectUnknownCode();
}

void ContextScope::hold(const RangeSet &spans) {
  for (const Range span : spans)
    current->spans.add(span);
  tornado_thread.holds = true;
}

KeptRanges::KeptRanges(const std::vector<Range> &ranges)
    : earlier(state().kept.size()) {
  current->kept.insert(current->kept.end(), ranges.begin(), ranges.end());
}

KeptRanges::~KeptRanges() { current->kept.resize(earlier); }

BareScope::BareScope() : context(state().context) {
  flushAll();
  current->context = nullptr;
  spans = std::exchange(current->spans, {});
}

BareScope::~BareScope() {
  flushAll();
  current->context = context;
  current->withdrawPromises();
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

void record(DeviceDriver &device, const std::vector<DeviceCopy *> &used) {
  if (used.empty())
    return;
  state().device = &device;
  tornado_thread.hooks = &hooks;
  for (const DeviceCopy *deviceCopy : used)
    current->spans.add(deviceCopy->span);
  tornado_thread.holds = true;
  current->plainStream = nullptr;
  current->isUnobserved.reset();
  current->withdrawPromises();
  forgetSmallWork();
  watchForks();
}

void noteLaunch(DeviceDriver &device) {
  state().device = &device;
  current->withdrawPromises();
  current->releases = 0;
}

void noteDriverUse() { thread_local const Farewell farewell; }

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

bool holdsCopies() {
  return tornado_thread.holds &&
         (current->context || !current->device->info.sharesHostMemory);
}

const RangeSet &heldSpans() { return state().spans; }

SharedMappings &sharedMappings() {
  if (!tornado_thread.holds)
    state().mappings = {};
  return current->mappings;
}

Messages &messages() { return state().messages; }

Regions &regions() { return state().regions; }

void notePrivate(Range block) {
  if (block.size() >= PrivateBlocks::leastSize && block.begin) {
    const RuntimeScope scope;
    state().privateBlocks.add(block);
  }
}

void forgetPrivate(std::uint64_t block) {
  if (current && current->privateBlocks.has(block)) {
    const RuntimeScope scope;
    current->privateBlocks.remove(block);
  }
}

bool hasRegions() { return current && !current->regions.empty(); }

} // namespace tornado::residency
