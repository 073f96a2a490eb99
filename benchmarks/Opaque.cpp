#include "Opaque.h"

#include <fstream>
#include <stdexcept>
#include <unistd.h>

namespace tornado::bench {

void handToUnknownCode(void * /*data*/) {}

float squareInUnknownCode(float value) { return value * value; }

std::int64_t residentBytes() {
  std::int64_t mappedPages = 0, residentPages = 0;
  if (!(std::ifstream("/proc/self/statm") >> mappedPages >> residentPages))
    throw std::runtime_error("cannot read /proc/self/statm");
  return residentPages * sysconf(_SC_PAGESIZE);
}

} // namespace tornado::bench
