#include "Bytecode/Interpreter.h"

#include "Abi/Fallback.h"
#include "Bytecode/Commentary.h"
#include "Bytecode/DeviceLog.h"
#include "Bytecode/RelayedResults.h"
#include "Bytecode/Signal.h"
#include "Drivers/Sample.h"
#include "Summary/Summary.h"
#include "Support/KernelTimers.h"
#include "Support/Nvtx.h"
#include "Support/Options.h"

#include <cstring>
#include <utility>

namespace tornado {

class Interpreter::Run {
public:
  Run(Interpreter &interpreter, const Program &program,
      const Observer &observer)
      : interpreter(interpreter), device(interpreter.device),
        queue(*interpreter.queue), program(program), observer(observer),
        slots(program.bufferCount - program.resident.size()) {}

  ~Run() {
    if (program.hasStored && hostChanged)
      *program.hasStored = true;
  }

  void toEnd() try {
    const bool print = Options::get().printBytecodes,
               summarizes = summary::isWanted(), marks = nvtx::isWanted();
    for (std::span<const std::uint8_t> code = program.code; !code.empty();) {
      const bool isFirst = code.size() == program.code.size();
      const Instruction instruction = decode(code);
      if (print)
        printBytecode(instruction, program, device.info, isFirst);
      std::optional<nvtx::Range> range;
      if (const auto kind = marks ? kindOf(instruction.opcode) : std::nullopt)
        range.emplace(nameOf(*kind));
      if (summarizes)
        charge(instruction);
      else
        perform(instruction);
    }
  } catch (const std::exception &failure) {
    if (hostChanged && !program.loop)
      throw lostData(failure);
    if (hostChanged)
      throw DataLost(concat(describeLoop(*program.loop),
                            " had changed some of its data when ",
                            failure.what()));
    throw;
  }

private:
  struct Slot {
    std::unique_ptr<Buffer> buffer;
    bool shared = false;
    bool writesHost = false;
  };

  static std::optional<Sample::Kind> kindOf(Opcode opcode) {
    switch (opcode) {
    case Opcode::TransferHostToDeviceAlways:
    case Opcode::TransferHostToDeviceOnce:
    case Opcode::TransferHostToDevicePieces:
    case Opcode::TransferHostToDeviceColumn:
      return Sample::Kind::Upload;
    case Opcode::TransferDeviceToHostAlways:
    case Opcode::TransferDeviceToHostChanges:
    case Opcode::TransferDeviceToHostColumn:
      return Sample::Kind::Download;
    case Opcode::Copy:
    case Opcode::Fill:
      return Sample::Kind::Copy;
    case Opcode::Launch:
      return Sample::Kind::Kernel;
    default:
      return std::nullopt;
    }
  }

  std::string nameOf(Sample::Kind kind) const {
    const char *what = kind == Sample::Kind::Kernel     ? "launch"
                       : kind == Sample::Kind::Upload   ? "copy to device"
                       : kind == Sample::Kind::Download ? "copy to host"
                                                        : "copy on device";
    const char *place = program.loop ? program.loop->location : nvtx::site;
    if (program.loop && program.loop->bodyLocation)
      place = program.loop->bodyLocation;
    return concat(what, place ? " " : "", place ? place : "",
                  observer.task ? " (" + *observer.task + ")" : "");
  }

  /// It waits, so that no work is charged to whatever comes next.
  void charge(const Instruction &instruction) {
    using summary::Column;
    const std::optional<Sample::Kind> kind = kindOf(instruction.opcode);
    const summary::Charge charge(kind == Sample::Kind::Kernel ? Column::Kernel
                                                              : Column::Copy,
                                 program.loop);
    perform(instruction);
    if (kind)
      queue.wait();
    if (kind == Sample::Kind::Upload)
      summary::count(summary::Count::BytesIn, instruction.operands[3]);
    if (kind == Sample::Kind::Download)
      summary::count(summary::Count::BytesOut, instruction.operands[3]);
  }

  void perform(const Instruction &instruction) {
    const std::optional<Sample::Kind> kind =
        observer.profile ? kindOf(instruction.opcode) : std::nullopt;
    if (!kind)
      return execute(instruction);
    Sample sample{
        .kind = *kind, .queue = &queue, .bytes = instruction.operands[3]};
    if (kind == Sample::Kind::Kernel)
      sample.name = program.launches[instruction.operands[0]].kernel->name;
    sample.task = ownerOf(observer, program.loop);
    sample.device = &device.info;
    sample.timing = queue.startTiming();
    sample.onHost.start = Clock::now();
    execute(instruction);
    sample.onHost.length = Clock::now() - sample.onHost.start;
    sample.timing->stop();
    observer.profile->add(std::move(sample));
  }

