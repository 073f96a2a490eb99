#include "Support/Nvtx.h"

#include <array>
#include <cstdint>
#include <cstdlib>

#include <dlfcn.h>

namespace tornado::nvtx {
namespace {

using Function = void (*)();

constexpr unsigned modules = 7, core = 1, pushRange = 9, popRange = 11;
/// How many entries each module's table has, of which the first is unused.
constexpr std::array<unsigned, modules> sizes{0, 16, 9, 15, 7, 16, 7};

std::array<std::array<Function, 16>, modules> functions;
/// Where the tool is to store each, and then a null.
std::array<std::array<Function *, 17>, modules> places;

int getFunctionTable(unsigned module, Function ***table, unsigned *size) {
  if (module == 0 || module >= modules)
    return 0;
  for (unsigned entry = 1; entry < sizes[module]; ++entry)
    places[module][entry] = &functions[module][entry];
  if (table)
    *table = places[module].data();
  if (size)
    *size = sizes[module];
  return 1;
}

const void *getExportTable(std::uint32_t id) {
  static const struct {
    std::size_t size = sizeof(*this);
    decltype(&getFunctionTable) get = getFunctionTable;
  } callbacks;
  static const struct {
    std::size_t size = sizeof(*this);
    std::uint32_t version = 3, reserved = 0;
    void (*setToolsVersion)(std::uint32_t) = [](std::uint32_t) {};
  } version;
  if (id == 1)
    return &callbacks;
  return id == 3 ? &version : nullptr;
}

bool attach() {
  const char *path = secure_getenv("NVTX_INJECTION64_PATH");
  void *tool = path && *path ? dlopen(path, RTLD_LAZY) : nullptr;
  const auto start = reinterpret_cast<int (*)(decltype(&getExportTable))>(
      tool ? dlsym(tool, "InitializeInjectionNvtx2") : nullptr);
  return start && start(getExportTable) && functions[core][pushRange] &&
         functions[core][popRange];
}

} // namespace

bool isWanted() {
  static const bool isAttached = attach();
  return isAttached;
}

Range::Range(const std::string &name) {
  reinterpret_cast<int (*)(const char *)>(functions[core][pushRange])(
      name.c_str());
}

Range::~Range() { reinterpret_cast<int (*)()>(functions[core][popRange])(); }

} // namespace tornado::nvtx
