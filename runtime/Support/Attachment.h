#ifndef TORNADO_RUNTIME_SUPPORT_ATTACHMENT_H
#define TORNADO_RUNTIME_SUPPORT_ATTACHMENT_H

#include <atomic>
#include <memory>
#include <mutex>

namespace tornado {

/// Holds an object for a higher layer, whose type the holder need not know.
class Attachment {
public:
  /// The first call, from any thread, takes a shared pointer from `make`. Every
  /// call must name the same type.
  template <typename T, typename Make>
  T &get(Make make) {
    if (!isMade.load(std::memory_order_acquire)) {
      const std::scoped_lock lock(mutex);
      if (!object)
        object = make();
      isMade.store(true, std::memory_order_release);
    }
    return *static_cast<T *>(object.get());
  }

private:
  std::atomic<bool> isMade = false;
  std::mutex mutex;
  std::shared_ptr<void> object;
};

} // namespace tornado

#endif // TORNADO_RUNTIME_SUPPORT_ATTACHMENT_H
