// What the programs that use CUDA beside their loops share.

#ifndef TORNADO_TEST_CUDA_INPUTS_PROGRAM_H
#define TORNADO_TEST_CUDA_INPUTS_PROGRAM_H

#include "../Support/Cuda.h"

#include <cstdio>
#include <cstdlib>
#include <tornado/Tornado.h>
#include <vector>

using namespace cu;
using namespace tornado;
using enum DataTransferMode;
using Ints = std::vector<int>;

#define EXPECT(condition)                                                      \
  ((condition) ? void()                                                        \
               : (std::printf("line %d: %s is false\n", __LINE__, #condition), \
                  std::exit(1)))

inline void addTo(Ints &numbers, int term) {
  [[tornado::parallel]] for (int &number : numbers)
    number += term;
}

/// As the CUDA runtime does at its first call.
inline Handle enterPrimaryContext() {
  Handle context = nullptr;
  EXPECT(cuInit(0) == Success);
  EXPECT(cuDevicePrimaryCtxRetain(&context, 0) == Success);
  EXPECT(cuCtxPushCurrent_v2(context) == Success);
  return context;
}

inline Handle currentContext() {
  Handle context = nullptr;
  EXPECT(cuCtxGetCurrent(&context) == Success);
  return context;
}

#endif // TORNADO_TEST_CUDA_INPUTS_PROGRAM_H
