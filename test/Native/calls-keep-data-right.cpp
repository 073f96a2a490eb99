// RUN: %build -lOpenCL && %t 2>&1 | FileCheck %s && %discrete %t 2>&1 | FileCheck %s
// RUN: %build -lOpenCL -O0 && %discrete %t 2>&1 | FileCheck %s
// RUN: g++ -std=c++20 -w -I%buildtree/include %s -L%lib -ltornado -lOpenCL -Wl,-rpath,%lib -o %t.gcc
// RUN: %discrete %t.gcc 2>&1 | FileCheck %s
// RUN: env TORNADO_OFFLOAD=never %t none | FileCheck %s --check-prefix=NONE
// NONE: error: withDeviceData: there is no device

#include "../Plans/Inputs/Checks.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

static void fill(NativeContext native, DeviceArray<int> array, int value) {
  EXPECT(clEnqueueFillBuffer(native.openclQueue(), array.openclBuffer(), &value,
                             sizeof value, array.openclByteOffset(),
                             array.size() * sizeof value, 0, nullptr,
                             nullptr) == CL_SUCCESS);
}

int main(int count, char **) {
  Ints numbers = counting(100), other(100), none;
  if (count > 1) {
    printError([&] { withDeviceData([](auto, auto) {}, reads(numbers)); });
    return 0;
  }
  // The callable's host code sees what loops wrote, and a loop sees its work.
  addTo(numbers, 1);
  addTo(other, 7);
  const int seen = withDeviceData(
      [&](NativeContext native, DeviceArray<int> part,
          DeviceArray<const int> empty) {
        EXPECT(native.backend() == Backend::OpenCL && !empty.openclBuffer());
        const int value = other[5] + numbers[11];
        fill(native, part, value);
        return value;
      },
      writes(std::span(numbers).subspan(10, 5)), reads(none));
  addTo(numbers, 1);
  EXPECT(seen == 19 && numbers[9] == 11 && numbers[10] == 20 &&
         numbers[14] == 20 && numbers[15] == 17);

  // CHECK: error: a CUDA handle was asked for, but the device is OpenCL's
  printError([&] {
    withDeviceData([](auto, auto array) { array.cudaPointer(); },
                   writes(other));
  });
  // CHECK-NEXT: error: a CUDA handle was asked for
  printError([&] {
    withDeviceData([](NativeContext native) { native.cudaStream(); });
  });
  // CHECK-NEXT: error: withDeviceData: a native call cannot start inside another
  printError([&] {
    withDeviceData([](auto, auto) { withDeviceData([](auto) {}); },
                   updates(numbers));
  });
  // CHECK-NEXT: error: withDeviceData: a native call names 12 bytes at a null pointer
  printError([&] {
    withDeviceData([](auto, auto) {},
                   reads(std::span<int>(static_cast<int *>(nullptr), 3)));
  });
  EXPECT(other == Ints(100, 7) && numbers[10] == 20);

  bool asksForCuda = true;
  TaskGraph graph("g");
  graph.task("before", addTo, numbers, 1)
      .nativeTask(
          "fill",
          [&](NativeContext native, DeviceArray<int> array) {
            if (asksForCuda)
              native.cudaContext();
            fill(native, array, 3);
          },
          writes(other))
      .task("after", addTo, other, 1)
      .transferToHost(EveryExecution, other);
  ExecutionPlan plan(graph.snapshot());
  // CHECK-NEXT: error: a CUDA handle was asked for
  printError([&] { plan.execute(); });
  asksForCuda = false;
  plan.execute();
  EXPECT(other == Ints(100, 4) && numbers[10] == 22);
  // A container may move between executions.
  other.resize(5000);
  plan.execute();
  EXPECT(other == Ints(5000, 4));
}
