// What instrumented host code calls by name. Its other calls go through the
// thread's hooks.

#include "Drivers/Host/Process.h"
#include "Drivers/Host/Threads.h"
#include "Residency/State.h"
#include "tornado/DataRegion.h"

#include <malloc.h>

using namespace tornado;

void tornado_pin(const detail::NamedBuffer *array) noexcept {
  const RuntimeScope scope;
  residency::regions().add(*array);
}

void tornado_unpin(const detail::NamedBuffer *array) noexcept {
  const RuntimeScope scope;
  residency::regions().remove(*array);
}

/// A file with a DataRegion calls this before it frees memory, whether or not
/// data is held. A size of zero stands for that of a block from malloc().
extern "C" [[gnu::visibility("default")]] void
tornado_note_free(void *block, std::size_t size) noexcept
    __asm__(TORNADO_SYMBOL(tornado_note_free));

void tornado_note_free(void *block, std::size_t size) noexcept {
  if (!block || !residency::hasRegions())
    return;
  const std::uint64_t begin = hostAddress(block);
  residency::regions().noteFreed(
      {begin,
       begin + std::min(size ? size : malloc_usable_size(block), ~begin)});
}

/// A file with a loop calls this after it allocates a block whose address it
/// keeps to itself, and with a size of zero before it may free one.
extern "C" [[gnu::visibility("default")]] void
tornado_note_private(void *block, std::size_t size) noexcept
    __asm__(TORNADO_SYMBOL(tornado_note_private));

void tornado_note_private(void *block, std::size_t size) noexcept {
  if (size)
    residency::notePrivate({hostAddress(block), hostAddress(block) + size});
  else
    residency::forgetPrivate(hostAddress(block));
}

void tornado_message(const char *function, const abi::U64 *arguments,
                     abi::U32 count, bool hasReturned) noexcept {
  if (isInterrupting())
    return;
  const RuntimeScope scope;
  const HostStateGuard guard;
  const mpi::Call call(function, {arguments, count});
  if (hasReturned)
    residency::messages().noteReturn(call);
  else
    residency::messages().prepare(call);
}

/// Host code calls this after it has set a signal's action. It refers to it
/// weakly, as it does to tornado_message.
extern "C" [[gnu::visibility("default")]] void
tornado_note_handler(int number) noexcept
    __asm__(TORNADO_SYMBOL(tornado_note_handler));

void tornado_note_handler(int number) noexcept { noteHandler(number); }

bool tornado_is_alone() noexcept { return isProgramAlone(); }
