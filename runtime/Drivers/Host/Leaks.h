// What a driver never frees is no leak of the program's.

#ifndef TORNADO_DRIVERS_HOST_LEAKS_H
#define TORNADO_DRIVERS_HOST_LEAKS_H

#include <array>

namespace tornado {

/// While it exists, LeakSanitizer ignores what this thread allocates. It does
/// so for good in any thread that starts meanwhile.
class IgnoredLeaks {
public:
  IgnoredLeaks();
  ~IgnoredLeaks();
  IgnoredLeaks(const IgnoredLeaks &) = delete;
  IgnoredLeaks &operator=(const IgnoredLeaks &) = delete;

private:
  std::array<char, 16> ownName{};
};

} // namespace tornado

#endif // TORNADO_DRIVERS_HOST_LEAKS_H
