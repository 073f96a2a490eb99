// Everything that can fail without harm comes first in a program: allocations,
// uploads, launches, and the reading of results. Only then is host data stored.

#include "Abi/Abandoned.h"
#include "Launch/Geometry.h"
#include "Launch/LaunchRecord.h"
#include "Memory/Layout.h"

#include <cstring>

namespace tornado {
namespace {

class BytecodeCompiler {
public:
  explicit BytecodeCompiler(const LaunchRecord &record)
      : record(record), loop(record.call.loop), memory(record.memory) {}

  Program run() && {
    program.loop = &loop;
    bringData();
    allocateScratch();
    shareForeign();
    if (loop.print || record.mayAbandon())
      takeSnapshots();

    for (const ScheduledKernel &kernel : record.kernels)
      launch(kernel);
    for (const abi::U32 buffer : writtenInPlace)
      program.append({Opcode::Publish, {buffer}});
    if (record.placement != Placement::Resident)
      program.append({Opcode::Barrier});

    if (partials != abi::none)
      program.append({Opcode::ReadResults, {partials, groups}});
    if (log != abi::none)
      program.append({Opcode::ReadLog, {log}});
    if (record.placement == Placement::Packed)
      downloadPacked();
    if (record.placement == Placement::Copied) {
      copies.note(memory);
      for (const auto *ranges : {&memory.modified, &memory.overwritten})
        for (const Range range : *ranges)
          record.backingStore.appendWriteBack(program, copies, extentOf(range));
    }

    for (abi::U32 buffer = program.resident.size();
         buffer < program.bufferCount; ++buffer)
      program.append({Opcode::Dealloc, {buffer}});
    program.append({Opcode::End});
    return std::move(program);
  }

private:
  abi::U32 allocate(std::uint64_t size) {
    program.append({Opcode::Alloc, {program.bufferCount, size}});
    return program.bufferCount++;
  }

  std::byte *stage(std::uint64_t size) {
    return program.staging.emplace_back(new std::byte[size]()).get();
  }

  void bringData() {
    switch (record.placement) {
    case Placement::InPlace:
      return share();
    case Placement::Resident:
      return useDeviceCopies();
    case Placement::Copied:
      layout = Layout::separate(memory.placed());
      for (const std::uint64_t size : layout.bufferSizes)
        allocate(size);
      return uploadCopies();
    case Placement::Packed:
      layout = Layout::packed(memory.placed(), 0);
      allocate(std::max(layout.bufferSizes[0], Layout::alignment));
      return uploadPacked();
    }
  }

  void useDeviceCopies() {
    for (DeviceCopy *deviceCopy : record.deviceCopies) {
      layout.segments.push_back({deviceCopy->span, program.bufferCount++,
                                 deviceCopy->offsetOf(deviceCopy->span.begin)});
      program.resident.push_back(deviceCopy->slot());
      for (const Range dirty : deviceCopy->dirty)
        program.changesOnlyCopy |= memory.writes(dirty);
    }
    if (record.log)
      fillDeviceCopies(*record.log);
  }

  void fillDeviceCopies(WriteLog &writes) {
    writes.expect(memory);
    for (std::size_t number = 0; number < record.deviceCopies.size(); ++number)
      record.deviceCopies[number]->appendUploads(program, number, writes,
                                                 memory.inputs);
    for (const Range range : writes.lackingBaselines(memory))
      for (const DeviceCopy *deviceCopy : record.deviceCopies)
        if (range.overlaps(deviceCopy->span))
          writes.appendBaseline(program,
                                extentOf(range.intersect(deviceCopy->span)));
  }

  void uploadCopies() {
    copies.expect(memory);
    for (const Range range : memory.inputs)
      record.backingStore.appendUpload(program, copies, extentOf(range));
  }

  /// One row's buffer tells the kernel where the host's memory lies.
  void share() {
    std::vector<Range> ranges = memory.roots;
    if (!memory.rows.empty())
      ranges.push_back(memory.rows[0].second);
    layout = Layout::separate(std::move(ranges));
    const bool writesRows =
        std::ranges::any_of(memory.rows, [&](const auto &row) {
          return memory.writes(row.second);
        });
    for (const Layout::Segment &segment : layout.segments) {
      const bool written =
          memory.writes(segment.host) ||
          (writesRows && segment.host.contains(memory.rows[0].second));
      program.append(
          {Opcode::AllocShared,
           {program.bufferCount++, segment.host.begin - segment.offset,
            layout.bufferSizes[segment.buffer], written}});
      if (written)
        writtenInPlace.push_back(segment.buffer);
    }
  }

