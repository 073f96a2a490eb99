#include "Steps.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Linker/Linker.h"

using namespace llvm;

namespace tornado::extract {

static constexpr StringLiteral source =
#include "tornado/DeviceLibrary.text"
    ;

/// Compiling the library takes a tenth of a second, so a name is looked for in
/// this list first.
static bool isProvided(StringRef name) {
  static const StringSet<> names = {
      "cacos",    "cacosh",   "casin",    "casinh",       "catan",
      "catanh",   "ccos",     "ccosh",    "cexp",         "clog",
      "cproj",    "csin",     "csinh",    "csqrt",        "ctan",
      "ctanh",    "cpow",     "cabs",     "carg",         "lround",
      "llround",  "lrint",    "llrint",   "fmin",         "fmax",
      "frexp",    "modf",     "remquo",   "scalbln",      "sincos",
      "abs",      "labs",     "llabs",    "div",          "ldiv",
      "lldiv",    "memcpy",   "memmove",  "memset",       "memcmp",
      "memchr",   "strlen",   "__mulsc3", "__memcpy_chk", "__memmove_chk",
      "__muldc3", "__divsc3", "__divdc3", "__memset_chk"};
  return names.contains(name) ||
         (name.consume_back("f") && names.contains(name));
}

Function *DeviceLibrary::find(StringRef name) {
  if (!isProvided(name))
    return nullptr;
  if (!std::exchange(linked, true))
    if (std::unique_ptr<Module> library = compile(source))
      Linker::linkModules(host, std::move(library));
  return host.getFunction(("tornado_lib_" + name).str());
}

} // namespace tornado::extract
