// Does the work of memset, memcpy and their kin where the data is. Each returns
// the part of its target that the device has written, which may be empty. The
// device is locked.

#ifndef TORNADO_RUNTIME_RESIDENCY_BULKWRITES_H
#define TORNADO_RUNTIME_RESIDENCY_BULKWRITES_H

#include "Residency/CopyTable.h"

namespace tornado {

/// See Queue::fill.
Range fillOnDevice(CopyTable &table, Range to, std::uint64_t pattern,
                   unsigned width);

/// The two sides must not overlap.
Range copyOnDevice(CopyTable &table, Range to, std::uint64_t from);

} // namespace tornado

#endif // TORNADO_RUNTIME_RESIDENCY_BULKWRITES_H
