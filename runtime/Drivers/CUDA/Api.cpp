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
#undef TORNADO_BIND
    return symbols;
  }();
  return loaded;
}

void check(Result result, const char *action) {
  if (result == 0)
    return;
  const char *name = nullptr;
  api().cuGetErrorName(result, &name);
  throw Failure(concat(action, " failed with ", name ? name : "CUDA error",
                       " (", result, ")"));
}

} // namespace tornado::cuda
