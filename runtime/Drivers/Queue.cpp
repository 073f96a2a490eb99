#include "Drivers/DeviceDriver.h"

namespace tornado {

void Queue::uploadRuns(const Buffer &to, Runs runs, const std::byte *from) {
  for (std::uint64_t run = 0; run < runs.count; ++run, from += runs.width)
    upload(to, runs.offset + run * runs.stride,
           {hostAddress(from), hostAddress(from + runs.width)});
}

void Queue::downloadRuns(const Buffer &from, Runs runs, std::byte *to) {
  for (std::uint64_t run = 0; run < runs.count; ++run, to += runs.width)
    download(from, runs.offset + run * runs.stride,
             {hostAddress(to), hostAddress(to + runs.width)});
}

} // namespace tornado
