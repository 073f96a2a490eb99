// What --printBytecodes and --threadInfo print.

#ifndef TORNADO_RUNTIME_BYTECODE_COMMENTARY_H
#define TORNADO_RUNTIME_BYTECODE_COMMENTARY_H

#include "Bytecode/Bytecode.h"
#include "Support/Observer.h"

namespace tornado {

/// Names the device and the thread before a program's first line, and again
/// whenever another thread has printed in between.
void printBytecode(const Instruction &instruction, const Program &program,
                   const DeviceInfo &device, bool isFirst);

void printThreadInfo(const KernelLaunch &launch, const abi::Loop *loop,
                     const DeviceInfo &device, const Observer &observer);

} // namespace tornado

#endif // TORNADO_RUNTIME_BYTECODE_COMMENTARY_H
