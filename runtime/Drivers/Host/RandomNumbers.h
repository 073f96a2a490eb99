// Keeps drivers away from the program's sequence of random numbers.

#ifndef TORNADO_RUNTIME_DRIVERS_HOST_RANDOMNUMBERS_H
#define TORNADO_RUNTIME_DRIVERS_HOST_RANDOMNUMBERS_H

#include "Drivers/Host/LoadedObjects.h"

#include <array>
#include <cstdlib>

namespace tornado {

/// Rebinds a library's imports of rand() and its kin to a generator of the
/// runtime's. The C library's has one state for all threads, so saving it round
/// a call would miss a driver's threads, and rob the program's.
void givePrivateRandomNumbers(const LoadedObject &library);

/// Puts the state of rand() aside, for libraries that have yet to be rebound.
/// The program must have no other thread.
class SpareRandomState {
public:
  SpareRandomState() : saved(initstate(1, spare.data(), spare.size())) {}
  ~SpareRandomState() { setstate(saved); }
  SpareRandomState(const SpareRandomState &) = delete;
  SpareRandomState &operator=(const SpareRandomState &) = delete;

private:
  alignas(std::int32_t) std::array<char, 128> spare{};
  char *saved;
};

} // namespace tornado

#endif // TORNADO_RUNTIME_DRIVERS_HOST_RANDOMNUMBERS_H
