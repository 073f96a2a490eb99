#ifndef TORNADO_LIB_DRIVER_RELAYS_H
#define TORNADO_LIB_DRIVER_RELAYS_H

#include "tornado/Extract/Extract.h"

namespace tornado {

/// Keeps results on the device between the loops that allow it.
class Relays {
public:
  /// `analyze` takes an extracted function as far as those of the nests are.
  Relays(mlir::ModuleOp module, const Sources &sources,
         std::function<void(mlir::func::FuncOp)> analyze)
      : module(module), sources(sources), analyze(std::move(analyze)) {}

  /// Changes both nests if the second alone uses the first one's results.
  bool connect(ExtractedNest &first, ExtractedNest &second);

  /// The C++ of the functions that the host code now calls, and their names.
  std::string code;
  llvm::SmallVector<std::string> symbols;

private:
  mlir::ModuleOp module;
  const Sources &sources;
  std::function<void(mlir::func::FuncOp)> analyze;
};

} // namespace tornado

#endif // TORNADO_LIB_DRIVER_RELAYS_H
