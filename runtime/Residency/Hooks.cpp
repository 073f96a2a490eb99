// What instrumented host code calls while its thread holds data: abi::Hooks.

#include "Bytecode/Interpreter.h"
#include "Drivers/Host/Threads.h"
#include "Residency/BulkWrites.h"
#include "Residency/ThreadState.h"
#include "Summary/Summary.h"
#include "Support/Nvtx.h"

#include <cstdio>
#include <cstring>

#include <malloc.h>
#include <sys/stat.h>

namespace tornado::residency {
namespace {

using abi::Touch;

/// Checked code is slow around unknown calls. After so many with no launch, the
/// program is better off with all of its data on the host.
constexpr unsigned maxReleases = 1024;

constexpr std::uint64_t pageSize = 4096;

/// What a hook does, unless it is called by a signal handler that must not.
template <typename Action>
void serve(const char *site, Action action) noexcept {
  if (!tornado_thread.holds || isInterrupting())
    return;
  const RuntimeScope scope;
  const summary::Charge charge(site);
  const char *outer = std::exchange(nvtx::site, site);
  action();
  nvtx::site = outer;
}

void release(abi::U32 keep, const char *site) noexcept {
  serve(site, [&] {
    flushExcept(++current->releases > maxReleases ? keep & abi::Regions : keep);
  });
}

void wait(const char *site) noexcept {
  serve(site, [] {
    if (context())
      return context()->wait();
    withTable(
        [](CopyTable &) { Interpreter::of(*current->device).queue->wait(); });
  });
}

Promises &promisesFor(Touch how) {
  return withoutLoop(how) == Touch::Read ? current->reads : current->writes;
}

Range findGap(Range range, Touch how, const char *site) {
  if (const Range gap = current->spans.gapAround(range); gap.contains(range))
    return gap;
  RangeSet &promised = promisesFor(how).inSpans;
  if (const Range gap = promised.around(range.begin);
      how != Touch::Free && gap.contains(range))
    return gap;
  Range gap = allAddresses;
  serve(site, [&] {
    if (current->context) {
      gap = current->context->touch(range, how);
      return;
    }
    withTable([&](CopyTable &table) {
      gap = table.touch(range, withoutLoop(how));
      if (how == Touch::Free)
        pruneSpans(table, range);
      else if (how != Touch::Overwrite)
        promised.add(gap);
    });
  });
  return gap;
}

abi::Gap touchRange(Range range, Touch how, const char *site) {
  if (how == Touch::Free)
    current->regions.noteFreed(range);
  const Range gap = findGap(range, how, site);
  if (how != Touch::Free && how != Touch::Overwrite && !current->context)
    promisesFor(how).remember(gap);
  return {gap.begin, gap.end};
}

/// A parser may be given a long text, or one with no end. So the search stops
/// after a page or two, and all that may follow is then brought back.
void touchText(Range text, const char *site) {
  const std::uint64_t limit =
      std::min(text.end, (text.begin / pageSize + 2) * pageSize);
  std::uint64_t at = text.begin;
  while (at && at < limit) {
    const abi::Gap gap = touchRange({at, at + 1}, Touch::Read, site);
    if (gap.end >= text.end ||
        (at != text.begin && at % pageSize == 0 && !tornado_readable(at, 1)))
      return;
    const std::uint64_t end =
        std::min({gap.end, limit, (at / pageSize + 1) * pageSize});
    if (std::memchr(hostPointer(at), 0, end - at))
      return;
    at = end;
  }
  if (at && at < text.end)
    touchRange({at, text.end}, Touch::Read, site);
}

abi::Gap touch(abi::U64 begin, abi::U64 end, Touch how,
               const char *site) noexcept {
  if (State *state = current; state && how <= Touch::Update && begin < end)
    if (const Range gap = (how == Touch::Read ? state->reads : state->writes)
                              .recall({begin, end});
        !gap.empty())
      return {gap.begin, gap.end};
  if (!tornado_thread.holds || isInterrupting())
    return {0, UINT64_MAX};
  if (how == Touch::ReadText) {
    touchText({begin, end < begin ? UINT64_MAX : end}, site);
    return {0, 0};
  }
  // The bounds of a loop that ends early may have wrapped around.
  const Range range = end < begin ? allAddresses : Range{begin, end};
  return range.empty() ? abi::Gap{0, 0} : touchRange(range, how, site);
}

abi::Gap touchRuns(abi::U64 begin, abi::U64 end, abi::U64 width,
                   abi::U64 stride, Touch how, const char *site) noexcept {
  constexpr std::uint64_t leastStride = 512, leastRuns = 4;
  bool isDone = false;
  if (tornado_thread.holds && !current->context && how <= Touch::Update &&
      stride >= leastStride && stride <= INT32_MAX && width &&
      width <= stride / 8 && begin < end &&
      end - begin >= (leastRuns - 1) * stride + width &&
      (end - begin - width) % stride == 0 &&
      promisesFor(how).recall({begin, end}).empty() &&
      current->spans.overlaps({begin, end}))
    serve(site, [&] {
      withTable([&](CopyTable &table) {
        isDone = table.touchColumn(
            {begin, width, stride, (end - begin - width) / stride + 1}, how);
      });
    });
  return isDone ? abi::Gap{0, 0} : touch(begin, end, how, site);
}

/// Another process can reach only shared mappings. A signal handler may look at
/// what the program has stored.
void synchronize(abi::U32 kind, const char *site) noexcept {
  if (!tornado_thread.holds)
    return;
  if (!current->isUnobserved)
    serve(site, [kind] {
      const HostStateGuard guard;
      current->isUnobserved =
          !current->context && !isInThreadTeam() &&
          (kind & abi::ByOpenMP ? isProgramAlone() : isOnlyProgramThread()) &&
          !current->mappings.meets(
              {current->spans.begin(), current->spans.end()});
    });
  if (!current->isUnobserved.value_or(false) ||
      (kind & abi::Stores && hasHandlers()))
    release(abi::PrivateBlocks, site);
}

void prepare(const void *function, abi::U32 keep, const char *site) noexcept {
  if (tornado_thread.holds && !prefixOf(function))
    release(keep, site);
}

void freeBlock(void *block, const char *site) noexcept {
  if (tornado_thread.holds && block)
    touch(hostAddress(block), hostAddress(block) + malloc_usable_size(block),
          Touch::Free, site);
}

/// Any other stream may lead to the program's memory, to its code, or to a
/// thread that waits for it. A file may be mapped.
bool isPlainFile(void *stream) {
  const HostStateGuard guard;
  struct stat file{};
  return stream && fstat(fileno(static_cast<FILE *>(stream)), &file) == 0 &&
         (S_ISREG(file.st_mode) || S_ISCHR(file.st_mode)) &&
         !current->mappings.meets(
             {current->spans.begin(), current->spans.end()});
}

void useStream(void *stream, const char *site) noexcept {
  if (!tornado_thread.holds || (stream && stream == current->plainStream))
    return;
  bool isPlain = true;
  serve(site, [&] {
    isPlain = isPlainFile(stream);
    current->plainStream = isPlain ? stream : nullptr;
  });
  if (!isPlain)
    release(abi::Regions | abi::PrivateBlocks, site);
}

/// `onDevice` writes what it can of `to`, and `onHost` each part that is left.
template <typename OnDevice, typename OnHost>
bool writeInBulk(Range to, const char *site, OnDevice onDevice, OnHost onHost) {
  if (!tornado_thread.holds || to.empty() || current->context ||
      !current->spans.overlaps(to) || current->reads.inSpans.overlaps(to) ||
      current->writes.inSpans.overlaps(to))
    return false;
  Range done;
  serve(site, [&] {
    withTable([&](CopyTable &table) {
      if (table.onlyWatches || current->mappings.meets({to}))
        return;
      done = onDevice(table);
      if (done.empty())
        return;
      for (const Range rest : subtract({to}, {done})) {
        table.touch(rest, Touch::Overwrite);
        onHost(table, rest);
      }
    });
  });
  return !done.empty();
}

abi::U32 copy(abi::U64 to, abi::U64 from, abi::U64 size,
              const char *site) noexcept {
  const Range target{to, to + size};
  return !target.overlaps({from, from + size}) &&
         writeInBulk(
             target, site,
             [&](CopyTable &table) {
               return copyOnDevice(table, target, from);
             },
             [&](CopyTable &table, Range rest) {
               const Range origin{rest.begin - to + from, rest.end - to + from};
               table.touch(origin, Touch::Read, origin);
               std::memcpy(hostPointer(rest.begin), hostPointer(origin.begin),
                           rest.size());
             });
}

abi::U32 fill(abi::U64 to, abi::U64 size, abi::U64 pattern, abi::U32 width,
              const char *site) noexcept {
  const Range target{to, to + size};
  return writeInBulk(
      target, site,
      [&](CopyTable &table) {
        return fillOnDevice(table, target, pattern, width);
      },
      [&](CopyTable &, Range rest) {
        if (width == 1)
          std::memset(hostPointer(rest.begin), static_cast<int>(pattern & 0xff),
                      rest.size());
        else
          for (std::uint64_t at = rest.begin; at < rest.end; at += width)
            std::memcpy(hostPointer(at), &pattern, width);
      });
}

} // namespace

const abi::Hooks hooks{touch,     release, prepare, wait,      freeBlock,
                       useStream, copy,    fill,    touchRuns, synchronize};

void touchForLoop(Range range) noexcept {
  touch(range.begin, range.end, Touch::UpdateForLoop, nullptr);
}

} // namespace tornado::residency
