#include "Residency/MirrorTable.h"

#include "Bytecode/Interpreter.h"
#include "Memory/Layout.h"
#include "Support/Failure.h"

namespace tornado {
namespace {

/// Bounds the table's own work for a program that keeps touching new memory.
constexpr std::size_t maxMirrors = 4096;

/// What to move when the host asks for `range`. A lone access moves a cache
/// line. The amount doubles along a scan, and grows slowly with scattered
/// accesses, so that reading a whole array piecemeal takes few copies.
Range fetchWindow(Mirror &mirror, Range range) {
  const Range last = mirror.lastFetch;
  const bool continues = range.begin <= last.end + last.size() &&
                         last.begin <= range.end + last.size();
  const std::uint64_t reach =
      std::max(std::uint64_t{32} << std::min(mirror.fetches++ / 32, 40U),
               continues ? last.size() : 0);
  mirror.lastFetch = mirror.span.intersect(
      {range.begin - std::min(range.begin, reach), range.end + reach});
  return mirror.lastFetch;
}

} // namespace

MirrorTable &MirrorTable::of(DeviceDriver &device) {
  if (!device.mirrors)
    device.mirrors = std::make_shared<MirrorTable>(device);
  return *device.mirrors;
}

void MirrorTable::run(const Program &program) {
  Interpreter::of(device).run(program);
}

std::span<const std::unique_ptr<Mirror>>
MirrorTable::overlapping(Range range) const {
  const auto first =
      std::ranges::partition_point(mirrors, [&](const auto &mirror) {
        return mirror->span.end <= range.begin;
      });
  return {first, std::find_if(first, mirrors.end(), [&](const auto &mirror) {
            return !mirror->span.overlaps(range);
          })};
}

Mirror *MirrorTable::find(Range range) const {
  const auto found = overlapping(range);
  return found.size() == 1 && isOwn(*found[0]) && found[0]->span.contains(range)
             ? found[0].get()
             : nullptr;
}

std::uint64_t MirrorTable::usedBytes() const {
  std::uint64_t total = 0;
  for (const auto &mirror : mirrors)
    total += mirror->span.size();
  return total;
}

void MirrorTable::makeRoom(std::uint64_t bytes) {
  while (usedBytes() + bytes > limit && evictOldest(tick())) {
  }
}

void MirrorTable::outdate(Range range) {
  for (const auto &mirror : overlapping(range))
    if (mirror->valid.overlaps(range)) {
      mirror->outdate(range);
      mirror->version = tick();
      ++epoch;
    }
}

RangeSet MirrorTable::spans() const {
  RangeSet all;
  for (const auto &mirror : mirrors)
    if (isOwn(*mirror))
      all.add(mirror->span);
  return all;
}

std::vector<Mirror *> MirrorTable::place(const std::vector<Range> &ranges) {
  const std::uint64_t now = tick();
  bool areOwn = true;
  for (const Range range : ranges)
    for (const auto &mirror : overlapping(range)) {
      mirror->lastUse = now;
      areOwn &= isOwn(*mirror);
    }
  if (!areOwn)
    evict([&](const Mirror &mirror) {
      return mirror.lastUse == now && !isOwn(mirror);
    });
  for (const Range range : ranges)
    cover(range, now);
  if (mirrors.size() > maxMirrors)
    evictOldest(now);

  std::vector<Mirror *> placed;
  for (const Range range : ranges)
    if (Mirror *mirror = find(range); placed.empty() || placed.back() != mirror)
      placed.push_back(mirror);
  return placed;
}

void MirrorTable::cover(Range range, std::uint64_t now) {
  std::vector<Mirror *> parts;
  Range span = range;
  std::uint64_t had = 0;
  for (const auto &part : overlapping(range)) {
    parts.push_back(part.get());
    span = span.hull(part->span);
    had += part->span.size();
  }
  if (span.size() == had && parts.size() == 1)
    return;
  const bool isLimited = limit != UINT64_MAX;
  while (isLimited && usedBytes() + span.size() - had > limit)
    if (!evictOldest(now))
      throw NoRoom(concat("the loop's data exceeds the plan's memory limit of ",
                          limit, " bytes"));
  ++layoutEpoch;
  if (parts.size() == 1 && parts[0]->capacity.contains(span)) {
    parts[0]->span = span;
    ++epoch;
    return;
  }
  // A range that has grown once may grow again, as a sliding window does.
  std::uint64_t slack =
      parts.empty() || isLimited ? 0 : span.size() / 16 / 256 * 256;
  std::unique_ptr<Mirror> merged;
  while (!merged) {
    try {
      merged = merge(span, parts, slack);
    } catch (const Failure &) {
      if (std::exchange(slack, 0) == 0 &&
          (span.size() > device.info.maxAllocation || !evictOldest(now)))
        throw;
    }
  }
  for (const Mirror *part : parts)
    erase(*part);
  merged->lastUse = now;
  const auto position =
      std::ranges::partition_point(mirrors, [&](const auto &mirror) {
        return mirror->span.end <= span.begin;
      });
  mirrors.insert(position, std::move(merged));
  ++epoch;
}

std::unique_ptr<Mirror> MirrorTable::merge(Range span,
                                           const std::vector<Mirror *> &parts,
                                           std::uint64_t slack) {
  auto mirror = std::make_unique<Mirror>();
  mirror->capacity = alignOutwards(
      {span.begin - std::min(slack, span.begin), span.end + slack},
      Layout::alignment);
  mirror->span = span;
  mirror->owner = caller();
  mirror->version = tick();

  Program program{.resident = {&mirror->buffer}};
  program.append({Opcode::Alloc, {0, mirror->capacity.size()}});
  for (Mirror *part : parts) {
    for (const Range range : part->valid)
      program.append(
          {Opcode::Copy,
           {0, mirror->offsetOf(range.begin), program.resident.size(),
            range.size(), part->offsetOf(range.begin)}});
    program.resident.push_back(&part->buffer);
    for (RangeSet Mirror::*set :
         {&Mirror::alive, &Mirror::valid, &Mirror::dirty})
      for (const Range range : part->*set)
        (mirror.get()->*set).add(range);
  }
  program.seal();
  run(program);
  return mirror;
}

void MirrorTable::writeBack(Mirror &mirror, Range range) {
  if (!mirror.dirty.overlaps(range))
    return;
  Program program{.resident = {&mirror.buffer}};
  for (const Range part : mirror.dirty.within(range))
    log.appendWriteBack(program, mirror.extentOf(part), part.begin);
  program.seal();
  run(program);
  for (const Range part : mirror.dirty.within(range))
    log.noteWriteBack(part);
  mirror.dirty.remove(range);
  ++epoch;
}

void MirrorTable::erase(const Mirror &mirror) {
  const auto position =
      std::ranges::find(mirrors, &mirror, &std::unique_ptr<Mirror>::get);
  Program program{.resident = {&(*position)->buffer}};
  program.append({Opcode::Dealloc, {0}});
  program.seal();
  run(program);
  mirrors.erase(position);
  ++layoutEpoch;
  ++epoch;
}

bool MirrorTable::evict(const std::function<bool(const Mirror &)> &matches) {
  const std::size_t before = mirrors.size();
  for (std::size_t index = before; index-- > 0;)
    if (Mirror &mirror = *mirrors[index]; matches(mirror)) {
      rescue(mirror);
      ownLog.discard(mirror.span);
      erase(mirror);
    }
  return mirrors.size() != before;
}

bool MirrorTable::evictOldest(std::uint64_t now) {
  std::uint64_t oldest = now;
  for (const auto &mirror : mirrors)
    oldest = std::min(oldest, mirror->lastUse);
  return oldest != now &&
         evict([&](const Mirror &mirror) { return mirror.lastUse == oldest; });
}

Range MirrorTable::touch(Range range, abi::Touch how, Range bounds) {
  using abi::Touch;
  const auto found = overlapping(range);
  const auto first = found.data() - mirrors.data(),
             last = first + std::ssize(found);
  Range free{first ? mirrors[first - 1]->span.end : 0,
             last < std::ssize(mirrors) ? mirrors[last]->span.begin
                                        : UINT64_MAX};
  for (auto index = last; index-- > first;) {
    Mirror *mirror = mirrors[index].get();
    if (!isOwn(*mirror))
      continue;
    const Range part = range.intersect(mirror->span);
    const RangeSet &obstacles =
        how == Touch::Read ? mirror->dirty : mirror->valid;
    if (obstacles.overlaps(part)) {
      const bool keepsContents = how == Touch::Read || how == Touch::Update;
      const Range window =
          keepsContents ? fetchWindow(*mirror, part).intersect(bounds) : part;
      if (keepsContents)
        writeBack(*mirror, window);
      if (how != Touch::Read) {
        mirror->outdate(window);
        mirror->version = tick();
        ++epoch;
      }
    }
    free = free.intersect(obstacles.gapAround(part));
    if (how == Touch::Free) {
      epoch += mirror->alive.remove(part);
      log.discard(part);
      if (mirror->alive.empty()) {
        ownLog.discard(mirror->span);
        erase(*mirror);
      }
    }
  }
  return free;
}

} // namespace tornado
