#ifndef TORNADO_RUNTIME_LAUNCH_TRANSFERS_H
#define TORNADO_RUNTIME_LAUNCH_TRANSFERS_H

#include "Bytecode/Dispatcher.h"
#include "Launch/LaunchRecord.h"

namespace tornado {

/// Submits the copies that `append` adds to a program, between a device copy
/// and some host memory. Those that write a baseline count as writing its
/// range.
template <typename Append>
void submitCopies(Dispatcher &dispatcher, DeviceDriver &device,
                  Dispatcher::Role role, DeviceCopy &deviceCopy, Range host,
                  const Observer &observer, Append append) {
  const bool isUpload = role == Dispatcher::Role::Upload;
  Program program{.resident = {&deviceCopy.buffer}};
  append(program);
  program.seal();
  const Use uses[] = {{&deviceCopy, allAddresses, isUpload},
                      {nullptr, host, !isUpload || !program.staging.empty()}};
  dispatcher.submit(device, role, program, uses, observer);
}

/// What the launch of a resident loop does to its device copies.
inline std::vector<Use> usesOf(const LaunchRecord &record) {
  std::vector<Use> uses;
  uses.reserve(record.deviceCopies.size());
  for (const DeviceCopy *deviceCopy : record.deviceCopies)
    uses.push_back(
        {deviceCopy, allAddresses, record.memory.writes(deviceCopy->span)});
  return uses;
}

} // namespace tornado

#endif // TORNADO_RUNTIME_LAUNCH_TRANSFERS_H
