#include "Bytecode/Interpreter.h"

#include "Bytecode/DeviceLog.h"
#include "Drivers/Host/Fallback.h"
#include "Memory/Transfer.h"
#include "Support/Failure.h"
#include "Support/Options.h"

#include <thread>
#include <utility>

namespace tornado {
namespace {

thread_local KernelTimer *activeTimer = nullptr;

std::string describeSizes(const Size3 &size) {
  return concat("[", size[0], ", ", size[1], ", ", size[2], "]");
}

class Interpreter {
public:
  Interpreter(const Program &program, DeviceDriver &device)
      : program(program), device(device),
        slots(program.bufferCount - program.resident.size()) {}

  void run() {
    const bool print = Options::get().printBytecodes;
    if (print)
      printDiagnostic(concat("Interpreter for device ", device.info.id(), " (",
                             device.info.name, ") on thread ",
                             std::this_thread::get_id(), "\n"));
    try {
      for (std::span<const std::uint8_t> code = program.code; !code.empty();) {
        const Instruction instruction = decode(code);
        if (print)
          printDiagnostic("bc: " + disassemble(instruction, program) + "\n");
        execute(instruction);
      }
    } catch (const std::exception &failure) {
      if (hostChanged && !program.loop)
        stopProgram(
            concat("the device lost the only current copy of some data: ",
                   failure.what()));
      if (hostChanged)
        stopProgram(concat(describeLoop(*program.loop),
                           " had changed some of its data when ",
                           failure.what()));
      throw;
    }
  }

private:
  struct Slot {
    std::unique_ptr<Buffer> buffer;
    bool shared = false;
    bool writesHost = false;
  };

  void execute(const Instruction &instruction) {
    const auto &operands = instruction.operands;
    const Range host{operands[2], operands[2] + operands[3]};
    switch (instruction.opcode) {
    case Opcode::Alloc:
      owner(operands[0]) = device.pool.acquire(operands[1]);
      return;
    case Opcode::AllocShared:
      slots[operands[0] - program.resident.size()] = {
          device.share({operands[1], operands[1] + operands[2]}, operands[3]),
          true, operands[3] != 0};
      return;
    case Opcode::TransferHostToDeviceAlways:
    case Opcode::TransferHostToDeviceOnce:
      return upload(device, buffer(operands[0]), operands[1], host);
    case Opcode::Copy:
      return device.copy(buffer(operands[0]), operands[1], buffer(operands[2]),
                         operands[4], operands[3]);
    case Opcode::ReadResults:
      stopTimer();
      return readResults(buffer(operands[0]), operands[1]);
    case Opcode::Launch:
      return launch(program.launches[operands[0]]);
    case Opcode::Barrier:
      stopTimer();
      return device.wait();
    case Opcode::TransferDeviceToHostAlways:
      if (!operands[4])
        hostChanged = true;
      return download(device, buffer(operands[0]), operands[1], host);
    case Opcode::TransferDeviceToHostChanges:
      return downloadChanges(device, buffer(operands[0]), operands[1], host,
                             hostChanged);
    case Opcode::StoreChanges:
      hostChanged = true;
      return storeChanges({operands[0], operands[0] + operands[2]},
                          hostPointer(operands[1]));
    case Opcode::Publish:
      return device.publish(buffer(operands[0]));
    case Opcode::ReadLog:
      if (readLog(*program.loop, device, buffer(operands[0])))
        hostChanged = true;
      return;
    case Opcode::Dealloc:
      if (const Slot *slot = slotOf(operands[0]); slot && slot->shared)
        slots[operands[0] - program.resident.size()] = {};
      else
        device.pool.release(std::move(owner(operands[0])));
      return;
    case Opcode::End:
      return stopTimer();
    }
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
    std::vector<KernelArgument> &arguments = device.arguments;
    arguments.clear();
    bool writesHost = program.changesOnlyCopy;
    for (const LaunchArgument &argument : launch.arguments) {
      const bool hasBuffer = argument.buffer != abi::none;
      const Slot *slot = hasBuffer ? slotOf(argument.buffer) : nullptr;
      writesHost |= slot && slot->writesHost;
      arguments.push_back({argument.isPointer,
                           hasBuffer ? &buffer(argument.buffer) : nullptr,
                           argument.bits, argument.size});
    }
    if (Options::get().threadInfo)
      printThreadInfo(launch);
    if (activeTimer && !std::exchange(timing, true))
      device.startTimer();
    try {
      device.launch(*launch.kernel, launch.geometry, arguments);
    } catch (const Failure &) {
      // The loop has had its effects, so it cannot simply be run again.
      if (!launch.onlyCombines || !hostChanged)
        throw;
      mustCombine = true;
    }
    if (writesHost)
      hostChanged.store(true, std::memory_order_relaxed);
  }

  void readResults(const Buffer &partials, std::uint64_t groups) {
    const abi::Loop &loop = *program.loop;
    if (!mustCombine)
      return device.download(partials, 0,
                             {hostAddress(program.results),
                              hostAddress(program.results + loop.resultSlots)});
    std::vector<abi::U64> records(groups * loop.resultSlots);
    device.download(partials, loop.resultSlots * sizeof(abi::U64),
                    {hostAddress(records.data()),
                     hostAddress(records.data() + records.size())});
    std::copy_n(records.data(), loop.resultSlots, program.results);
    for (std::uint64_t group = 1; group < groups; ++group)
      loop.combine(program.results, &records[group * loop.resultSlots]);
  }

  void stopTimer() {
    if (std::exchange(timing, false))
      activeTimer->elapsed += device.stopTimer();
  }

  void printThreadInfo(const KernelLaunch &launch) const {
    const auto &[groups, local] = launch.geometry;
    const Size3 global{groups[0] * local[0], groups[1] * local[1],
                       groups[2] * local[2]};
    const int dimensions = global[2] > 1 ? 3 : 1 + (global[1] > 1);
    printDiagnostic(
        concat("Task info: ", launch.kernel->name, " (", program.loop->location,
               ")\n  Backend           : ", backendName(device.info.backend),
               "\n  Device            : ", device.info.id(), " ",
               device.info.name, "\n  Dims              : ", dimensions,
               "\n  Global work offset: [0, 0, 0]",
               "\n  Global work size  : ", describeSizes(global),
               "\n  Local work size   : ", describeSizes(local),
               "\n  Work-groups       : ", describeSizes(groups), "\n"));
  }

  const Program &program;
  DeviceDriver &device;
  std::vector<Slot> slots;
  /// Once set, running the loop on the host would repeat some of its effects.
  std::atomic<bool> hostChanged = false;
  bool mustCombine = false;
  bool timing = false;
};

} // namespace

void interpret(const Program &program, DeviceDriver &device) {
  Interpreter(program, device).run();
}

KernelTimer::KernelTimer() { activeTimer = this; }
KernelTimer::~KernelTimer() { activeTimer = nullptr; }

} // namespace tornado
