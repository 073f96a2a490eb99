#ifndef TORNADO_TEST_CUDA_SUPPORT_TWIN_H
#define TORNADO_TEST_CUDA_SUPPORT_TWIN_H

#include "Ptx.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <array>
#include <cstdint>

namespace cu {

struct Launch {
  std::array<std::size_t, 3> grid, block;
  /// A word for each parameter.
  std::vector<std::uint64_t> arguments;
  unsigned sharedBytes;
};

/// The PTX in a loaded object that has this one's first kernel, or else itself.
const char *findInProgram(const char *text);

/// The double executes no PTX. A stub holds each kernel as OpenCL C too, with
/// the same name, parameters and schedule, and PoCL runs that in its place.
class Twin {
public:
  /// Finds the stub by the address of its PTX.
  explicit Twin(const void *ptx);
  ~Twin();
  Twin(const Twin &) = delete;
  Twin &operator=(const Twin &) = delete;

  void run(const std::string &name, const Ptx::Entry &entry,
           const Launch &launch);

private:
  /// Null if the PTX has no twin.
  cl_program program = nullptr;
  std::map<std::string, cl_kernel> kernels;
};

} // namespace cu

#endif // TORNADO_TEST_CUDA_SUPPORT_TWIN_H
