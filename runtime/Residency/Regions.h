#ifndef TORNADO_RUNTIME_RESIDENCY_REGIONS_H
#define TORNADO_RUNTIME_RESIDENCY_REGIONS_H

#include "Support/Range.h"
#include "tornado/Capture.h"

namespace tornado {

/// The arrays of one thread's DataRegions. A region's promise ends for memory
/// that its arrays give up, since another array may get it.
class Regions {
public:
  void add(const detail::NamedBuffer &array);
  void remove(const detail::NamedBuffer &array);
  void noteFreed(Range block);

  bool empty() const { return pins.empty(); }
  /// What unknown code has been promised to leave alone, coalesced.
  std::vector<Range> promised() const;

private:
  struct Pin {
    /// Only to tell pins apart.
    const detail::NamedBuffer *key;
    detail::NamedBuffer array;
  };

  std::vector<Pin> pins;
};

} // namespace tornado

#endif // TORNADO_RUNTIME_RESIDENCY_REGIONS_H
