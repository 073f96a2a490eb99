#ifndef TORNADO_TEST_CUDA_SUPPORT_PTX_H
#define TORNADO_TEST_CUDA_SUPPORT_PTX_H

#include <map>
#include <string>
#include <vector>

namespace cu {

/// What PTX, as LLVM prints it, declares of its kernels.
struct Ptx {
  struct Parameter {
    unsigned size;
    bool isPointer;
  };

  struct Entry {
    std::vector<Parameter> parameters;
    unsigned maxThreads = 1024;
    std::size_t sharedBytes = 0;
    bool hasDynamicShared = false;
    /// It waits itself for the kernel before it.
    bool waits = false;
  };

  explicit Ptx(const char *text);

  /// The NN of sm_NN.
  unsigned target = 0;
  std::map<std::string, Entry> entries;
};

} // namespace cu

#endif // TORNADO_TEST_CUDA_SUPPORT_PTX_H
