#ifndef TORNADO_RUNTIME_SUPPORT_BYTES_H
#define TORNADO_RUNTIME_SUPPORT_BYTES_H

#include "Support/Range.h"
#include "tornado/Capture.h"

namespace tornado {

inline Range rangeOf(detail::Bytes bytes) {
  return {hostAddress(bytes.data), hostAddress(bytes.data) + bytes.size};
}

} // namespace tornado

#endif // TORNADO_RUNTIME_SUPPORT_BYTES_H
