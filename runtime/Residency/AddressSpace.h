// What Linux says of the process's mappings.

#ifndef TORNADO_RUNTIME_RESIDENCY_ADDRESSSPACE_H
#define TORNADO_RUNTIME_RESIDENCY_ADDRESSSPACE_H

#include "Support/RangeSet.h"

namespace tornado {

struct Mapping {
  Range range;
  /// The device and the inode. Anonymous shared memory has them too.
  std::pair<std::uint64_t, std::uint64_t> file;
  /// The address that the file's first byte would have. It may wrap around.
  std::uint64_t origin = 0;
  bool isWritable = false;
};

/// Remembers its answers.
class AddressSpace {
public:
  /// At least the shared mappings that meet a range.
  const std::vector<Mapping> &sharedAround(Range range);

private:
  void query(Range range);
  void readAll();

  RangeSet examined;
  std::vector<Mapping> shared;
};

} // namespace tornado

#endif // TORNADO_RUNTIME_RESIDENCY_ADDRESSSPACE_H
