#include "Launch/Capabilities.h"

#include "Abi/Images.h"
#include "Launch/Geometry.h"
#include "Support/Failure.h"
#include "Support/Options.h"

namespace tornado {

using Format = abi::Image::Format;

/// GPUs reserve private memory for every thread that can be resident.
static constexpr std::uint64_t maxPrivateBytesOnGpu = 128 << 10;

static Format formatOf(const DeviceInfo &device) {
  if (device.backend == Backend::OpenCL)
    return Format::OpenCL;
  return device.loadsExactPtx ? Format::ExactPtx : Format::Ptx;
}

void checkCapabilities(const abi::Loop &loop, const DeviceInfo &device) {
  constexpr std::pair<abi::Need, const char *> features[] = {
      {abi::Float64, "double precision (fp64)"},
      {abi::Atomics64, "64-bit atomics"},
      {abi::Denormals, "denormal floats"},
      {abi::RoundedDivide, "correctly rounded division"}};
  for (const auto &[need, name] : features)
    if ((loop.needs & need) && !(device.features & need))
      throw Failure(concat(device.name, " lacks ", name));
  const std::uint64_t limit =
      device.isCpu ? maxPrivateBytesOnCpu : maxPrivateBytesOnGpu;
  if (loop.privateBytes > limit)
    throw Failure(concat("each iteration needs ", loop.privateBytes,
                         " bytes of private memory, and ", device.name,
                         " allows ", limit));
}

bool canRun(const abi::Loop &loop, const DeviceInfo &device) try {
  checkCapabilities(loop, device);
  bool hasSource = false;
  forEachLaunch(loop, [&](const abi::Launch &launch) {
    hasSource |= sourceOf(launch, device) != nullptr;
  });
  return hasSource;
} catch (const Failure &) {
  return false;
}

const char *sourceOf(const abi::Launch &launch, const DeviceInfo &device) {
  const abi::Image *image =
      findImage(launch, formatOf(device), device.ptxTarget);
  return image ? image->text : nullptr;
}

std::string describeMissingSource(const abi::Launch &launch,
                                  const DeviceInfo &device) {
  abi::U32 oldest = abi::none;
  for (const abi::Image &image : launch.images)
    if ((image.format == Format::OpenCL) == (device.backend == Backend::OpenCL))
      oldest = std::min(oldest, image.target);
  if (oldest != abi::none)
    return concat("device ", device.id(), " cannot be used: it is ",
                  device.version, ", and the program was built for sm_",
                  oldest);
  return concat("it was built without ", backendName(device.backend),
                ", which device ", device.id(), " needs");
}

} // namespace tornado
