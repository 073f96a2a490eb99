#include "Bytecode/Interpreter.h"

#include "Bytecode/DeviceLog.h"
#include "Drivers/Host/Fallback.h"
#include "Support/Options.h"

#include <cstring>
#include <thread>
#include <utility>

namespace tornado {
namespace {

thread_local KernelTimer *activeTimer = nullptr;

/// Never stores a byte that already has its value: it may be read-only.
void storeChanges(std::byte *host, const std::byte *source, std::size_t size) {
  constexpr std::size_t block = 256;
  for (std::size_t start = 0; start < size; start += block) {
    const std::size_t end = std::min(start + block, size);
    if (std::memcmp(host + start, source + start, end - start) == 0)
      continue;
    for (std::size_t at = start; at < end; ++at)
      if (host[at] != source[at])
        static_cast<volatile std::byte *>(host)[at] = source[at];
  }
}

std::string describeSizes(const Size3 &size) {
  return concat("[", size[0], ", ", size[1], ", ", size[2], "]");
}

class Interpreter {
public:
  Interpreter(const Program &program, DeviceDriver &device)
      : program(program), device(device), slots(program.bufferCount) {}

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
      slots[operands[0]] = {device.pool.acquire(operands[1])};
      return;
    case Opcode::AllocShared:
      slots[operands[0]] = {
          device.share({operands[1], operands[1] + operands[2]}, operands[3]),
          true, operands[3] != 0};
      return;
    case Opcode::TransferHostToDeviceAlways:
      return device.upload(buffer(operands[0]), operands[1], host);
    case Opcode::Launch:
      return launch(program.launches[operands[0]]);
    case Opcode::Barrier:
      if (std::exchange(timing, false))
        activeTimer->elapsed += device.stopTimer();
      return device.wait();
    case Opcode::TransferDeviceToHostAlways:
      hostChanged |= !operands[4];
      return device.download(buffer(operands[0]), operands[1], host);
    case Opcode::TransferDeviceToHostChanges:
      return downloadChanges(buffer(operands[0]), operands[1], host);
    case Opcode::StoreChanges:
      hostChanged = true;
      return storeChanges(hostPointer(operands[0]), hostPointer(operands[1]),
                          operands[2]);
    case Opcode::Publish:
      return device.publish(buffer(operands[0]));
    case Opcode::ReadLog:
      hostChanged |= readLog(*program.loop, device, buffer(operands[0]));
      return;
    case Opcode::Dealloc:
      if (Slot slot = std::move(slots[operands[0]]); !slot.shared)
        device.pool.release(std::move(slot.buffer));
      return;
    case Opcode::End:
      return;
    }
  }

  const Buffer &buffer(std::uint64_t number) const {
    return *slots[number].buffer;
  }

  void launch(const KernelLaunch &launch) {
    std::vector<KernelArgument> arguments;
    arguments.reserve(launch.arguments.size());
    bool writesHost = false;
    for (const LaunchArgument &argument : launch.arguments) {
      const bool hasBuffer = argument.buffer != abi::none;
      writesHost |= hasBuffer && slots[argument.buffer].writesHost;
      arguments.push_back({argument.isPointer,
                           hasBuffer ? &buffer(argument.buffer) : nullptr,
                           argument.bits, argument.size});
    }
    if (Options::get().threadInfo)
      printThreadInfo(launch);
    if (activeTimer && !std::exchange(timing, true))
      device.startTimer();
    device.launch(*launch.kernel, launch.geometry, arguments);
    hostChanged |= writesHost;
  }

  void downloadChanges(const Buffer &from, std::uint64_t offset, Range host) {
    constexpr std::uint64_t maxPiece = std::uint64_t{8} << 20;
    std::vector<std::byte> staging(std::min(host.size(), maxPiece));
    const std::uint64_t address = hostAddress(staging.data());
    for (std::uint64_t done = 0; done < host.size(); done += maxPiece) {
      const std::uint64_t size = std::min(host.size() - done, maxPiece);
      device.download(from, offset + done, {address, address + size});
      hostChanged = true;
      storeChanges(hostPointer(host.begin + done), staging.data(), size);
    }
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
  bool hostChanged = false;
  bool timing = false;
};

} // namespace

void interpret(const Program &program, DeviceDriver &device) {
  Interpreter(program, device).run();
}

KernelTimer::KernelTimer() { activeTimer = this; }
KernelTimer::~KernelTimer() { activeTimer = nullptr; }

} // namespace tornado
