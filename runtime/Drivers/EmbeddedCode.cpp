#include "Drivers/EmbeddedCode.h"

#include "Drivers/Host/LoadedObjects.h"

#include <algorithm>
#include <cstring>

namespace tornado {

abi::Note commonCode(abi::Note a, abi::Note b) {
  return {a.hasOpenCL && b.hasOpenCL,
          a.ptxTarget && b.ptxTarget ? std::max(a.ptxTarget, b.ptxTarget) : 0};
}

ProgramCode ProgramCode::find() {
  constexpr abi::Note both{.hasOpenCL = true, .ptxTarget = 1};
  ProgramCode program{both, {}};
  auto add = [&](const void *contents) {
    abi::Note code{};
    std::memcpy(&code, contents, sizeof code);
    program.common = commonCode(program.common, code);
    abi::Note &any = program.any;
    any.hasOpenCL |= code.hasOpenCL;
    if (code.ptxTarget && (!any.ptxTarget || code.ptxTarget < any.ptxTarget))
      any.ptxTarget = code.ptxTarget;
  };
  forEachLoadedObject([&](const LoadedObject &object) {
    object.forEachNote(abi::noteName, TORNADO_ABI_VERSION, add);
  });
  if (!program.any.hasOpenCL && !program.any.ptxTarget)
    program.any = both;
  return program;
}

} // namespace tornado
