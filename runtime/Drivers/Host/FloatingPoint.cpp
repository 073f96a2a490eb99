#include "Drivers/Host/FloatingPoint.h"

#include "Drivers/Host/LoadedObjects.h"
#include "Support/Range.h"

#include <cfenv>

#ifdef __x86_64__
#include <fpu_control.h>
#include <pmmintrin.h>
#endif

namespace tornado {
namespace {

struct Modes {
  bool roundsToNearest, traps, flushes;
};

#ifdef __x86_64__

/// A program can set either unit alone, and <cfenv> reads only the x87's.
Modes currentModes() {
  const unsigned sse = _mm_getcsr();
  fpu_control_t x87 = 0;
  _FPU_GETCW(x87);
  return {.roundsToNearest = !(sse & _MM_ROUND_MASK) && !(x87 & _FPU_RC_ZERO),
          .traps = (~sse & _MM_MASK_MASK) || (~x87 & FE_ALL_EXCEPT),
          .flushes =
              (sse & (_MM_FLUSH_ZERO_MASK | _MM_DENORMALS_ZERO_MASK)) != 0};
}

/// Linking with -ffast-math leaves one trace: the constructor of crtfastmath.o,
/// which turns flushing on with these instructions.
bool hasFastMathConstructor(const LoadedObject &object) {
  using namespace std::string_view_literals;
  constexpr std::string_view setsFlushing =
      "\x0f\xae\x5c\x24\xfc"                // stmxcsr -4(%rsp)
      "\x81\x4c\x24\xfc\x40\x80\x00\x00"sv; // orl $0x8040, -4(%rsp)
  constexpr std::size_t reach = 24;
  for (const std::uintptr_t constructor : std::span(
           hostPointer<std::uintptr_t>(object.dynamicAddress(DT_INIT_ARRAY)),
           object.dynamicValue(DT_INIT_ARRAYSZ) / sizeof(void *)))
    if (object.contains(constructor) && object.contains(constructor + reach) &&
        std::string_view(hostPointer<char>(constructor), reach)
                .find(setsFlushing) != std::string_view::npos)
      return true;
  return false;
}

#else

Modes currentModes() {
  return {.roundsToNearest = std::fegetround() == FE_TONEAREST,
          .traps = fegetexcept() > 0,
          .flushes = false};
}

bool hasFastMathConstructor(const LoadedObject &) { return false; }

#endif

bool isLinkedWithFastMath() {
  static const bool isLinked = [] {
    bool found = false;
    forEachLoadedObject([&](const LoadedObject &object) {
      found = found || hasFastMathConstructor(object);
    });
    return found;
  }();
  return isLinked;
}

} // namespace

const char *floatingPointObstacle(const abi::Loop *loop) {
  const Modes modes = currentModes();
  if (!modes.roundsToNearest)
    return "the program has changed the rounding mode";
  if (modes.traps)
    return "the program traps floating-point exceptions";
  // Under -ffast-math, denormals may be either kept or flushed.
  if (modes.flushes && loop &&
      (loop->needs & (abi::Denormals | abi::Float64)) &&
      !isLinkedWithFastMath())
    return "the program flushes denormal numbers to zero";
  return nullptr;
}

} // namespace tornado
