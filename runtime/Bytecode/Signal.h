#ifndef TORNADO_RUNTIME_BYTECODE_SIGNAL_H
#define TORNADO_RUNTIME_BYTECODE_SIGNAL_H

#include "Drivers/DeviceDriver.h"
#include "Support/Failure.h"

#include <condition_variable>

namespace tornado {

/// Hands an event from the interpreter that records it to those that wait.
class Signal {
public:
  /// Only the first call counts. A null event says that the work has failed.
  void raise(std::unique_ptr<Event> recorded, const DeviceDriver &on) {
    const std::scoped_lock lock(mutex);
    if (device)
      return;
    event = std::move(recorded);
    device = &on;
    raised.notify_all();
  }

  /// Makes later commands of a queue on a device run after the event.
  void precede(Queue &queue, const DeviceDriver &on) {
    {
      std::unique_lock lock(mutex);
      raised.wait(lock, [&] { return device; });
    }
    if (!event)
      throw DataLost("earlier work has failed");
    if (device == &on)
      queue.waitFor(*event);
    else
      event->wait();
  }

private:
  std::mutex mutex;
  std::condition_variable raised;
  std::unique_ptr<Event> event;
  const DeviceDriver *device = nullptr;
};

} // namespace tornado

#endif // TORNADO_RUNTIME_BYTECODE_SIGNAL_H
