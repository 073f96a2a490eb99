#include "Contenders.h"

#include <cstdlib>
#include <dlfcn.h>
#include <filesystem>
#include <iostream>

namespace tornado::bench {

void prepareEnvironment() {
  setenv("TORNADO_FALLBACK", "error", /*replace=*/1);
  setenv("NVIDIA_TF32_OVERRIDE", "0", /*replace=*/1);
  // By default, OpenMP's threads spin for 200 ms after a loop: through our run.
  // One millisecond keeps them awake from one of the peer's loops to its next.
  setenv("KMP_BLOCKTIME", "1", /*replace=*/1);
}

Target describeTarget(Device device) {
  Target target{.name = device.name(), .isCpu = device.isCpu()};
  for (const Device other : devices()) {
    if (other == device)
      break;
    target.namesake +=
        other.backend() == device.backend() && other.name() == target.name;
  }
  return target;
}

/// Beside the runtime library, or else wherever the loader looks.
static std::filesystem::path locateModule(const char *file) {
  Dl_info runtime{};
  if (!dladdr(reinterpret_cast<void *>(&defaultDevice), &runtime))
    return file;
  const auto beside =
      std::filesystem::path(runtime.dli_fname).replace_filename(file);
  return std::filesystem::exists(beside) ? beside : file;
}

std::unique_ptr<Contender> makePeer(const Target &target) try {
  const char *file =
      target.isCpu ? "libTornadoBenchOpenMP.so" : "libTornadoBenchCuda.so";
  // Never closed: both peers' libraries keep threads running.
  void *module = dlopen(locateModule(file).c_str(), RTLD_NOW | RTLD_LOCAL);
  void *make = module ? dlsym(module, "tornado_bench_make_peer") : nullptr;
  if (!make)
    throw Error(std::string(dlerror()) + "; install " +
                (target.isCpu ? "libomp-22-dev" : "the CUDA Toolkit") +
                " and rebuild, or set LD_LIBRARY_PATH");
  return std::unique_ptr<Contender>(
      reinterpret_cast<decltype(&tornado_bench_make_peer)>(make)(target));
} catch (const std::exception &error) {
  std::cerr << "tornado-bench: warning: no peer: " << error.what() << '\n';
  return nullptr;
}

} // namespace tornado::bench