  Extent extentOf(Range range) const {
    const Layout::Segment &segment = layout.find(range);
    return {segment.buffer, segment.offsetOf(range.begin), range};
  }

  std::uint64_t packedOffset(Range range) const {
    return layout.find(range).offsetOf(range.begin);
  }

  /// Rows are many and small, so they travel together in one image.
  void uploadPacked() {
    image = stage(layout.bufferSizes[0]);
    for (const Range range : memory.inputs)
      std::memcpy(image + packedOffset(range),
                  hostPointer(record.backingStore.addressOf(range)),
                  range.size());
    if (layout.bufferSizes[0])
      program.append({Opcode::TransferHostToDeviceAlways,
                      {0, 0, hostAddress(image), layout.bufferSizes[0]}});
  }

  /// The image that went up is the baseline.
  void downloadPacked() {
    const std::vector<Range> written = memory.written();
    if (written.empty())
      return;
    const std::uint64_t begin = packedOffset(written.front());
    const std::uint64_t end =
        packedOffset(written.back()) + written.back().size();
    const std::uint64_t results = hostAddress(
        program.staging.emplace_back(new std::byte[end - begin]).get());
    program.append({Opcode::TransferDeviceToHostAlways,
                    {0, begin, results, end - begin, true}});
    auto store = [&](Range range, const std::byte *baseline) {
      program.append({Opcode::StoreChanges,
                      {record.backingStore.addressOf(range),
                       results + (packedOffset(range) - begin), range.size(),
                       hostAddress(baseline)}});
    };
    for (const Range range : memory.modified)
      store(range, image + packedOffset(range));
    for (const Range range : memory.overwritten)
      store(range, nullptr);
  }

  void allocateScratch() {
    for (const ScheduledKernel &kernel : record.kernels) {
      if (kernel.launch->flags & abi::Contributes)
        groups = kernel.geometry.groupCount();
      if (rowTable == abi::none &&
          std::ranges::count(kernel.launch->arguments, abi::Parameter::RowTable,
                             &abi::Argument::kind))
        rowTable = uploadRowTable();
    }
    if (loop.resultSlots)
      partials = allocate((1 + groups) * loop.resultSlots * sizeof(abi::U64));
    for (const auto &[number, size] : record.temporaries)
      temporaries[number] = allocate(std::max(size, Layout::alignment));
    if (!loop.print && loop.traps.size == 0)
      return;
    const abi::LogHeader header{0, record.logWords, 0, 0};
    const std::uint64_t end =
                            sizeof header + record.logWords * sizeof(abi::U64),
                        strays = hasWindows(loop)
                                     ? loop.accesses.size * sizeof(abi::Stray)
                                     : 0;
    log = allocate(end + strays);
    if (strays)
      program.append({Opcode::TransferHostToDeviceAlways,
                      {log, end, hostAddress(stage(strays)), strays}});
    void *staged = std::memcpy(stage(sizeof header), &header, sizeof header);
    program.append({Opcode::TransferHostToDeviceAlways,
                    {log, 0, hostAddress(staged), sizeof header}});
  }

  void shareForeign() {
    for (const Range range : memory.foreign) {
      program.append({Opcode::AllocShared,
                      {program.bufferCount, range.begin, range.size(),
                       overlapsAny(memory.foreignWritten, range)}});
      foreign.segments.push_back({range, program.bufferCount++, 0});
    }
  }

  /// The loop may run again, on the device or on the host.
  void takeSnapshots() {
    if (record.placement == Placement::Resident)
      takeSnapshots(layout,
                    subtract(memory.written(),
                             subtract(memory.overwritten, memory.inputs)));
    takeSnapshots(foreign, memory.foreignWritten);
  }

  void takeSnapshots(const Layout &places, const std::vector<Range> &written) {
    for (const Layout::Segment &segment : places.segments) {
      const std::span<const Range> parts = overlapping(written, segment.host);
      if (parts.empty())
        continue;
      const Range range = parts.front().hull(parts.back());
      const std::uint64_t offset = segment.offsetOf(range.begin);
      const abi::U32 snapshot = allocate(range.size());
      program.append(
          {Opcode::Copy, {snapshot, 0, segment.buffer, range.size(), offset}});
      program.undo.push_back(
          {Opcode::Copy, {segment.buffer, offset, snapshot, range.size(), 0}});
    }
  }

