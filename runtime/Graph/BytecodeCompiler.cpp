// Everything that can fail without harm comes first in a program: allocations,
// uploads, launches, and the reading of results. Only then is host data stored.

#include "Graph/Variants.h"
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

    if (record.firstKernel)
      launch(*record.firstKernel, record.geometry, /*withData=*/true);
    launch(*record.kernel, record.geometry, /*withData=*/true);
    if (record.finishKernel)
      launch(*record.finishKernel, record.finishGeometry, /*withData=*/false);
    for (const abi::U32 buffer : writtenInPlace)
      program.append({Opcode::Publish, {buffer}});
    if (record.placement != Placement::Resident)
      program.append({Opcode::Barrier});

    if (partials != abi::none)
      program.append(
          {Opcode::ReadResults, {partials, record.geometry.groupCount()}});
    if (log != abi::none)
      program.append({Opcode::ReadLog, {log}});
    if (record.placement == Placement::Packed)
      downloadPacked();
    if (record.placement == Placement::Copied) {
      copies.note(memory);
      for (const auto *ranges : {&memory.modified, &memory.overwritten})
        for (const Range range : *ranges)
          record.homes.appendWriteBack(program, copies, extentOf(range));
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
      return useMirrors();
    case Placement::Copied:
      layout = Layout::separate(memory.placed());
      for (const std::uint64_t size : layout.bufferSizes)
        allocate(size);
      return uploadCopies();
    case Placement::Packed:
      // A search reads the first pair even if there is none.
      layout = Layout::packed(memory.placed(),
                              (3 + 2 * memory.rows.size()) * sizeof(abi::U64));
      allocate(layout.bufferSizes[0]);
      return uploadPacked();
    }
  }

  void useMirrors() {
    for (Mirror *mirror : record.mirrors) {
      layout.segments.push_back({mirror->span, program.bufferCount++,
                                 mirror->offsetOf(mirror->span.begin)});
      program.resident.push_back(&mirror->buffer);
      for (const Range dirty : mirror->dirty)
        program.changesOnlyCopy |= memory.writes(dirty);
    }
    if (record.log)
      fillMirrors(*record.log);
  }

  void fillMirrors(WriteLog &writes) {
    writes.expect(memory);
    for (const Mirror *mirror : record.mirrors)
      for (const Range input : memory.inputs)
        if (input.overlaps(mirror->span))
          for (const Range part :
               mirror->valid.missing(input.intersect(mirror->span)))
            writes.appendUpload(program, Opcode::TransferHostToDeviceOnce,
                                extentOf(part));
    for (const Range range : writes.lackingBaselines(memory))
      for (const Mirror *mirror : record.mirrors)
        if (range.overlaps(mirror->span))
          writes.appendBaseline(program,
                                extentOf(range.intersect(mirror->span)));
  }

  void uploadCopies() {
    copies.expect(memory);
    for (const Range range : memory.inputs)
      record.homes.appendUpload(program, copies, extentOf(range));
  }

  void share() {
    layout = Layout::separate(memory.placed());
    for (const Layout::Segment &segment : layout.segments) {
      const bool written = memory.writes(segment.host);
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
    std::vector<abi::U64> table{memory.rows.size()};
    for (const auto &[pointer, range] : memory.rows)
      table.insert(table.end(),
                   {pointer, layout.find(range).offsetOf(pointer)});
    std::memcpy(image, table.data(), table.size() * sizeof(abi::U64));
    for (const Range range : memory.inputs)
      std::memcpy(image + packedOffset(range),
                  hostPointer(record.homes.addressOf(range)), range.size());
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
                      {record.homes.addressOf(range),
                       results + (packedOffset(range) - begin), range.size(),
                       hostAddress(baseline)}});
    };
    for (const Range range : memory.modified)
      store(range, image + packedOffset(range));
    for (const Range range : memory.overwritten)
      store(range, nullptr);
  }

  void allocateScratch() {
    if (loop.resultSlots)
      partials = allocate(
          (1 + (record.firstKernel ? 2 : 1) * record.geometry.groupCount()) *
          loop.resultSlots * sizeof(abi::U64));
    if (!loop.print && loop.traps.size == 0)
      return;
    const abi::LogHeader header{0, record.logWords, 0, 0};
    log = allocate(sizeof header + record.logWords * sizeof(abi::U64));
    void *staged = std::memcpy(stage(sizeof header), &header, sizeof header);
    program.append({Opcode::TransferHostToDeviceAlways,
                    {log, 0, hostAddress(staged), sizeof header}});
  }

  LaunchArgument rootArgument(abi::U32 root) const {
    if (memory.roots[root].empty())
      return {.isPointer = true};
    const Layout::Segment &segment = layout.find(memory.roots[root]);
    return {true, segment.buffer,
            segment.offsetOf(record.call.rootAddress(root))};
  }

  LaunchArgument resolve(const abi::Argument &argument, bool withData) const {
    auto scalar = [&](std::uint64_t bits) {
      return LaunchArgument{.bits = bits, .size = argument.size};
    };
    switch (argument.kind) {
    case abi::Parameter::Root:
      return withData ? rootArgument(argument.index) : LaunchArgument{true};
    case abi::Parameter::Scalar:
      return scalar(0);
    case abi::Parameter::Chunk:
      return scalar(record.chunk);
    case abi::Parameter::Groups:
      return scalar(record.geometry.groupCount());
    case abi::Parameter::Partials:
      return {true, partials};
    case abi::Parameter::Log:
      return {true, log};
    case abi::Parameter::Rows:
      return {true, withData ? 0 : abi::none};
    case abi::Parameter::TableStart:
      return scalar(memory.roots[argument.index].begin -
                    record.call.rootAddress(argument.index));
    case abi::Parameter::TableBytes:
      return scalar(memory.roots[argument.index].size());
    case abi::Parameter::First:
      return scalar(record.call.firsts[argument.index]);
    case abi::Parameter::Count:
      return scalar(record.call.counts[argument.index]);
    }
    return {};
  }

  Size3 offsetOfBatch() const {
    Size3 offset{};
    const auto &[x, y] = std::pair(record.variant->x, record.variant->y);
    for (abi::U32 dimension = 0; dimension < loop.dimensions; ++dimension) {
      std::uint64_t &axis = offset[dimension == x ? 0 : 2 - (dimension == y)];
      axis = std::max<std::uint64_t>(axis, record.call.firsts[dimension]);
    }
    return offset;
  }

  void launch(const Kernel &kernel, const Geometry &geometry, bool withData) {
    KernelLaunch launch{&kernel, geometry, {}, /*onlyCombines=*/!withData};
    if (withData)
      launch.offset = offsetOfBatch();
    if (&kernel == record.kernel)
      launch.description = record.variant->description;
    launch.onlyPrepares = &kernel == record.firstKernel;
    for (const abi::Argument &argument : loop.arguments)
      launch.arguments.push_back(resolve(argument, withData));
    program.append({Opcode::Launch, {program.launches.size()}});
    program.launches.push_back(std::move(launch));
  }

  const LaunchRecord &record;
  const abi::Loop &loop;
  const MemoryUse &memory;
  Program program;
  Layout layout;
  /// For data that is on the device only during this launch.
  WriteLog copies;
  std::vector<abi::U32> writtenInPlace;
  std::byte *image = nullptr;
  abi::U32 partials = abi::none;
  abi::U32 log = abi::none;
};

} // namespace

Program compileToBytecode(const LaunchRecord &record) {
  return BytecodeCompiler(record).run();
}

void bindCall(Program &program, const abi::U64 *values, abi::U64 *results) {
  program.results = results;
  for (KernelLaunch &launch : program.launches)
    for (abi::U32 index = 0; index < launch.arguments.size(); ++index)
      if (const abi::Argument &argument = program.loop->arguments[index];
          argument.kind == abi::Parameter::Scalar)
        launch.arguments[index].bits = values[argument.index];
}

} // namespace tornado