  void execute(const Instruction &instruction) {
    const auto &operands = instruction.operands;
    const Range host{operands[2], operands[2] + operands[3]};
    switch (instruction.opcode) {
    case Opcode::Alloc:
      owner(operands[0]) = interpreter.pool.acquire(operands[1]);
      return;
    case Opcode::AllocShared:
      slots[operands[0] - program.resident.size()] = {
          device.share({operands[1], operands[1] + operands[2]}, operands[3]),
          true, operands[3] != 0};
      return;
    case Opcode::TransferHostToDeviceAlways:
    case Opcode::TransferHostToDeviceOnce:
      return interpreter.copier.upload(buffer(operands[0]), operands[1], host,
                                       hostPointer(operands[4]));
    case Opcode::Copy:
      return queue.copy(buffer(operands[0]), operands[1], buffer(operands[2]),
                        operands[4], operands[3]);
    case Opcode::Fill:
      return queue.fill(buffer(operands[0]), operands[1], operands[3],
                        operands[2], static_cast<unsigned>(operands[4]));
    case Opcode::TransferHostToDevicePieces:
      return uploadPieces(buffer(operands[0]), operands[1], host,
                          program.pieces[operands[4]]);
    case Opcode::TransferHostToDeviceColumn:
      return uploadColumn(buffer(operands[0]), operands[1],
                          program.columns[operands[4]]);
    case Opcode::TransferDeviceToHostColumn:
      return downloadColumn(buffer(operands[0]), operands[1],
                            program.columns[operands[4]]);
    case Opcode::ReadResults:
      stopTimer();
      if (program.mayRelay && hasCombined)
        return relay(owner(operands[0]));
      isBusy = false;
      return readResults(buffer(operands[0]), operands[1]);
    case Opcode::Launch:
      return launch(program.launches[operands[0]]);
    case Opcode::Barrier:
      stopTimer();
      isBusy = false;
      return queue.wait();
    case Opcode::TransferDeviceToHostAlways:
      if (!operands[4])
        hostChanged = true;
      return interpreter.copier.download(buffer(operands[0]), operands[1],
                                         host);
    case Opcode::TransferDeviceToHostChanges:
      return interpreter.copier.downloadChanges(
          buffer(operands[0]), operands[1], host, hostChanged,
          operands[4] ? &program.selections[operands[4] - 1] : nullptr);
    case Opcode::StoreChanges:
      hostChanged = true;
      if (operands[3])
        return storeDifferences({operands[0], operands[0] + operands[2]},
                                hostPointer(operands[1]),
                                hostPointer(operands[3]));
      return storeChanges({operands[0], operands[0] + operands[2]},
                          hostPointer(operands[1]));
    case Opcode::Publish:
      return queue.publish(buffer(operands[0]));
    case Opcode::ReadLog:
      isBusy = false;
      return actOnLog(buffer(operands[0]));
    case Opcode::Dealloc:
      if (const Slot *slot = slotOf(operands[0]); slot && slot->shared)
        slots[operands[0] - program.resident.size()] = {};
      else if (owner(operands[0]))
        release(std::move(owner(operands[0])));
      return;
    case Opcode::AddDependency:
      return program.events[operands[0]]->precede(queue, device);
    case Opcode::RecordEvent:
      return program.events[operands[0]]->raise(queue.record(), device);
    case Opcode::End:
      return stopTimer();
    }
  }

  /// `offsetOf` gives an address's place in the image.
  static std::vector<std::byte> gather(const std::vector<Piece> &pieces,
                                       std::uint64_t size, auto offsetOf) {
    std::vector<std::byte> image(size);
    for (const auto &[range, copy] : pieces) {
      std::byte *place = &image[offsetOf(range.begin)];
      std::memcpy(place, hostPointer(range.begin), range.size());
      if (copy)
        std::memcpy(copy, place, range.size());
    }
    return image;
  }

  void uploadPieces(const Buffer &to, std::uint64_t offset, Range hull,
                    const std::vector<Piece> &pieces) {
    const std::vector<std::byte> image =
        gather(pieces, hull.size(),
               [&](std::uint64_t address) { return address - hull.begin; });
    const std::uint64_t begin = hostAddress(image.data());
    interpreter.copier.upload(to, offset, {begin, begin + image.size()});
  }

  void uploadColumn(const Buffer &to, std::uint64_t offset,
                    const ColumnCopy &copy) {
    const Column &column = copy.column;
    const std::vector<std::byte> image = gather(
        copy.pieces, column.width * column.count,
        [&](std::uint64_t address) { return column.packedOffset(address); });
    queue.uploadRuns(to, {offset, column.width, column.stride, column.count},
                     image.data());
  }

  void downloadColumn(const Buffer &from, std::uint64_t offset,
                      const ColumnCopy &copy) {
    const Column &column = copy.column;
    std::vector<std::byte> image(column.width * column.count);
    queue.downloadRuns(from,
                       {offset, column.width, column.stride, column.count},
                       image.data());
    hostChanged = true;
    for (const Selection &selection : copy.selections) {
      const std::byte *source =
          &image[column.packedOffset(selection.range.begin)];
      selection.store(0, selection.range, source);
      selection.rebase(0, {source, selection.range.size()});
    }
  }

