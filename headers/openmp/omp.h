/* OpenMP's routines for a device's memory, which here is the host's. LLVM has
   them only in its library for offloading. */

#ifndef TORNADO_OMP_H
#define TORNADO_OMP_H

#include_next <omp.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TORNADO_OMP extern __inline__ __attribute__((gnu_inline, always_inline))

TORNADO_OMP void *omp_target_alloc(size_t bytes, int device) {
  return bytes ? __builtin_malloc(bytes) : 0;
}
TORNADO_OMP void omp_target_free(void *data, int device) {
  __builtin_free(data);
}
TORNADO_OMP int omp_target_is_present(const void *data, int device) {
  return 1;
}
TORNADO_OMP int omp_target_is_accessible(const void *data, size_t bytes,
                                         int device) {
  return 1;
}
TORNADO_OMP int omp_target_memcpy(void *to, const void *from, size_t bytes,
                                  size_t toOffset, size_t fromOffset,
                                  int toDevice, int fromDevice) {
  __builtin_memmove((char *)to + toOffset, (const char *)from + fromOffset,
                    bytes);
  return 0;
}

#undef TORNADO_OMP

#ifdef __cplusplus
}
#endif

#endif /* TORNADO_OMP_H */
