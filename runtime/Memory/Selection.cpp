#include "Memory/Selection.h"

#include <array>
#include <cstring>

namespace tornado {
namespace {

constexpr std::uint64_t blockBytes = 256;

/// Calls `store` with the offset and size of each block in which two arrays
/// differ. No block crosses a page of `host`.
template <typename Store>
void forEachChange(Range host, const std::byte *now, const std::byte *before,
                   Store store) {
  for (std::uint64_t at = 0, size = 0; at < host.size(); at += size) {
    size =
        std::min(host.size() - at, blockBytes - (host.begin + at) % blockBytes);
    if (std::memcmp(now + at, before + at, size) != 0)
      store(at, size);
  }
}

/// Stores each unit of that size in which anything differs.
template <std::uint64_t Size>
void storeDiffering(Range host, const std::byte *source,
                    const std::byte *baseline) {
  std::array<std::byte, blockBytes> discarded;
  forEachChange(
      host, source, baseline, [&](std::uint64_t first, std::uint64_t size) {
        // Looking up where a unit goes is far faster than a branch on data.
        std::byte *const targets[] = {discarded.data(),
                                      hostPointer(host.begin + first)};
        const std::byte *now = source + first, *before = baseline + first;
        for (std::uint64_t at = 0; at < size; at += Size)
          std::memcpy(targets[std::memcmp(now + at, before + at, Size) != 0] +
                          at,
                      now + at, Size);
      });
}

/// An element is too small to repay a call of memcpy.
void copyRun(std::byte *to, const std::byte *from, std::uint64_t size) {
  if (size == 4)
    std::memcpy(to, from, 4);
  else if (size == 8)
    std::memcpy(to, from, 8);
  else if (size == 1)
    *to = *from;
  else
    std::memcpy(to, from, size);
}

} // namespace

void storeChanges(Range host, const std::byte *source) {
  std::byte *target = hostPointer(host.begin);
  forEachChange(host, source, target,
                [&](std::uint64_t at, std::uint64_t size) {
                  std::memcpy(target + at, source + at, size);
                });
}

void storeDifferences(Range host, const std::byte *source,
                      const std::byte *baseline) {
  storeDiffering<1>(host, source, baseline);
}

void Selection::store(std::uint64_t offset, Range host,
                      const std::byte *source) const {
  const Range window{range.begin + offset, range.begin + offset + host.size()};
  const std::uint64_t shift = host.begin - window.begin;
  auto targetOf = [=](Range part) {
    return Range{part.begin + shift, part.end + shift};
  };
  auto sourceOf = [=](Range part) {
    return source + (part.begin - window.begin);
  };
  auto copy = [=](Range part) {
    copyRun(hostPointer(part.begin + shift), sourceOf(part), part.size());
  };
  for (const Range all : whole)
    if (const Range part = all.intersect(window); !part.empty())
      copy(part);
  for (const Range all : exclusive)
    if (const Range part = all.intersect(window); !part.empty())
      storeChanges(targetOf(part), sourceOf(part));
  for (const Compared &each : compared) {
    const Range part = each.range.intersect(window);
    if (part.empty())
      continue;
    auto compare = [&](auto storeUnits, Range piece) {
      storeUnits(targetOf(piece), sourceOf(piece),
                 each.baseline.get() + (piece.begin - each.range.begin));
    };
    const Range words{roundUp(part.begin, word), part.end / word * word};
    if (!each.hasWholeWords || words.empty() || shift % word) {
      compare(storeDifferences, part);
      continue;
    }
    compare(storeDifferences, {part.begin, words.begin});
    compare(storeDiffering<word>, words);
    compare(storeDifferences, {words.end, part.end});
  }
  for (const auto &[runs, all] : strided)
    if (const Range part = all.intersect(window); !part.empty())
      runs.forEachRun(part, copy);
}

void Selection::rebase(std::uint64_t offset,
                       std::span<const std::byte> source) const {
  const std::uint64_t begin = range.begin + offset;
  for (const auto &[all, baseline, hasWholeWords] : compared)
    if (const Range part = all.intersect({begin, begin + source.size()});
        !part.empty())
      std::memcpy(baseline.get() + (part.begin - all.begin),
                  &source[part.begin - begin], part.size());
}

} // namespace tornado
