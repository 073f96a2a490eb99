#ifndef TORNADO_RUNTIME_BYTECODE_INTERPRETER_H
#define TORNADO_RUNTIME_BYTECODE_INTERPRETER_H

#include "Bytecode/Bytecode.h"

namespace tornado {

/// Executes a verified program on a device that the caller has locked.
///
/// Throws Failure only while the program's own memory is unchanged, so that the
/// host can run the loop instead. A later failure stops the program.
void interpret(const Program &program, DeviceDriver &device);

/// While one exists, it sums the device time of the launches that its thread
/// makes, from each loop's first kernel to its last. Benchmarks use it.
class [[gnu::visibility("default")]] KernelTimer {
public:
  KernelTimer();
  ~KernelTimer();
  KernelTimer(const KernelTimer &) = delete;
  KernelTimer &operator=(const KernelTimer &) = delete;

  std::chrono::nanoseconds elapsed{};
};

} // namespace tornado

#endif // TORNADO_RUNTIME_BYTECODE_INTERPRETER_H
