/* OpenACC's library for a device that shares the host's memory, and on which
   nothing is asynchronous. The runtime moves data to a GPU by itself. */

#ifndef TORNADO_OPENACC_H
#define TORNADO_OPENACC_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
  acc_device_none,
  acc_device_default,
  acc_device_host,
  acc_device_not_host,
  acc_device_nvidia,
  acc_device_radeon,
  acc_device_current
} acc_device_t;

typedef enum {
  acc_property_memory,
  acc_property_free_memory,
  acc_property_shared_memory_support,
  acc_property_name,
  acc_property_vendor,
  acc_property_driver
} acc_device_property_t;

enum { acc_async_noval = -1, acc_async_sync = -2, acc_async_default = -3 };

/* Before C23, every parameter needs a name, and there is no nullptr.
   NOLINTBEGIN(misc-unused-parameters, modernize-use-nullptr) */
#define TORNADO_ACC static __inline__ __attribute__((always_inline, unused))

TORNADO_ACC acc_device_t acc_get_device_type(void) { return acc_device_host; }
TORNADO_ACC int acc_on_device(acc_device_t type) {
  return type == acc_device_host || type == acc_device_default ||
         type == acc_device_current;
}
TORNADO_ACC int acc_get_num_devices(acc_device_t type) {
  return acc_on_device(type);
}
TORNADO_ACC int acc_get_device_num(acc_device_t type) {
  return acc_on_device(type) ? 0 : -1;
}
TORNADO_ACC size_t acc_get_property(int number, acc_device_t type,
                                    acc_device_property_t property) {
  return property == acc_property_shared_memory_support;
}
TORNADO_ACC const char *
acc_get_property_string(int number, acc_device_t type,
                        acc_device_property_t property) {
  return property >= acc_property_name ? "Tornado" : 0;
}

extern int tornado_acc_default_async;
__attribute__((weak)) int tornado_acc_default_async;
TORNADO_ACC int acc_get_default_async(void) {
  return tornado_acc_default_async;
}
TORNADO_ACC void acc_set_default_async(int queue) {
  tornado_acc_default_async = queue == acc_async_default ? 0 : queue;
}
TORNADO_ACC int acc_async_test(int queue) { return 1; }
TORNADO_ACC int acc_async_test_all(void) { return 1; }
TORNADO_ACC int acc_wait_any(int count, int queues[]) {
  int index = 0;
  while (index < count && queues[index] == acc_async_sync)
    ++index;
  return index < count ? index : -1;
}

TORNADO_ACC void *acc_malloc(size_t bytes) { return __builtin_malloc(bytes); }
TORNADO_ACC void acc_free(void *data) { __builtin_free(data); }
TORNADO_ACC void *acc_deviceptr(void *data) { return data; }
TORNADO_ACC void *acc_hostptr(void *data) { return data; }
TORNADO_ACC int acc_is_present(void *data, size_t bytes) { return 1; }
TORNADO_ACC void *acc_copyin(void *data, size_t bytes) { return data; }
TORNADO_ACC void *acc_create(void *data, size_t bytes) { return data; }
TORNADO_ACC void *acc_pcopyin(void *data, size_t bytes) { return data; }
TORNADO_ACC void *acc_pcreate(void *data, size_t bytes) { return data; }
TORNADO_ACC void *acc_present_or_copyin(void *data, size_t bytes) {
  return data;
}
TORNADO_ACC void *acc_present_or_create(void *data, size_t bytes) {
  return data;
}

TORNADO_ACC void acc_memcpy_to_device(void *to, const void *from,
                                      size_t bytes) {
  __builtin_memmove(to, from, bytes);
}
TORNADO_ACC void acc_memcpy_to_device_async(void *to, const void *from,
                                            size_t bytes, int queue) {
  __builtin_memmove(to, from, bytes);
}
TORNADO_ACC void acc_memcpy_from_device(void *to, const void *from,
                                        size_t bytes) {
  __builtin_memmove(to, from, bytes);
}
TORNADO_ACC void acc_memcpy_from_device_async(void *to, const void *from,
                                              size_t bytes, int queue) {
  __builtin_memmove(to, from, bytes);
}
TORNADO_ACC void acc_memcpy_device(void *to, const void *from, size_t bytes) {
  __builtin_memmove(to, from, bytes);
}
TORNADO_ACC void acc_memcpy_device_async(void *to, const void *from,
                                         size_t bytes, int queue) {
  __builtin_memmove(to, from, bytes);
}
TORNADO_ACC void acc_memcpy_d2d(void *to, const void *from, size_t bytes,
                                int toDevice, int fromDevice) {
  __builtin_memmove(to, from, bytes);
}

/* With one memory and no queue, these have nothing to do. */
TORNADO_ACC void acc_init(acc_device_t type) {}
TORNADO_ACC void acc_shutdown(acc_device_t type) {}
TORNADO_ACC void acc_set_device_type(acc_device_t type) {}
TORNADO_ACC void acc_set_device_num(int number, acc_device_t type) {}
TORNADO_ACC void acc_init_device(int number, acc_device_t type) {}
TORNADO_ACC void acc_shutdown_device(int number, acc_device_t type) {}
TORNADO_ACC void acc_wait(int queue) {}
TORNADO_ACC void acc_wait_all_async(int queue) {}
TORNADO_ACC void acc_wait_async(int queue, int after) {}
TORNADO_ACC void acc_wait_all(void) {}
TORNADO_ACC void acc_copyout(void *data, size_t bytes) {}
TORNADO_ACC void acc_copyout_finalize(void *data, size_t bytes) {}
TORNADO_ACC void acc_delete(void *data, size_t bytes) {}
TORNADO_ACC void acc_delete_finalize(void *data, size_t bytes) {}
TORNADO_ACC void acc_update_device(void *data, size_t bytes) {}
TORNADO_ACC void acc_update_self(void *data, size_t bytes) {}
TORNADO_ACC void acc_copyin_async(void *data, size_t bytes, int queue) {}
TORNADO_ACC void acc_create_async(void *data, size_t bytes, int queue) {}
TORNADO_ACC void acc_copyout_async(void *data, size_t bytes, int queue) {}
TORNADO_ACC void acc_copyout_finalize_async(void *data, size_t bytes,
                                            int queue) {}
TORNADO_ACC void acc_delete_async(void *data, size_t bytes, int queue) {}
TORNADO_ACC void acc_delete_finalize_async(void *data, size_t bytes,
                                           int queue) {}
TORNADO_ACC void acc_update_device_async(void *data, size_t bytes, int queue) {}
TORNADO_ACC void acc_update_self_async(void *data, size_t bytes, int queue) {}
TORNADO_ACC void acc_attach(void *pointer) {}
TORNADO_ACC void acc_detach(void *pointer) {}
TORNADO_ACC void acc_detach_finalize(void *pointer) {}
TORNADO_ACC void acc_attach_async(void *pointer, int queue) {}
TORNADO_ACC void acc_detach_async(void *pointer, int queue) {}
TORNADO_ACC void acc_detach_finalize_async(void *pointer, int queue) {}
TORNADO_ACC void acc_map_data(void *host, void *device, size_t bytes)
    __attribute__((
        diagnose_if(1,
                    "'acc_map_data' joins nothing, since loops share the "
                    "host's memory; use only one of the two addresses",
                    "warning"))) {}
TORNADO_ACC void acc_unmap_data(void *host) {}

#undef TORNADO_ACC
/* NOLINTEND(misc-unused-parameters, modernize-use-nullptr) */

#ifdef __cplusplus
}
#endif

#endif /* TORNADO_OPENACC_H */
