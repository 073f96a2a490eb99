#include "Abi/Images.h"

namespace tornado {

using Format = abi::Image::Format;

abi::Note codeOf(const abi::Loop &loop) {
  abi::Note code{};
  forEachLaunch(loop, [&](const abi::Launch &launch) {
    for (const abi::Image &image : launch.images)
      if (image.format == Format::OpenCL)
        code.hasOpenCL = true;
      else if (!code.ptxTarget || image.target < code.ptxTarget)
        code.ptxTarget = image.target;
  });
  return code;
}

const abi::Image *findImage(const abi::Launch &launch, Format format,
                            abi::U32 ptxTarget) {
  auto loads = [&](const abi::Image &image) {
    switch (image.format) {
    case Format::OpenCL:
      return format == Format::OpenCL;
    case Format::Ptx:
      return format != Format::OpenCL && image.target <= ptxTarget;
    case Format::ExactPtx:
      return format == Format::ExactPtx && image.target == ptxTarget;
    }
    return false;
  };
  const abi::Image *best = nullptr;
  for (const abi::Image &image : launch.images)
    if (loads(image) && (!best || image.target > best->target))
      best = &image;
  return best;
}

} // namespace tornado
