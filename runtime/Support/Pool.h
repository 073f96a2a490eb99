#ifndef TORNADO_RUNTIME_SUPPORT_POOL_H
#define TORNADO_RUNTIME_SUPPORT_POOL_H

#include <memory>
#include <mutex>
#include <vector>

namespace tornado {

/// Lends things that are slow to make, to any thread, and keeps them when they
/// come back.
template <typename T>
class Pool {
public:
  struct Return {
    Pool *pool = nullptr;
    void operator()(T *thing) const {
      const std::scoped_lock lock(pool->mutex);
      pool->idle.emplace_back(thing);
    }
  };
  using Loan = std::unique_ptr<T, Return>;

  template <typename Make>
  Loan borrow(Make make) {
    std::unique_ptr<T> thing;
    if (const std::scoped_lock lock(mutex); !idle.empty()) {
      thing = std::move(idle.back());
      idle.pop_back();
    }
    if (!thing)
      thing = make();
    return Loan(thing.release(), {this});
  }

private:
  std::mutex mutex;
  std::vector<std::unique_ptr<T>> idle;
};

} // namespace tornado

#endif // TORNADO_RUNTIME_SUPPORT_POOL_H
