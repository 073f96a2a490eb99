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

std::string isolateKernel(std::string_view ptx, std::string_view name) {
  constexpr std::string_view head = "\n.visible .entry ", tail = "\n}\n";
  // Debugging sections name the labels of every kernel.
  if (ptx.find(".section") != std::string_view::npos)
    return std::string(ptx);
  const std::string wanted = std::string(name) + '(';
  std::string kept;
  for (;;) {
    const std::size_t begin = ptx.find(head), last = ptx.find(tail, begin);
    if (last == std::string_view::npos)
      return kept.append(ptx);
    const std::size_t end = last + tail.size() - 1;
    const bool isWanted = ptx.substr(begin + head.size()).starts_with(wanted);
    kept += ptx.substr(0, isWanted ? end : begin);
    ptx.remove_prefix(end);
  }
}

} // namespace tornado
