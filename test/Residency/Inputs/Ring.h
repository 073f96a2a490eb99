#include "Field.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifdef OLD_KERNEL
/// Takes the place of the C library's, so that no mapping can be queried.
/// A GPU's driver makes other requests.
extern "C" int ioctl(int file, unsigned long request, void *argument) {
  const bool isQuery = (request & 0xffff) == ('f' << 8 | 17);
  return isQuery ? -1 : syscall(SYS_ioctl, file, request, argument);
}
#endif

constexpr unsigned long bytes = length * sizeof(unsigned);

/// Room for two fields, which are one and the same if `isRing`.
inline unsigned *mapFields(bool isRing, void *at = nullptr) {
  auto *first = static_cast<unsigned *>(
      mmap(at, 2 * bytes, PROT_READ | PROT_WRITE,
           MAP_PRIVATE | MAP_ANONYMOUS | (at ? MAP_FIXED : 0), -1, 0));
  const int file = memfd_create("ring", 0);
  if (isRing && ftruncate(file, bytes) == 0)
    for (int half = 0; half < 2; ++half)
      if (mmap(half ? first + length : first, bytes, PROT_READ | PROT_WRITE,
               MAP_SHARED | MAP_FIXED, file, 0) == MAP_FAILED)
        return nullptr;
  return first;
}
