// Runs the compiler's passes on MLIR text.

#include "tornado/Driver/Pipelines.h"
#include "tornado/Transforms/Passes.h"

#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/Passes.h"

int main(int count, char **words) {
  mlir::DialectRegistry registry;
  tornado::registerDialects(registry);
  tornado::registerTornadoPasses();
  tornado::registerPipelines();
  mlir::registerCanonicalizerPass();
  mlir::registerCSEPass();
  return mlir::asMainReturnCode(mlir::MlirOptMain(
      count, words, "Tornado's optimiser driver\n", registry));
}
