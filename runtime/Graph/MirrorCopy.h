#ifndef TORNADO_RUNTIME_GRAPH_MIRRORCOPY_H
#define TORNADO_RUNTIME_GRAPH_MIRRORCOPY_H

#include "Bytecode/Dispatcher.h"
#include "Graph/LaunchRecord.h"

namespace tornado {

/// Submits the copies that `append` adds to a program, between a mirror and
/// some host memory. Those that write a baseline count as writing its range.
template <typename Append>
void submitCopies(Dispatcher &dispatcher, DeviceDriver &device,
                  Dispatcher::Role role, Mirror &mirror, Range host,
                  const Observer &observer, Append append) {
  const bool isUpload = role == Dispatcher::Role::Upload;
  Program program{.resident = {&mirror.buffer}};
  append(program);
  program.seal();
  const Use uses[] = {{&mirror, allAddresses, isUpload},
                      {nullptr, host, !isUpload || !program.staging.empty()}};
  dispatcher.submit(device, role, program, uses, observer);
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
