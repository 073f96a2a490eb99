#include "Bytecode/Commentary.h"

#include "Support/Failure.h"
#include "Support/Options.h"

#include <thread>

namespace tornado {

void printBytecode(const Instruction &instruction, const Program &program,
                   const DeviceInfo &device, bool isFirst) {
  static std::mutex mutex;
  static std::thread::id lastSpeaker;
  const std::thread::id thread = std::this_thread::get_id();
  const std::scoped_lock lock(mutex);
  std::string text;
  if (std::exchange(lastSpeaker, thread) != thread || isFirst)
    text = concat("Interpreter for device ", device.id(), " (", device.name,
                  ") on thread ", thread, "\n");
  printDiagnostic(text + "bc: " + disassemble(instruction, program) + "\n");
}

static std::string describe(const Size3 &size) {
  return concat("[", size[0], ", ", size[1], ", ", size[2], "]");
}

void printThreadInfo(const KernelLaunch &launch, const abi::Loop *loop,
                     const DeviceInfo &device, const Observer &observer) {
  const auto &[groups, local] = launch.geometry;
  const Size3 global{groups[0] * local[0], groups[1] * local[1],
                     groups[2] * local[2]};
  const int dimensions = global[2] > 1 ? 3 : 1 + (global[1] > 1);
  printDiagnostic(concat(
      "Task info: ", observer.task ? *observer.task + ", " : "",
      launch.kernel->name, " (", loop ? loop->location : "prebuilt",
      ")\n  Backend           : ", backendName(device.backend),
      "\n  Device            : ", device.id(), " ", device.name,
      "\n  Dims              : ", dimensions, "\n  Global work offset: ",
      describe(launch.offset), "\n  Global work size  : ", describe(global),
      "\n  Local work size   : ", describe(local),
      "\n  Work-groups       : ", describe(groups),
      launch.schedule
          ? concat("\n  Schedule name     : ", launch.schedule->name,
                   "\n  Schedule          : ", launch.schedule->description)
          : "",
      "\n"));
}

} // namespace tornado
