#include "Residency/CopyTable.h"

#include "Bytecode/Interpreter.h"
#include "Memory/Layout.h"
#include "Residency/CopyRuns.h"
#include "Summary/Summary.h"
#include "Support/Failure.h"

#include <set>

namespace tornado {
namespace {

/// Bounds the table's own work for a program that keeps touching new memory.
constexpr std::size_t maxDeviceCopies = 1 << 16;

/// What to move when the host asks for `range`. A few lone accesses move just
/// their bytes. The amount doubles along a scan, and grows slowly with
/// scattered accesses, so that reading a whole array piecemeal takes few
/// copies.
Range fetchWindow(DeviceCopy &deviceCopy, Range range) {
  const Range last = deviceCopy.lastFetch;
  const bool continues = range.begin <= last.end + last.size() &&
                         last.begin <= range.end + last.size();
  const unsigned count = deviceCopy.fetches++;
  const std::uint64_t usual = std::uint64_t{32} << std::min(count / 32, 40U);
  const std::uint64_t reach =
      continues ? std::max(usual, last.size()) : usual * (count >= 4);
  deviceCopy.lastFetch = deviceCopy.span.intersect(
      {range.begin - std::min(range.begin, reach), range.end + reach});
  return deviceCopy.lastFetch;
}

/// Copies what is valid to the program's first buffer, where its offset is its
/// address plus `bias`.
void appendMove(Program &program, DeviceCopy &from, std::uint64_t bias) {
  if (const Range valid = from.valid.hull(); !valid.empty())
    program.append({Opcode::Copy,
                    {0, valid.begin + bias, program.resident.size(),
                     valid.size(), from.offsetOf(valid.begin)}});
  program.resident.push_back(from.slot());
}

} // namespace

void DeviceCopy::appendUploads(Program &program, std::uint64_t number,
                               WriteLog &log,
                               const std::vector<Range> &ranges) const {
  std::vector<Range> lacking;
  for (const Range range : overlapping(ranges, span))
    if (!valid.contains(range))
      std::ranges::copy(valid.missing(range.intersect(span)),
                        std::back_inserter(lacking));
  std::vector<Range> lone;
  for (const std::span<const Range> parts : groupForCopies(
           lacking, [&](Range gap) { return valid.overlaps(gap); })) {
    const Range hull = parts.front().hull(parts.back());
    if (parts.size() == 1)
      lone.push_back(hull);
    else
      log.appendUploads(program, {number, offsetOf(hull.begin), hull}, parts);
  }
  for (const Column column : takeColumns(lone))
    log.appendUpload(program, number, offsetOf(column.begin), column);
  for (const Range range : lone)
    log.appendUpload(program, Opcode::TransferHostToDeviceOnce,
                     {number, offsetOf(range.begin), range});
}

CopyTable &CopyTable::of(DeviceDriver &device) {
  return device.copyTable.get<CopyTable>([&] {
    auto table = std::make_shared<CopyTable>(device);
    table->onlyWatches = device.info.sharesHostMemory;
    return table;
  });
}

void CopyTable::run(const Program &program) {
  Interpreter::of(device).run(program);
}

std::ranges::subrange<CopyTable::Copies::const_iterator>
CopyTable::overlapping(Range range) const {
  const auto first =
      std::ranges::partition_point(deviceCopies, [&](const auto &deviceCopy) {
        return deviceCopy->span.end <= range.begin;
      });
  return {first, std::partition_point(first, deviceCopies.end(),
                                      [&](const auto &deviceCopy) {
                                        return deviceCopy->span.overlaps(range);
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
      noteChange(*deviceCopy, range);
      ++epoch;
    }
}

void CopyTable::noteChange(DeviceCopy &deviceCopy, Range range) {
  if (!deviceCopy.watched.overlaps(range))
    return;
  deviceCopy.watched = {};
  deviceCopy.version = tick();
}

Range CopyTable::surroundings(Range range) const {
  const auto found = overlapping(range);
  const auto first = found.begin() - deviceCopies.begin(),
             last = first + std::ssize(found);
  return {first ? deviceCopies[first - 1]->span.end : 0,
          last < std::ssize(deviceCopies) ? deviceCopies[last]->span.begin
                                          : UINT64_MAX};
}

std::vector<Range> CopyTable::vacancies(Range range) const {
  std::vector<Range> spans;
  for (const auto &deviceCopy : overlapping(range))
    if (isOwn(*deviceCopy))
      spans.push_back(deviceCopy->span);
  return subtract({surroundings(range)}, coalesce(std::move(spans)));
}

void CopyTable::upload(DeviceCopy &deviceCopy,
                       const std::vector<Range> &ranges) {
  Program program{.resident = {deviceCopy.slot()}};
  deviceCopy.appendUploads(program, 0, log, ranges);
  if (program.code.empty())
    return;
  program.seal();
  run(program);
  for (const Range range : tornado::overlapping(ranges, deviceCopy.span)) {
    deviceCopy.alive.add(range.intersect(deviceCopy.span));
    deviceCopy.valid.add(range.intersect(deviceCopy.span));
  }
  ++epoch;
}

/// The others in their arenas come too, or two loops would take turns at moving
/// the rows that they share.
void CopyTable::join(const std::vector<Range> &ranges) {
  std::vector<DeviceCopy *> members;
  for (const Range range : ranges)
    if (members.empty() || !members.back()->span.contains(range))
      members.push_back(find(range));
  auto sharesBuffer = [&](DeviceCopy *other) {
    return other->slot() == members.front()->slot();
  };
  if (std::ranges::all_of(members, sharesBuffer))
    return;
  std::set<std::unique_ptr<Buffer> *> buffers;
  for (DeviceCopy *member : members)
    buffers.insert(member->slot());
  members.clear();
  std::uint64_t size = 0;
  for (const auto &deviceCopy : deviceCopies)
    if (buffers.contains(deviceCopy->slot())) {
      members.push_back(deviceCopy.get());
      size += deviceCopy->capacity.size();
    }

  const auto arena = std::make_shared<std::unique_ptr<Buffer>>();
  Program program{.resident = {arena.get()}};
  program.append({Opcode::Alloc, {0, size}});
  std::uint64_t start = 0;
  for (DeviceCopy *member : members) {
    appendMove(program, *member, start - member->capacity.begin);
    start += member->capacity.size();
  }
  program.seal();
  run(program);
  start = 0;
  for (DeviceCopy *member : members) {
    deallocate(*member);
    member->arena = arena;
    member->start = std::exchange(start, start + member->capacity.size());
  }
  ++layoutEpoch;
  ++epoch;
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
  if (deviceCopies.size() > maxDeviceCopies) {
    const std::uint64_t oldest = oldestUse(now);
    evict([&](const DeviceCopy &deviceCopy) {
      return deviceCopy.lastUse < oldest + (now - oldest + 7) / 8;
    });
  }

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
  expectSpan(span);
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
    appendMove(program, *part, deviceCopy->offsetOf(0));
    for (RangeSet DeviceCopy::*set :
         {&DeviceCopy::alive, &DeviceCopy::valid, &DeviceCopy::dirty})
      for (const Range range : part->*set)
        (deviceCopy.get()->*set).add(range);
  }
  if (onlyWatches)
    return deviceCopy;
  program.seal();
  run(program);
  return deviceCopy;
}

void CopyTable::writeBack(DeviceCopy &deviceCopy, Range range) {
  if (!deviceCopy.dirty.overlaps(range))
    return;
  Program program{.resident = {deviceCopy.slot()}};
  const std::vector<Range> dirty = deviceCopy.dirty.within(range);
  for (const std::span<const Range> parts :
       groupForCopies(dirty, [](Range) { return false; }))
    log.appendWriteBacks(
        program, deviceCopy.extentOf(parts.front().hull(parts.back())), parts);
  program.seal();
  run(program);
  for (const Range part : dirty)
    log.noteWriteBack(part);
  deviceCopy.dirty.remove(range);
  ++epoch;
}

void CopyTable::deallocate(DeviceCopy &deviceCopy) {
  if (onlyWatches || deviceCopy.arena.use_count() > 1)
    return;
  Program program{.resident = {deviceCopy.slot()}};
  program.append({Opcode::Dealloc, {0}});
  program.seal();
  run(program);
}

void CopyTable::erase(const DeviceCopy &deviceCopy) {
  const auto position = overlapping(deviceCopy.span).begin();
  deallocate(**position);
  deviceCopies.erase(position);
  if (deviceCopies.empty())
    constants.clear();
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

std::uint64_t CopyTable::oldestUse(std::uint64_t now) const {
  for (const auto &deviceCopy : deviceCopies)
    now = std::min(now, deviceCopy->lastUse);
  return now;
}

bool CopyTable::evictOldest(std::uint64_t now) {
  const std::uint64_t oldest = oldestUse(now);
  return oldest != now && evict([&](const DeviceCopy &deviceCopy) {
           return deviceCopy.lastUse == oldest;
         });
}

/// Taking a great many rows out one by one would cost more than it saves.
void CopyTable::forgetFreed(DeviceCopy &deviceCopy, Range range) {
  constexpr unsigned manyFrees = 256, manyRanges = 4096;
  epoch += deviceCopy.alive.remove(range);
  log.discard(range);
  if (!deviceCopy.alive.empty() &&
      (++deviceCopy.frees < manyFrees || deviceCopy.alive.size() < manyRanges))
    return;
  if (!deviceCopy.alive.empty())
    rescue(deviceCopy);
  ownLog.discard(deviceCopy.span);
  erase(deviceCopy);
}

/// Many columns of one array cost more than all of it, so that then moves. An
/// unrolled loop has several for each of its accesses.
bool CopyTable::touchColumn(const Column &whole, abi::Touch how) {
  constexpr std::uint64_t freeColumns = 32, bytesPerCopy = 128 << 10,
                          bytesPerRun = 512;
  DeviceCopy *deviceCopy = find(whole.run(whole.count / 2));
  if (!deviceCopy)
    return false;
  const Column column = whole.within(deviceCopy->span);
  const bool reads = how == abi::Touch::Read;
  if (!(reads ? deviceCopy->dirty : deviceCopy->valid).overlaps(column.hull()))
    return false;
  deviceCopy->columnCost += bytesPerCopy + column.count * bytesPerRun;
  if (++deviceCopy->columns > freeColumns &&
      deviceCopy->columnCost > deviceCopy->span.size())
    return false;

  std::vector<Range> dirty;
  for (std::uint64_t number = 0; number < column.count; ++number)
    std::ranges::copy(deviceCopy->dirty.within(column.run(number)),
                      std::back_inserter(dirty));
  if (!dirty.empty()) {
    Program program{.resident = {deviceCopy->slot()}};
    log.appendWriteBacks(program, 0, deviceCopy->offsetOf(column.begin), column,
                         dirty);
    program.seal();
    run(program);
  }
  for (const Range part : dirty) {
    log.noteWriteBack(part);
    deviceCopy->dirty.remove(part);
  }
  for (std::uint64_t number = 0; !reads && number < column.count; ++number) {
    deviceCopy->outdate(column.run(number));
    noteChange(*deviceCopy, column.run(number));
  }
  ++epoch;
  for (const Range rest : subtract(
           {whole.hull()}, {{column.begin + column.width -
                                 std::min(column.begin, column.stride),
                             column.begin + column.count * column.stride}}))
    touch(rest, how, rest);
  return true;
}

Range CopyTable::touch(Range range, abi::Touch how, Range bounds) {
  using abi::Touch;
  const auto found = overlapping(range);
  const auto first = found.begin() - deviceCopies.begin(),
             last = first + std::ssize(found);
  Range free = surroundings(range);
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
        if (how != Touch::Free && summary::isWanted())
          summary::count(summary::Count::Outdated,
                         totalSize(deviceCopy->valid.within(window)));
        deviceCopy->outdate(window);
        noteChange(*deviceCopy, window);
        ++epoch;
      }
    }
    free = free.intersect(obstacles.gapAround(part));
    if (how == Touch::Free)
      forgetFreed(*deviceCopy, part);
  }
  return free;
}

} // namespace tornado
