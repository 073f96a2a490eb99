#include "Launch/KernelCache.h"

#include "Expectations.h"
#include "FakeDevice.h"

namespace tornado {
namespace {

const char *const source = "two kernels", *const name = "first";

TEST(KernelCache, BuildsASourceOnceForAllItsKernels) {
  FakeDevice device;
  KernelCache cache;
  const Kernel &first = cache.get(device, source, name);
  EXPECT_EQ(cache.get(device, source, "second").name, "second");
  EXPECT_EQ(&cache.get(device, source, name), &first);
  EXPECT_EQ(device.calls["build"], 1);
}

TEST(KernelCache, AFailedBuildIsFinalOnThatDeviceOnly) {
  FakeDevice broken, working;
  KernelCache cache;
  broken.failNext("build");
  for (int attempt = 0; attempt < 2; ++attempt)
    EXPECT_TRUE(throws<Failure>("build failed",
                                [&] { cache.get(broken, source, name); }));
  EXPECT_EQ(broken.calls["build"], 1);
  EXPECT_EQ(cache.get(working, source, name).name, name);
}

} // namespace
} // namespace tornado
