#include "Launch/SurveyRun.h"

#include "Bytecode/Interpreter.h"
#include "Launch/Capabilities.h"
#include "Launch/Geometry.h"
#include "Memory/Layout.h"
#include "Residency/State.h"
#include "Summary/Summary.h"

#include <cstring>

namespace tornado {

static LaunchArgument pass(Program &program, std::unique_ptr<Buffer> *buffer,
                           std::uint64_t offset = 0) {
  if (!buffer)
    return {.isPointer = true};
  program.resident.push_back(buffer);
  return {true, static_cast<abi::U32>(program.resident.size() - 1), offset};
}

/// New rows that lie between known ones would take a copy each, so it is
/// cheaper to send them all together.
static void resendIfInterleaved(CopyTable &table,
                                const std::vector<Range> &rows) {
  constexpr std::uint64_t bytesPerCopy = 64 << 10, few = 8;
  std::uint64_t lacking = 0, bytes = 0;
  for (const Range row : rows) {
    lacking += !table.find(row)->valid.contains(row);
    bytes += row.size();
  }
  if (lacking > few && lacking * bytesPerCopy > bytes + 256 * rows.size())
    for (const Range row : rows)
      if (!table.find(row)->dirty.overlaps(row))
        table.outdate(row);
}

SurveyRun::SurveyRun(const LoopCall &call, const abi::U64 *values,
                     const LaunchContext &context, bool isInPlace, bool doubts)
    : seen(call.loop.accesses.size), wide(call.loop.accesses.size), call(call),
      loop(call.loop), values(values), context(context), lock(context.device),
      launch(loop.surveys[context.device.info.isCpu]), isInPlace(isInPlace),
      doubts(doubts), formulas(loop, values,
                               [&context](abi::Query, abi::U32) {
                                 return context.device.info.computeUnits;
                               }),
      needs(loop.roots.size), settings(loop.accesses.size) {
  for (const abi::Access &access : loop.accesses)
    for (const abi::U32 extent : {access.extent, access.wideExtent})
      if (extent != abi::none)
        tallyCount = std::max<std::size_t>(tallyCount, 3 + 2 * extent);
}

SurveyRun::~SurveyRun() {
  for (std::unique_ptr<Buffer> &buffer : scratch)
    BufferPool::of(context.device).release(std::move(buffer));
}

std::unique_ptr<Buffer> *SurveyRun::allocate(std::uint64_t size) {
  if (size > roomForTemporaries(context, 0))
    throw NoRoom("a survey's scratch memory does not fit");
  return &scratch.emplace_back(BufferPool::of(context.device).acquire(size));
}

void SurveyRun::admit(const std::vector<Range> &ranges) {
  CopyTable &table = CopyTable::of(context.device);
  std::vector<Range> wider = needs;
  for (abi::U32 index = 0; index < loop.accesses.size; ++index)
    if (const abi::Access &access = loop.accesses[index];
        access.flags & abi::Steers && access.root != abi::none)
      wider[access.root] = wider[access.root].hull(ranges[index]);
  std::vector<Range> all = coalesce(wider);
  std::erase_if(
      all, [&](Range range) { return overlapsAny(context.onDevice, range); });
  if (doubts)
    for (const Range range : subtract(all, coalesce(needs)))
      if (const DeviceCopy *known = table.find(range);
          !(known && known->alive.contains(range)) && !isReadable(range))
        throw UnreadableMemory();
  needs = std::move(wider);
  if (isInPlace)
    return;
  const std::vector<Range> rowRanges = rows.ranges();
  const std::optional<std::vector<Range>> spans = spansFor(rowRanges, all);
  if (!spans)
    throw Failure("its rows are too scattered");
  const std::vector<DeviceCopy *> deviceCopies = table.place(*spans);
  residency::record(context.device, deviceCopies);
  table.join(rowRanges);
  arena = rowRanges.empty() ? nullptr : table.find(rowRanges[0])->slot();
  resendIfInterleaved(table, rowRanges);
  all.insert(all.end(), rowRanges.begin(), rowRanges.end());
  all = coalesce(std::move(all));
  for (DeviceCopy *deviceCopy : deviceCopies)
    table.upload(*deviceCopy, all);
}

void SurveyRun::useOwners(const OwnerTable &table, const Footprint &footprint) {
  const std::uint64_t size = table.pieces * sizeof(abi::U64);
  owners = allocate(size);
  Program program{.loop = &loop, .resident = {owners}};
  program.append({Opcode::Fill, {0, 0, 0, size, sizeof(abi::U64)}});
  program.seal();
  Interpreter::of(context.device).run(program);
  header.claims = true;
  header.pieceShift = table.pieceShift;
  manners = table.manners;
  for (abi::U32 index = 0; index < loop.accesses.size; ++index)
    if (const auto found = table.find(footprint.accesses[index].range))
      settings[index].bias = static_cast<abi::I64>(
          call.rootAddress(loop.accesses[index].root) -
          table.ranges[*found].begin +
          (table.firstPieces[*found] << table.pieceShift));
}

void SurveyRun::claim(bool reads) {
  for (auto index = manners.size(); index-- > 0;)
    settings[index].manner = (manners[index] == abi::Reading) == reads
                                 ? manners[index]
                                 : abi::U16{abi::Unclaimed};
}

/// Its window takes in all that the device has around what is needed.
LaunchArgument SurveyRun::passRoot(Program &program, abi::U32 root) {
  const std::uint64_t address = call.rootAddress(root);
  const std::uint64_t anchor =
      needs[root].empty() ? address : needs[root].begin;
  Range window;
  LaunchArgument argument = pass(program, nullptr);
  if (const auto blocks = overlapping(context.onDevice, {address, address + 1});
      !blocks.empty()) {
    window = doubts ? blocks[0] : blocks[0].hull(needs[root]);
    argument.bits = address;
  } else if (isInPlace && anchor >= 4096) {
    // The buffer only tells the kernel where the host's memory lies.
    const Range token = alignOutwards({anchor, anchor + 1}, Layout::alignment);
    window = doubts ? needs[root] : Range{0, INT64_MAX};
    argument =
        pass(program, &tokens.emplace_back(context.device.share(token, false)),
             address - token.begin);
  } else if (DeviceCopy *deviceCopy =
                 CopyTable::of(context.device).find({anchor, anchor + 1})) {
    window = deviceCopy->valid.around(anchor);
    argument = pass(program, deviceCopy->slot(), deviceCopy->offsetOf(address));
  }
  for (abi::U32 index = 0; index < loop.accesses.size; ++index)
    if (const abi::Access &access = loop.accesses[index]; access.root == root) {
      settings[index].first = static_cast<abi::I64>(window.begin - address);
      settings[index].room =
          window.size() < access.width ? 0 : window.size() - access.width + 1;
    }
  return argument;
}

LaunchArgument SurveyRun::passMissedRows(Program &program) {
  const std::uint64_t size = (header.missedMask + 1) * sizeof(abi::MissedRow);
  missed = missed && (*missed)->size >= size ? missed : allocate(size);
  const LaunchArgument argument = pass(program, missed);
  program.append({Opcode::Fill, {argument.buffer, 0, 0, size, 1}});
  return argument;
}

void SurveyRun::readMissedRows() {
  std::vector<abi::MissedRow> found(header.missedMask + 1);
  Program program{.loop = &loop, .resident = {missed}};
  program.append(
      {Opcode::TransferDeviceToHostAlways,
       {0, 0, hostAddress(found.data()), std::span(found).size_bytes(), true}});
  program.seal();
  Interpreter::of(context.device).run(program);
  if (rows.add(found, doubts) > found.size() / 2)
    header.missedMask = 4 * found.size() - 1;
}

LaunchArgument SurveyRun::resolve(Program &program,
                                  const abi::Argument &argument) {
  switch (argument.kind) {
  case abi::Parameter::Root:
    return passRoot(program, argument.index);
  case abi::Parameter::Scalar:
    return {.bits = values[argument.index], .size = argument.size};
  case abi::Parameter::Formula:
    return {.bits = static_cast<std::uint64_t>(formulas[argument.index]),
            .size = argument.size};
  case abi::Parameter::Temporary: {
    std::unique_ptr<Buffer> *&buffer = temporaries[argument.temporary];
    buffer = buffer ? buffer : allocate(formulas[argument.index]);
    return pass(program, buffer);
  }
  case abi::Parameter::Survey:
    return pass(program, report);
  case abi::Parameter::Owners:
    return pass(program, owners);
  case abi::Parameter::Rows:
    return pass(program, arena);
  case abi::Parameter::KnownRows: {
    CopyTable &table = CopyTable::of(context.device);
    std::vector<abi::U64> words = rows.tabulate(table);
    header.knownMask =
        std::span(words).size_bytes() / sizeof(abi::KnownRow) - 1;
    return pass(program, table.constants.get(std::move(words)));
  }
  case abi::Parameter::MissedRows:
    return passMissedRows(program);
  default:
    throw Error("a survey has an argument that only a loop's kernels take");
  }
}

std::uint64_t SurveyRun::readTallies(std::span<const abi::Tally> tallies) {
  auto greatest = [&](std::size_t number) {
    return std::ranges::max(tallies[number].shares);
  };
  constexpr std::uint64_t sign = std::uint64_t{1} << 63;
  for (abi::U32 index = 0; index < loop.accesses.size; ++index) {
    const abi::Access &access = loop.accesses[index];
    auto widen = [&](abi::U32 extent, Range &known) {
      if (extent == abi::none || !greatest(1 + 2 * extent))
        return true;
      const std::uint64_t root = call.rootAddress(access.root);
      const Range range{root + (~greatest(1 + 2 * extent) ^ sign),
                        root + (greatest(2 + 2 * extent) ^ sign)};
      const bool isSound = !range.empty() && range.end < sign;
      known = isSound ? known.hull(range) : allAddresses;
      return isSound;
    };
    widen(access.wideExtent, wide[index]);
    if (!widen(access.extent, seen[index]))
      throw UnreadableMemory();
  }
  return greatest(0);
}

std::uint64_t SurveyRun::run() {
  const std::uint64_t tallyBytes = tallyCount * sizeof(abi::Tally),
                      settingBytes = std::span(settings).size_bytes();
  std::vector<std::byte> image(sizeof header + tallyBytes + settingBytes);
  report = report ? report : allocate(image.size());
  const DeviceInfo &device = context.device.info;
  const Kernel &kernel =
      context.kernels.get(context.device, launch, context.observer, &loop);
  Program program{.loop = &loop, .resident = {report}};
  KernelLaunch made{
      .kernel = &kernel,
      .geometry = fitGeometry(launch, kernel, call, formulas, device, nullptr),
      .onlyPrepares = true};
  for (const abi::Argument &argument : launch.arguments)
    made.arguments.push_back(resolve(program, argument));
  program.launches.push_back(std::move(made));

  std::memcpy(image.data(), &header, sizeof header);
  std::memcpy(&image[sizeof header + tallyBytes], settings.data(),
              settingBytes);
  std::vector<abi::Tally> tallies(tallyCount);
  program.append({Opcode::TransferHostToDeviceAlways,
                  {0, 0, hostAddress(image.data()), image.size()}});
  program.append({Opcode::Launch, {0}});
  program.append(
      {Opcode::TransferDeviceToHostAlways,
       {0, sizeof header, hostAddress(tallies.data()), tallyBytes, true}});
  program.seal();
  Interpreter::of(context.device).run(program);
  summary::count(summary::Count::Surveys);
  const std::uint64_t finding = readTallies(tallies);
  if (missed && finding == abi::Missed)
    readMissedRows();
  return finding;
}

} // namespace tornado
