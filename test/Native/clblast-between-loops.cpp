// RUN: %build -lclblast -lOpenCL && %t && %discrete %t
// RUN: %oclgrind %t 2>%t.log && not grep . %t.log

// Nothing is copied between the loops.
// RUN: %discrete tornado --printBytecodes %t bare 2>&1 | FileCheck %s --implicit-check-not=TRANSFER_HOST_TO
// CHECK: TRANSFER_HOST_TO_DEVICE{{.*}}size=4000
// CHECK: LAUNCH
// CHECK-NOT: TRANSFER
// CHECK: LAUNCH
// CHECK: TRANSFER_DEVICE_TO_HOST{{.*}}size=4000

#include "../Plans/Inputs/Checks.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <clblast_c.h>

using Floats = std::vector<float>;

void halve(const Floats &in, Floats &out) {
  [[tornado::parallel]] for (std::size_t i = 0; i < in.size(); ++i)
    out[i] = in[i] / 2;
}

void axpy(NativeContext native, DeviceArray<const float> x,
          DeviceArray<float> y) {
  cl_command_queue queue = native.openclQueue();
  EXPECT(CLBlastSaxpy(x.size(), 4, x.openclBuffer(), x.openclOffset(), 1,
                      y.openclBuffer(), y.openclOffset(), 1, &queue,
                      nullptr) == CLBlastSuccess);
}

int main(int count, char **) {
  Floats x(1000), y(1000), z(1000);
  std::iota(x.begin(), x.end(), 0);
  if (count > 1) {
    halve(x, y);
    withDeviceData(axpy, reads(x), updates(y));
    halve(y, z);
    EXPECT(std::accumulate(z.begin(), z.end(), 0.0) == 2.25 * 999 * 500);
    return 0;
  }

  // Parts of arrays have offsets.
  halve(x, y);
  withDeviceData(axpy, reads(std::span(x).subspan(1, 10)),
                 updates(std::span(y).subspan(3, 10)));
  EXPECT(y[2] == 1 && y[3] == 5.5 && y[12] == 46 && y[13] == 6.5);

  TaskGraph graph("g");
  graph.transferToDevice(EveryExecution, x)
      .persistOnDevice(y)
      .task("before", halve, x, y)
      .nativeTask("axpy", axpy, reads(x), updates(y))
      .task("after", halve, y, z)
      .transferToHost(EveryExecution, z);
  ExecutionPlan plan(graph.snapshot());
  for (int round = 0; round < 3; ++round) {
    x[8] = round;
    const ProfilerResult profile = profileOf(plan);
    EXPECT(z[8] == 2.25 * round && z[999] == 2.25 * 999);
    EXPECT(profile.getTotalBytesCopyIn() == 4000 &&
           profile.getTotalBytesCopyOut() == 4000);
    if (round == 1)
      plan.withIntraPlanConcurrency();
  }
}
