#include "tornado/Dialect/Libm.h"

#include "llvm/ADT/STLExtras.h"

namespace tornado {

static constexpr LibmFunction functions[] = {
    {"acos", "ff"},   {"acosh", "ff"},      {"asin", "ff"},
    {"asinh", "ff"},  {"atan", "ff"},       {"atan2", "fff"},
    {"atanh", "ff"},  {"cbrt", "ff"},       {"ceil", "ff"},
    {"cos", "ff"},    {"copysign", "fff"},  {"cosh", "ff"},
    {"erf", "ff"},    {"erfc", "ff"},       {"exp", "ff"},
    {"exp10", "ff"},  {"exp2", "ff"},       {"expm1", "ff"},
    {"fabs", "ff"},   {"fdim", "fff"},      {"floor", "ff"},
    {"fma", "ffff"},  {"fmod", "fff"},      {"hypot", "fff"},
    {"ilogb", "if"},  {"ldexp", "ffi"},     {"lgamma", "ff"},
    {"log", "ff"},    {"log10", "ff"},      {"log1p", "ff"},
    {"log2", "ff"},   {"logb", "ff"},       {"nextafter", "fff"},
    {"pow", "fff"},   {"remainder", "fff"}, {"rint", "ff"},
    {"round", "ff"},  {"sin", "ff"},        {"sinh", "ff"},
    {"sqrt", "ff"},   {"tan", "ff"},        {"tanh", "ff"},
    {"tgamma", "ff"}, {"trunc", "ff"},
};

bool LibmFunction::maySetErrno() const {
  return !llvm::is_contained(
      {"ceil", "copysign", "fabs", "floor", "fma", "rint", "round", "trunc"},
      name);
}

bool LibmFunction::isExact() const {
  return !maySetErrno() ||
         llvm::is_contained({"fdim", "fmod", "ilogb", "ldexp", "logb",
                             "nextafter", "remainder", "sqrt"},
                            name);
}

const LibmFunction *findLibmFunction(llvm::StringRef name) {
  for (const LibmFunction &function : functions)
    if (function.name == name)
      return &function;
  return nullptr;
}

} // namespace tornado
