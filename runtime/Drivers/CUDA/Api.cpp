#include "Drivers/CUDA/Api.h"

#include "Support/SharedLibrary.h"

namespace tornado::cuda {

const Api &api() {
  static const Api loaded = [] {
    const SharedLibrary library("libcuda.so.1",
                                "with an NVIDIA GPU, install its driver");
    Api symbols;
#define TORNADO_BIND(symbol, ...) library.bind(symbols.symbol, #symbol);
    TORNADO_CUDA_SYMBOLS(TORNADO_BIND)
    symbols.hasGraphs = library.has("cuGraphInstantiateWithFlags");
    if (symbols.hasGraphs) {
      TORNADO_CUDA_GRAPH_SYMBOLS(TORNADO_BIND)
    }
    symbols.hasEarlyLaunches = library.has("cuGraphAddDependencies_v2");
    if (symbols.hasEarlyLaunches) {
      TORNADO_CUDA_EARLY_SYMBOLS(TORNADO_BIND)
    }
#undef TORNADO_BIND
    return symbols;
  }();
  return loaded;
}

static const char *explain(Result result) {
  switch (result) {
  case 3:
    return ", as it does after fork() from a process that had started CUDA";
  case 46:
    return ": the GPU's compute mode bars this process";
  case 702:
    return ": the GPU's watchdog ended a kernel; use a GPU with no display";
  default:
    return "";
  }
}

void check(Result result, const char *action) {
  if (result == 0)
    return;
  const char *name = nullptr;
  api().cuGetErrorName(result, &name);
  const std::string message =
      concat(action, " failed with ", name ? name : "CUDA error", " (", result,
             ")", explain(result));
  constexpr Result outOfMemory = 2;
  if (result == outOfMemory)
    throw NoRoom(message);
  throw Failure(message);
}

} // namespace tornado::cuda
