#include "Residency/Holdings.h"

#include "Drivers/Host/Process.h"
#include "Support/Failure.h"

#include <cstring>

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
  /// At least the spans of the thread's mirrors, to be read with no lock.
  RangeSet spans;
  /// The arrays of the DataRegions in scope.
  std::vector<Range> pinned;
};

/// A pointer, because loops and hooks may run after thread-locals are
/// destroyed.
thread_local Holdings *current = nullptr;

/// Covers exit() from unknown code inside a DataRegion.
struct Farewell {
  ~Farewell() {
    release();
    delete std::exchange(current, nullptr);
  }
};

Holdings &holdings() {
  thread_local const Farewell farewell;
  return *(current ? current : current = new Holdings);
}

void noteSpans(const MirrorTable &table) {
  current->spans = table.spans();
  tornado_thread.holds = !current->spans.empty();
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
    stopProgram(concat("the device lost the only current copy of some data: ",
                       error.what()));
  }
}

void releaseExcept(const std::vector<Range> &kept) noexcept {
  withTable([&](MirrorTable &table) {
    for (const Range range :
         subtract({current->spans.begin(), current->spans.end()}, kept)) {
      table.touch(range, abi::Touch::Read);
      table.touch(range, abi::Touch::Free);
    }
    noteSpans(table);
  });
}

void releaseAll() noexcept { releaseExcept({}); }

void yield() noexcept {
  if (tornado_thread.holds)
    releaseExcept(coalesce(current->pinned));
}

void wait() noexcept {
  withTable([](MirrorTable &) { current->device->wait(); });
}

void freeBlock(void *block) noexcept {
  if (tornado_thread.holds && block)
    touch(hostAddress(block), hostAddress(block) + malloc_usable_size(block),
          abi::Touch::Free);
}

/// The bytes before a function at the start of a page may be unmapped. No
/// instrumented function starts there.
[[gnu::no_sanitize("address", "undefined")]] bool
isInstrumented(const void *function) {
  abi::EntryPrefix prefix{};
  if (hostAddress(function) % 4096 < sizeof prefix)
    return false;
  __builtin_memcpy(&prefix, hostPointer(hostAddress(function) - sizeof prefix),
                   sizeof prefix);
  if (prefix.magic != abi::entryMagic)
    return false;
  // A library that hides its symbols has a tornado_thread of its own.
  return hostPointer<abi::Thread *()>(hostAddress(function) +
                                      prefix.threadAccessor)() ==
         &tornado_thread;
}

constexpr abi::Hooks hooks{touch, releaseAll, yield, prepare, wait, freeBlock};

} // namespace

bool isCalledWithToken(const void *function) {
  return std::exchange(tornado_thread.token, nullptr) == function;
}

void record(DeviceDriver &device) {
  holdings().device = &device;
  tornado_thread.hooks = &hooks;
  noteSpans(MirrorTable::of(device));
}

bool isAlive(Range range) {
  bool alive = false;
  withTable([&](MirrorTable &table) {
    const Mirror *mirror = table.find(range);
    alive = mirror && mirror->alive.contains(range);
  });
  return alive;
}

void release(const DeviceDriver *keep) noexcept {
  if (tornado_thread.holds && current->device != keep)
    releaseAll();
}

abi::Gap touch(abi::U64 begin, abi::U64 end, abi::Touch how) noexcept {
  if (!tornado_thread.holds)
    return {0, UINT64_MAX};
  // The bounds of a loop that ends early may have wrapped around.
  Range range = end < begin ? Range{0, UINT64_MAX} : Range{begin, end};
  if (range.empty())
    return {0, 0};
  if (!current->spans.overlaps(range))
    range = current->spans.gapAround(range);
  else
    withTable([&](MirrorTable &table) {
      range = table.touch(range, how);
      if (how == abi::Touch::Free)
        noteSpans(table);
    });
  return {range.begin, range.end};
}

void prepare(const void *function, abi::U32 mayYield) noexcept {
  if (!tornado_thread.holds || isInstrumented(function))
    return;
  if (mayYield)
    yield();
  else
    releaseAll();
}

} // namespace tornado::holdings

using namespace tornado;

void tornado_pin(const void *data, std::size_t size) noexcept {
  holdings::holdings().pinned.push_back(
      {hostAddress(data), hostAddress(data) + size});
}

void tornado_unpin(const void *data, std::size_t size) noexcept {
  std::vector<Range> &pinned = holdings::holdings().pinned;
  const auto found = std::ranges::find(
      pinned, Range{hostAddress(data), hostAddress(data) + size});
  if (found != pinned.end())
    pinned.erase(found);
}
