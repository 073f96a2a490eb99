#include "Launch/KernelCache.h"

#include "Abi/Images.h"
#include "Expectations.h"
#include "FakeDevice.h"

namespace tornado {
namespace {

constexpr abi::Image image{abi::Image::Format::OpenCL, 0, "two kernels"};
constexpr abi::Launch one{.kernel = "first", .images = {&image, 1}},
    other{.kernel = "second", .images = {&image, 1}};

TEST(KernelCache, BuildsASourceOnceForAllItsKernels) {
  FakeDevice device;
  KernelCache cache;
  const Kernel &first = cache.get(device, one);
  EXPECT_EQ(cache.get(device, other).name, "second");
  EXPECT_EQ(&cache.get(device, one), &first);
  EXPECT_EQ(device.calls["build"], 1);
}

TEST(KernelCache, PtxLosesOnlyItsOtherKernels) {
  const std::string head = ".version 7.0\n.func f()\n{\n}",
                    first = "\n.visible .entry add_more(\n)\n{\n\t{ a; }\n}",
                    second = "\n.visible .entry add(\n)\n{\n\tb;\n}";
  const std::string ptx = head + first + second + "\n";
  EXPECT_EQ(isolateKernel(ptx, "add"), head + second + "\n");
  EXPECT_EQ(isolateKernel(ptx, "add_more"), head + first + "\n");
}

TEST(KernelCache, AFailedBuildIsFinalOnThatDeviceOnly) {
  FakeDevice broken, working;
  KernelCache cache;
  broken.failNext("build");
  for (int attempt = 0; attempt < 2; ++attempt)
    EXPECT_TRUE(
        throws<Failure>("build failed", [&] { cache.get(broken, one); }));
  EXPECT_EQ(broken.calls["build"], 1);
  EXPECT_EQ(cache.get(working, one).name, "first");
}

} // namespace
} // namespace tornado
