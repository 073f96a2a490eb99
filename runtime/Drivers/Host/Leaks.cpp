#include "Drivers/Host/Leaks.h"

#include "Drivers/Host/Threads.h"

#include <array>
#include <string_view>

#include <pthread.h>
#include <sys/prctl.h>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" {
[[gnu::weak]] void __lsan_disable();
[[gnu::weak]] void __lsan_enable();
[[gnu::weak]] void __lsan_ignore_object(const void *);
[[gnu::weak]] int __sanitizer_install_malloc_and_free_hooks(
    void (*)(const volatile void *, std::size_t),
    void (*)(const volatile void *));
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace tornado {

/// Set in each thread that has been looked at. A thread_local could allocate at
/// its first use, and so could a key past these.
static pthread_key_t isKnown;
static constexpr pthread_key_t keysInPlace = 32;

static void noteAllocation(const volatile void *block, std::size_t) {
  if (pthread_getspecific(isKnown))
    return;
  pthread_setspecific(isKnown, &isKnown);
  std::array<char, 16> name{};
  prctl(PR_GET_NAME, name.data());
  if (std::string_view(name.data()) != helperName)
    return;
  __lsan_ignore_object(const_cast<const void *>(block));
  __lsan_disable();
}

IgnoredLeaks::IgnoredLeaks() {
  if (!__lsan_disable)
    return;
  static const bool isWatching =
      pthread_key_create(&isKnown, nullptr) == 0 && isKnown < keysInPlace &&
      __sanitizer_install_malloc_and_free_hooks(
          noteAllocation, [](const volatile void *) {});
  if (isWatching)
    pthread_setspecific(isKnown, &isKnown);
  __lsan_disable();
}

IgnoredLeaks::~IgnoredLeaks() {
  if (__lsan_enable)
    __lsan_enable();
}

} // namespace tornado
