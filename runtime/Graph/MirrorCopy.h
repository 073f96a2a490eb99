#ifndef TORNADO_RUNTIME_GRAPH_MIRRORCOPY_H
#define TORNADO_RUNTIME_GRAPH_MIRRORCOPY_H

#include "Bytecode/Dispatcher.h"
#include "Graph/LaunchRecord.h"

namespace tornado {

/// Submits a transfer of a range between its mirror and the host memory that
/// starts at `host`.
inline void submitCopy(Dispatcher &dispatcher, DeviceDriver &device,
                       Opcode opcode, Mirror &mirror, Range range,
                       std::uint64_t host, const Observer &observer) {
  const bool isUpload = opcode == Opcode::TransferHostToDeviceAlways ||
                        opcode == Opcode::TransferHostToDeviceOnce;
  Program program{.resident = {&mirror.buffer}};
  program.append(
      {opcode, {0, mirror.offsetOf(range.begin), host, range.size()}});
  program.seal();
  const Use uses[] = {{&mirror, allAddresses, isUpload},
                      {nullptr, {host, host + range.size()}, !isUpload}};
  dispatcher.submit(
      device, isUpload ? Dispatcher::Role::Upload : Dispatcher::Role::Download,
      program, uses, observer);
}

/// What the launch of a resident loop does to its mirrors.
inline std::vector<Use> usesOf(const LaunchRecord &record) {
  std::vector<Use> uses;
  uses.reserve(record.mirrors.size());
  for (const Mirror *mirror : record.mirrors)
    uses.push_back({mirror, allAddresses, record.memory.writes(mirror->span)});
  return uses;
}

} // namespace tornado

#endif // TORNADO_RUNTIME_GRAPH_MIRRORCOPY_H
