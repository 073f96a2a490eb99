// RUN: %cxx -std=c++20 %s %lib/cuda-double/libcuda.so -o %t
// DEFINE: %{breaks} = 2>&1 | FileCheck %s -DRULE
// RUN: not --crash %t context %{breaks}="context must be current"
// RUN: not --crash %t handle %{breaks}="handle must be alive"
// RUN: not --crash %t bounds %{breaks}="inside one allocation"
// RUN: not --crash %t shared %{breaks}="48 KiB"
// RUN: not --crash %t block %{breaks}="the kernel's limit"
// RUN: not --crash %t arguments %{breaks}="needs an argument"
// CHECK: libcuda double: {{.*}}[[RULE]]
// RUN: %t late | FileCheck %s --check-prefix=LATE
// LATE: copied before the wait 0, after it 1; allocation in a capture 900

#include "Support/Cuda.h"

#include <cstdio>
#include <string>

using namespace cu;

static std::string ptxWith(int sharedBytes) {
  return ".target sm_60\n.visible .entry k(\n.param .u32 a\n)\n"
         ".maxntid 64, 1, 1\n{\n.shared .align 4 .b8 s[" +
         std::to_string(sharedBytes) + "];\nmov.b64 %rd1, s;\n}\n";
}

int main(int, char **words) {
  const std::string rule = words[1];
  Handle context, stream, module, function;
  Address address;
  cuInit(0);
  cuDevicePrimaryCtxRetain(&context, 0);
  if (rule != "context")
    cuCtxPushCurrent_v2(context);
  cuMemAlloc_v2(&address, 4);
  cuStreamCreate(&stream, 1);
  if (rule == "handle")
    cuStreamDestroy_v2(stream);
  int sent = 1, received = 0;
  cuMemcpyHtoDAsync_v2(address + (rule == "bounds"), &sent, 4, stream);
  cuModuleLoadDataEx(&module, ptxWith(49152 + (rule == "shared")).c_str(), 0,
                     nullptr, nullptr);
  cuModuleGetFunction(&function, module, "k");
  void *none[] = {nullptr};
  if (rule != "late")
    cuLaunchKernel(function, 1, 1, 1, 64 + (rule == "block"), 1, 1, 0, stream,
                   none, nullptr);

  cuMemcpyDtoHAsync_v2(&received, address, 4, stream);
  std::printf("copied before the wait %d", received);
  cuStreamSynchronize(stream);
  cuStreamBeginCapture_v2(stream, Global);
  std::printf(", after it %d; allocation in a capture %d\n", received,
              cuMemAlloc_v2(&address, 4));
}
