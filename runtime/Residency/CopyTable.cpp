#include "Residency/CopyTable.h"

#include "Bytecode/Interpreter.h"
#include "Memory/Layout.h"
#include "Support/Failure.h"

namespace tornado {
namespace {

/// Bounds the table's own work for a program that keeps touching new memory.
constexpr std::size_t maxDeviceCopies = 4096;

/// What to move when the host asks for `range`. A lone access moves a cache
/// line. The amount doubles along a scan, and grows slowly with scattered
/// accesses, so that reading a whole array piecemeal takes few copies.
Range fetchWindow(DeviceCopy &deviceCopy, Range range) {
  const Range last = deviceCopy.lastFetch;
  const bool continues = range.begin <= last.end + last.size() &&
                         last.begin <= range.end + last.size();
  const std::uint64_t reach =
      std::max(std::uint64_t{32} << std::min(deviceCopy.fetches++ / 32, 40U),
               continues ? last.size() : 0);
  deviceCopy.lastFetch = deviceCopy.span.intersect(
      {range.begin - std::min(range.begin, reach), range.end + reach});
  return deviceCopy.lastFetch;
}

} // namespace

CopyTable &CopyTable::of(DeviceDriver &device) {
  return device.copyTable.get<CopyTable>(
      [&] { return std::make_shared<CopyTable>(device); });
}

void CopyTable::run(const Program &program) {
  Interpreter::of(device).run(program);
}

std::span<const std::unique_ptr<DeviceCopy>>
CopyTable::overlapping(Range range) const {
  const auto first =
      std::ranges::partition_point(deviceCopies, [&](const auto &deviceCopy) {
        return deviceCopy->span.end <= range.begin;
      });
  return {first,
          std::find_if(first, deviceCopies.end(), [&](const auto &deviceCopy) {
            return !deviceCopy->span.overlaps(range);
          })};
}

DeviceCopy *CopyTable::find(Range range) const {
  const auto found = overlapping(range);
  return found.size() == 1 && isOwn(*found[0]) && found[0]->span.contains(range)
             ? found[0].get()
             : nullptr;
}

std::uint64_t CopyTable::usedBytes() const {
  std::uint64_t total = 0;
  for (const auto &deviceCopy : deviceCopies)
    total += deviceCopy->span.size();
  return total;
}

void CopyTable::makeRoom(std::uint64_t bytes) {
  while (usedBytes() + bytes > limit && evictOldest(tick())) {
  }
}

void CopyTable::outdate(Range range) {
  for (const auto &deviceCopy : overlapping(range))
    if (deviceCopy->valid.overlaps(range)) {
      deviceCopy->outdate(range);
      deviceCopy->version = tick();
      ++epoch;
    }
}

RangeSet CopyTable::spans() const {
  RangeSet all;
  for (const auto &deviceCopy : deviceCopies)
    if (isOwn(*deviceCopy))
      all.add(deviceCopy->span);
  return all;
}

std::vector<DeviceCopy *> CopyTable::place(const std::vector<Range> &ranges) {
  const std::uint64_t now = tick();
  bool areOwn = true;
  for (const Range range : ranges)
    for (const auto &deviceCopy : overlapping(range)) {
      deviceCopy->lastUse = now;
      areOwn &= isOwn(*deviceCopy);
    }
  if (!areOwn)
    evict([&](const DeviceCopy &deviceCopy) {
      return deviceCopy.lastUse == now && !isOwn(deviceCopy);
    });
  for (const Range range : ranges)
    cover(range, now);
  if (deviceCopies.size() > maxDeviceCopies)
    evictOldest(now);

  std::vector<DeviceCopy *> placed;
  for (const Range range : ranges)
    if (DeviceCopy *deviceCopy = find(range);
        placed.empty() || placed.back() != deviceCopy)
      placed.push_back(deviceCopy);
  return placed;
}

void CopyTable::cover(Range range, std::uint64_t now) {
  std::vector<DeviceCopy *> parts;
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
  std::unique_ptr<DeviceCopy> merged;
  while (!merged) {
    try {
      merged = merge(span, parts, slack);
    } catch (const Failure &) {
      if (std::exchange(slack, 0) == 0 &&
          (span.size() > device.info.maxAllocation || !evictOldest(now)))
        throw;
    }
  }
  for (const DeviceCopy *part : parts)
    erase(*part);
  merged->lastUse = now;
  const auto position =
      std::ranges::partition_point(deviceCopies, [&](const auto &deviceCopy) {
        return deviceCopy->span.end <= span.begin;
      });
  deviceCopies.insert(position, std::move(merged));
  ++epoch;
}

std::unique_ptr<DeviceCopy>
CopyTable::merge(Range span, const std::vector<DeviceCopy *> &parts,
                 std::uint64_t slack) {
  auto deviceCopy = std::make_unique<DeviceCopy>();
  deviceCopy->capacity = alignOutwards(
      {span.begin - std::min(slack, span.begin), span.end + slack},
      Layout::alignment);
  deviceCopy->span = span;
  deviceCopy->owner = caller();
  deviceCopy->version = tick();

  Program program{.resident = {&deviceCopy->buffer}};
  program.append({Opcode::Alloc, {0, deviceCopy->capacity.size()}});
  for (DeviceCopy *part : parts) {
    for (const Range range : part->valid)
      program.append(
          {Opcode::Copy,
           {0, deviceCopy->offsetOf(range.begin), program.resident.size(),
            range.size(), part->offsetOf(range.begin)}});
    program.resident.push_back(&part->buffer);
    for (RangeSet DeviceCopy::*set :
         {&DeviceCopy::alive, &DeviceCopy::valid, &DeviceCopy::dirty})
      for (const Range range : part->*set)
        (deviceCopy.get()->*set).add(range);
  }
  program.seal();
  run(program);
  return deviceCopy;
}

void CopyTable::writeBack(DeviceCopy &deviceCopy, Range range) {
  if (!deviceCopy.dirty.overlaps(range))
    return;
  Program program{.resident = {&deviceCopy.buffer}};
  for (const Range part : deviceCopy.dirty.within(range))
    log.appendWriteBack(program, deviceCopy.extentOf(part), part.begin);
  program.seal();
  run(program);
  for (const Range part : deviceCopy.dirty.within(range))
    log.noteWriteBack(part);
  deviceCopy.dirty.remove(range);
  ++epoch;
}

void CopyTable::erase(const DeviceCopy &deviceCopy) {
  const auto position = std::ranges::find(deviceCopies, &deviceCopy,
                                          &std::unique_ptr<DeviceCopy>::get);
  Program program{.resident = {&(*position)->buffer}};
  program.append({Opcode::Dealloc, {0}});
  program.seal();
  run(program);
  deviceCopies.erase(position);
  ++layoutEpoch;
  ++epoch;
}

bool CopyTable::evict(const std::function<bool(const DeviceCopy &)> &matches) {
  const std::size_t before = deviceCopies.size();
  for (std::size_t index = before; index-- > 0;)
    if (DeviceCopy &deviceCopy = *deviceCopies[index]; matches(deviceCopy)) {
      rescue(deviceCopy);
      ownLog.discard(deviceCopy.span);
      erase(deviceCopy);
    }
  return deviceCopies.size() != before;
}

bool CopyTable::evictOldest(std::uint64_t now) {
  std::uint64_t oldest = now;
  for (const auto &deviceCopy : deviceCopies)
    oldest = std::min(oldest, deviceCopy->lastUse);
  return oldest != now && evict([&](const DeviceCopy &deviceCopy) {
           return deviceCopy.lastUse == oldest;
         });
}

Range CopyTable::touch(Range range, abi::Touch how, Range bounds) {
  using abi::Touch;
  const auto found = overlapping(range);
  const auto first = found.data() - deviceCopies.data(),
             last = first + std::ssize(found);
  Range free{first ? deviceCopies[first - 1]->span.end : 0,
             last < std::ssize(deviceCopies) ? deviceCopies[last]->span.begin
                                             : UINT64_MAX};
  for (auto index = last; index-- > first;) {
    DeviceCopy *deviceCopy = deviceCopies[index].get();
    if (!isOwn(*deviceCopy))
      continue;
    const Range part = range.intersect(deviceCopy->span);
    const RangeSet &obstacles =
        how == Touch::Read ? deviceCopy->dirty : deviceCopy->valid;
    if (obstacles.overlaps(part)) {
      const bool keepsContents = how == Touch::Read || how == Touch::Update;
      const Range window =
          keepsContents ? fetchWindow(*deviceCopy, part).intersect(bounds)
                        : part;
      if (keepsContents)
        writeBack(*deviceCopy, window);
      if (how != Touch::Read) {
        deviceCopy->outdate(window);
        deviceCopy->version = tick();
        ++epoch;
      }
    }
    free = free.intersect(obstacles.gapAround(part));
    if (how == Touch::Free) {
      epoch += deviceCopy->alive.remove(part);
      log.discard(part);
      if (deviceCopy->alive.empty()) {
        ownLog.discard(deviceCopy->span);
        erase(*deviceCopy);
      }
    }
  }
  return free;
}

} // namespace tornado
