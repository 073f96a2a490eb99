#ifndef TORNADO_RUNTIME_DRIVERS_HOST_SLOWNOTICE_H
#define TORNADO_RUNTIME_DRIVERS_HOST_SLOWNOTICE_H

#include <thread>

namespace tornado {

/// If it lasts for more than a few seconds, it tells a person at a terminal
/// that a kernel is being built.
class SlowNotice {
public:
  SlowNotice();

private:
  std::jthread timer;
};

} // namespace tornado

#endif // TORNADO_RUNTIME_DRIVERS_HOST_SLOWNOTICE_H
