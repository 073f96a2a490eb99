// The one entry point that the runtime calls itself, to find footprints.

#include "tornado/AbiCalls.h"

#include <cerrno>
#include <initializer_list>

#include <sys/syscall.h>
#include <unistd.h>

// The kernel reads a new signal mask before it sees that the request is
// invalid, and reports a bad address instead of raising a signal.
bool tornado_readable(tornado::abi::U64 address,
                      tornado::abi::U64 size) noexcept {
  const int savedErrno = errno;
  bool readable = address >= 4096;
  for (const tornado::abi::U64 byte : {address, address + size - 1})
    readable =
        readable &&
        syscall(SYS_rt_sigprocmask, -1, byte / 8 * 8, nullptr, 8) == -1 &&
        errno != EFAULT;
  errno = savedErrno;
  return readable;
}