  void actOnLog(const Buffer &log) try {
    if (readLog(*program.loop, queue, log))
      hostChanged = true;
  } catch (const LogOverflow &) {
    undo();
    throw;
  } catch (const Abandoned &) {
    undo();
    throw;
  }

  /// What has no snapshot will be overwritten.
  void undo() {
    for (const Instruction &instruction : program.undo)
      execute(instruction);
    // The snapshots are about to be freed.
    queue.wait();
    hostChanged = false;
  }

  /// Null for a resident buffer.
  Slot *slotOf(std::uint64_t number) {
    return number < program.resident.size()
               ? nullptr
               : &slots[number - program.resident.size()];
  }

  std::unique_ptr<Buffer> &owner(std::uint64_t number) {
    Slot *slot = slotOf(number);
    return slot ? slot->buffer : *program.resident[number];
  }

  const Buffer &buffer(std::uint64_t number) { return *owner(number); }

  void launch(const KernelLaunch &launch) {
    std::vector<KernelArgument> &arguments = interpreter.arguments;
    arguments.clear();
    bool writesHost = program.changesOnlyCopy;
    for (const LaunchArgument &argument : launch.arguments) {
      if (argument.isPointer && argument.value != abi::none) {
        arguments.push_back({true, findRelayed(argument.bits, device)});
        continue;
      }
      const bool hasBuffer = argument.buffer != abi::none;
      const Slot *slot = hasBuffer ? slotOf(argument.buffer) : nullptr;
      writesHost |= slot && slot->writesHost;
      arguments.push_back({argument.isPointer,
                           hasBuffer ? &buffer(argument.buffer) : nullptr,
                           argument.bits, argument.size});
    }
    if (observer.threadInfo)
      printThreadInfo(launch, program.loop, device.info, observer);
    if (!timing && !observer.task && hasKernelTimer())
      timing = queue.startTiming();
    try {
      enqueue(launch);
      hasCombined |= launch.onlyCombines;
    } catch (const Failure &) {
      // The loop has had its effects, so it cannot simply be run again.
      if (!launch.onlyCombines || !hostChanged)
        throw;
    }
    if (writesHost && !launch.onlyPrepares)
      hostChanged.store(true, std::memory_order_relaxed);
  }

  /// A kernel that was refused has not run. A later one is worth a second try,
  /// since giving up loses the work of those before it.
  void enqueue(const KernelLaunch &launch) {
    try {
      queue.launch(*launch.kernel, launch.geometry, interpreter.arguments);
    } catch (const Failure &) {
      if (!hasLaunched)
        throw;
      queue.launch(*launch.kernel, launch.geometry, interpreter.arguments);
    }
    hasLaunched = isBusy = true;
  }

  void release(std::unique_ptr<Buffer> buffer) {
    if (interpreter.sharesPool && std::exchange(isBusy, false))
      queue.wait();
    queue.sendRepeats();
    interpreter.pool.release(std::move(buffer));
  }

  void relay(std::unique_ptr<Buffer> &partials) {
    const abi::Loop &loop = *program.loop;
    std::ranges::copy(loop.identity, program.results);
    program.results[loop.resultSlots] =
        keepRelayed(device, std::move(partials), loop.resultSlots);
  }

  void readResults(const Buffer &partials, std::uint64_t groups) {
    const abi::Loop &loop = *program.loop;
    if (hasCombined || groups == 0)
      return queue.download(partials, 0,
                            {hostAddress(program.results),
                             hostAddress(program.results + loop.resultSlots)});
    std::vector<abi::U64> records(groups * loop.resultSlots);
    queue.download(partials, loop.resultSlots * sizeof(abi::U64),
                   {hostAddress(records.data()),
                    hostAddress(records.data() + records.size())});
    std::copy_n(records.data(), loop.resultSlots, program.results);
    for (std::uint64_t group = 1; group < groups; ++group)
      loop.combine(program.results, &records[group * loop.resultSlots]);
  }

  void stopTimer() {
    if (!timing)
      return;
    timing->stop();
    addKernelTime(std::exchange(timing, nullptr)->read().length);
  }

  Interpreter &interpreter;
  DeviceDriver &device;
  Queue &queue;
  const Program &program;
  const Observer &observer;
  std::vector<Slot> slots;
  /// Once set, running the loop on the host would repeat some of its effects.
  std::atomic<bool> hostChanged = false;
  bool hasLaunched = false, hasCombined = false;
  /// A kernel of the program may still be running.
  bool isBusy = false;
  std::unique_ptr<Timing> timing;
};

Interpreter &Interpreter::of(DeviceDriver &device) {
  return device.interpreter.get<Interpreter>([&] {
    auto made = std::make_shared<Interpreter>(device, BufferPool::of(device));
    made->queue->isAlone = true;
    return made;
  });
}

void Interpreter::run(const Program &program, const Observer &observer) {
  Run(*this, program, observer).toEnd();
}

} // namespace tornado
