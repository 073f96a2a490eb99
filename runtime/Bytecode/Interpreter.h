#ifndef TORNADO_RUNTIME_BYTECODE_INTERPRETER_H
#define TORNADO_RUNTIME_BYTECODE_INTERPRETER_H

#include "Bytecode/Bytecode.h"
#include "Memory/BufferPool.h"
#include "Memory/Transfer.h"
#include "Support/Observer.h"
#include "tornado/Profiler.h"

namespace tornado {

/// Executes programs on one queue of a device. One thread at a time uses it, in
/// a DeviceScope.
class Interpreter {
public:
  Interpreter(DeviceDriver &device, BufferPool &pool)
      : device(device), pool(pool), queue(device.borrowQueue()),
        copier(device, *queue) {}

  /// The one for loops outside plans. The device is locked.
  static Interpreter &of(DeviceDriver &device);

  /// The program must be verified. Throws Failure only while the program's own
  /// memory is unchanged, so that the host can run the loop instead, and
  /// DataLost after that.
  void run(const Program &program,
           const Observer &observer = Observer::ofProcess());

  DeviceDriver &device;
  BufferPool &pool;
  const Pool<Queue>::Loan queue;
  Copier copier;
  /// Other queues take from the pool, so a buffer goes back only once the
  /// kernels that use it are done.
  bool sharesPool = false;

private:
  class Run;

  /// Reused, so that a launch allocates nothing.
  std::vector<KernelArgument> arguments;
};

} // namespace tornado

#endif // TORNADO_RUNTIME_BYTECODE_INTERPRETER_H
