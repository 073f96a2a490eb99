// What a kernel reports through its log buffer: a trap, and calls of printf.

#ifndef TORNADO_RUNTIME_BYTECODE_DEVICELOG_H
#define TORNADO_RUNTIME_BYTECODE_DEVICELOG_H

#include "Abi/Abandoned.h"
#include "Drivers/DeviceDriver.h"
#include "Support/Failure.h"

#include <optional>

namespace tornado {

/// The kernel printed more than its log holds, and must run again.
class LogOverflow : public Failure {
public:
  LogOverflow() : Failure("the loop prints more than the device can hold") {}
};

/// Prints the records in the order of their iterations, up to the first trap,
/// which it notes. Returns whether it printed anything. Throws Abandoned, and
/// prints nothing, if the launch must be taken back.
bool readLog(const abi::Loop &loop, Queue &queue, const Buffer &log);

/// The parts of a trap's report.
struct Trap {
  Trap(const abi::Loop &loop, abi::U64 report);

  const char *message;
  abi::Ending ending;
  int status;
  abi::U64 iteration;
};

/// Keeps the report of a trap until it is taken. The first one counts.
void noteTrap(const abi::Loop &loop, abi::U64 report);
std::optional<abi::U64> takeTrap(const abi::Loop &loop);

} // namespace tornado

#endif // TORNADO_RUNTIME_BYTECODE_DEVICELOG_H