  /// See abi::Parameter::RowTable. The resident buffers are all that the
  /// program has so far.
  abi::U32 uploadRowTable() {
    std::vector<abi::U64> table{0};
    for (const auto &[pointer, range] : memory.rows) {
      if (const std::uint64_t shift = layout.find(range).offsetOf(0);
          table.size() == 1 || table.back() != shift)
        table.insert(table.end(), {table.size() == 1 ? 0 : pointer, shift});
      if (record.placement == Placement::InPlace)
        break;
    }
    table[0] = table.size() / 2;
    table.resize(std::max<std::size_t>(table.size(), 1 + 2 * abi::nearRows),
                 UINT64_MAX);
    if (record.constants) {
      program.resident.push_back(record.constants->get(std::move(table)));
      return program.bufferCount++;
    }
    const std::uint64_t size = std::span(table).size_bytes();
    const abi::U32 buffer = allocate(size);
    program.append(
        {Opcode::TransferHostToDeviceAlways,
         {buffer, 0, hostAddress(std::memcpy(stage(size), table.data(), size)),
          size}});
    return buffer;
  }

  LaunchArgument rootArgument(abi::U32 root) const {
    if (memory.roots[root].empty())
      return {.isPointer = true};
    const Layout::Segment &segment =
        (overlapsAny(memory.foreign, memory.roots[root]) ? foreign : layout)
            .find(memory.roots[root]);
    return {true, segment.buffer,
            segment.offsetOf(record.call.rootAddress(root))};
  }

  LaunchArgument resolve(const abi::Argument &argument,
                         std::uint64_t formulaValue) const {
    switch (argument.kind) {
    case abi::Parameter::Root:
      return rootArgument(argument.index);
    case abi::Parameter::Scalar:
      return {.size = argument.size, .value = argument.index};
    case abi::Parameter::Formula:
      return {.bits = formulaValue, .size = argument.size};
    case abi::Parameter::Temporary:
      return {true, temporaries.at(argument.temporary)};
    case abi::Parameter::LocalMemory:
      return {.bits = std::max(formulaValue, Layout::alignment),
              .size = KernelArgument::localMemory};
    case abi::Parameter::Groups:
      return {.bits = groups, .size = argument.size};
    case abi::Parameter::Partials:
      return {true, partials};
    case abi::Parameter::Relayed:
      return {.isPointer = true, .value = loop.tokenValue};
    case abi::Parameter::Log:
      return {true, log};
    case abi::Parameter::Rows:
      return {true, memory.rows.empty()
                        ? abi::none
                        : layout.find(memory.rows[0].second).buffer};
    case abi::Parameter::RowTable:
      return {true, rowTable};
    case abi::Parameter::Survey:
    case abi::Parameter::Owners:
    case abi::Parameter::KnownRows:
    case abi::Parameter::MissedRows:
      break;
    }
    return {};
  }

  Size3 offsetOfBatch(const abi::Launch &launch) const {
    Size3 offset{};
    for (abi::U32 dimension = 0; dimension < loop.dimensions; ++dimension) {
      std::uint64_t &axis = offset[axisOf(launch, dimension)];
      axis = std::max<std::uint64_t>(axis, record.call.firsts[dimension]);
    }
    return offset;
  }

  void launch(const ScheduledKernel &scheduled) {
    const abi::Launch &described = *scheduled.launch;
    KernelLaunch launch{.kernel = scheduled.kernel,
                        .geometry = scheduled.geometry,
                        .onlyCombines = (described.flags & abi::Combines) != 0,
                        .onlyPrepares = !(described.flags & abi::Changes),
                        .schedule = scheduled.schedule};
    if (!launch.onlyCombines)
      launch.offset = offsetOfBatch(described);
    for (abi::U32 index = 0; index < described.arguments.size; ++index)
      launch.arguments.push_back(
          resolve(described.arguments[index], scheduled.formulaValues[index]));
    program.append({Opcode::Launch, {program.launches.size()}});
    program.launches.push_back(std::move(launch));
  }

  const LaunchRecord &record;
  const abi::Loop &loop;
  const MemoryUse &memory;
  Program program;
  /// The second is for the program's own memory on the device.
  Layout layout, foreign;
  /// For data that is on the device only during this launch.
  WriteLog copies;
  std::vector<abi::U32> writtenInPlace;
  std::byte *image = nullptr;
  /// The buffer of each, by its number.
  std::map<abi::U32, abi::U32> temporaries;
  /// How many work-groups store a record of partial results.
  std::uint64_t groups = 0;
  abi::U32 partials = abi::none;
  abi::U32 log = abi::none;
  abi::U32 rowTable = abi::none;
};

} // namespace

Program compileToBytecode(const LaunchRecord &record) {
  return BytecodeCompiler(record).run();
}

void bindCall(Program &program, const abi::U64 *values, abi::U64 *results) {
  program.results = results;
  for (KernelLaunch &launch : program.launches)
    for (LaunchArgument &argument : launch.arguments)
      if (argument.value != abi::none)
        argument.bits = values[argument.value];
}

} // namespace tornado
