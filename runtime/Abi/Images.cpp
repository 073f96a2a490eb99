#include "Abi/Images.h"

#include <charconv>

namespace tornado {

static constexpr std::string_view entryHead = "\n.visible .entry ";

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
  constexpr std::string_view head = entryHead, tail = "\n}\n";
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

std::string withOwnWaits(std::string ptx, std::uint64_t mostGroups) {
  // The assembler may move a read-only load above the wait, but not above a
  // loop. No launch has that much shared memory.
  const std::string wait = R"(
	{
	.reg .pred skips, never;
	.reg .b32 x, y, z;
	.reg .b64 groups;
	mov.u32 x, %nctaid.x;
	mov.u32 y, %nctaid.y;
	mov.u32 z, %nctaid.z;
	mul.lo.u32 y, y, z;
	mul.wide.u32 groups, x, y;
	setp.gt.u64 skips, groups, )" +
                           std::to_string(mostGroups) + R"(;
	@skips bra started;
	again:
	griddepcontrol.wait;
	mov.u32 x, %dynamic_smem_size;
	setp.eq.u32 never, x, -1;
	@never bra again;
	griddepcontrol.launch_dependents;
	started:
	})";
  auto raise = [&](std::string_view directive, double least, const char *text) {
    const std::size_t at = ptx.find(directive) + directive.size(),
                      end = ptx.find_first_of(",\n", at);
    double own = 0;
    std::from_chars(&ptx[at], &ptx[end], own);
    if (own < least)
      ptx.replace(at, end - at, text);
  };
  raise("\n.version ", 7.8, "7.8");
  raise("\n.target sm_", 90, "90");
  for (std::size_t at = ptx.find(entryHead); at != std::string::npos;
       at = ptx.find(entryHead, at + 1))
    ptx.insert(ptx.find("\n{", at) + 2, wait);
  return ptx;
}

} // namespace tornado
