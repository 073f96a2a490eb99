// Stands for a profiler: it prints the NVTX ranges that it is told of.

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

typedef void (*Function)(void);

struct Callbacks {
  size_t size;
  int (*getTable)(int module, Function ***table, unsigned *size);
};

static int push(const char *name) { return printf("push %s\n", name); }
static int pop(void) { return puts("pop"); }

// NOLINTNEXTLINE(readability-identifier-naming)
int InitializeInjectionNvtx2(const void *(*getExports)(uint32_t)) {
  const struct Callbacks *callbacks = getExports(1);
  Function **table = nullptr;
  unsigned size = 0;
  if (!callbacks || !callbacks->getTable(1, &table, &size) || size < 12)
    return 0;
  *table[9] = (Function)push;
  *table[11] = (Function)pop;
  return 1;
}
