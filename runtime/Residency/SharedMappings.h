// Which addresses lie in shared mappings, whose pages another process, or
// another address of this one, may reach too.

#ifndef TORNADO_RUNTIME_RESIDENCY_SHAREDMAPPINGS_H
#define TORNADO_RUNTIME_RESIDENCY_SHAREDMAPPINGS_H

#include "Residency/AddressSpace.h"

namespace tornado {

/// Asks the system about each address once. So it may be kept only while no
/// unknown code runs, which could change the mappings.
class SharedMappings {
public:
  bool meets(const std::vector<Range> &ranges);
  std::vector<Range> sharedParts(const std::vector<Range> &ranges);
  /// The parts whose pages have a second address, if either can be written.
  std::vector<Range> aliasedParts(const std::vector<Range> &ranges);
  /// Whether a byte of `written` is also in `used` under another address.
  bool alias(const std::vector<Range> &written, const std::vector<Range> &used);

private:
  /// Cut to the ranges.
  std::vector<Mapping> within(const std::vector<Range> &ranges);

  AddressSpace space;
};

} // namespace tornado

#endif // TORNADO_RUNTIME_RESIDENCY_SHAREDMAPPINGS_H
