// What a driver never frees is no leak of the program's.

#ifndef TORNADO_DRIVERS_HOST_LEAKS_H
#define TORNADO_DRIVERS_HOST_LEAKS_H

namespace tornado {

/// While it exists, LeakSanitizer ignores what this thread allocates. It does
/// so for good in the drivers' threads.
class IgnoredLeaks {
public:
  IgnoredLeaks();
  ~IgnoredLeaks();
  IgnoredLeaks(const IgnoredLeaks &) = delete;
  IgnoredLeaks &operator=(const IgnoredLeaks &) = delete;
};

} // namespace tornado

#endif // TORNADO_DRIVERS_HOST_LEAKS_H
