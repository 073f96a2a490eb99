// Describes a loop's variants to the runtime. What lies between the nest and
// its last variant becomes formulas, and what lies before the nest becomes
// values.

#ifndef TORNADO_LIB_TARGET_STUB_LAUNCHES_H
#define TORNADO_LIB_TARGET_STUB_LAUNCHES_H

#include "Nodes.h"
#include "Text.h"
#include "tornado/Target/Targets.h"

namespace tornado::stub {

class Launches {
public:
  using RootNumber = std::function<unsigned(mlir::Value)>;

  /// Gives the formulas their values, which a launch's shape depends on.
  Launches(NestOp nest, Values &values, RootNumber rootNumber);

  /// Gives the variants and the surveys. Adds the values that are only
  /// arguments of kernels.
  std::pair<Rows, Rows> describeVariants(Definitions &definitions,
                                         const KernelTexts &kernels);

  NodeList formulas;

private:
  unsigned formulaOf(mlir::Value value);
  unsigned translate(mlir::Value value);
  bool isFormula(mlir::Value value);
  std::string describeArgument(mlir::Value value);
  std::string describe(DispatchOp dispatch, Definitions &definitions);

  NestOp nest;
  Values &values;
  RootNumber rootNumber;
  llvm::DenseMap<mlir::Value, unsigned> known, temporaries;
  /// The table of each module's images.
  llvm::StringMap<std::string> images;
};

} // namespace tornado::stub

#endif // TORNADO_LIB_TARGET_STUB_LAUNCHES_H
