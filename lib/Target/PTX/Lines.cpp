// Gives kernels a line table, by which NVIDIA's tools show the C++ source. An
// inlined library function counts as the user's line that calls it.

#include "Lowering.h"
#include "tornado/Support/SourcePath.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace mlir;

namespace tornado::ptx {

/// Null if it has none.
static FileLineColLoc usersLineOf(Location location) {
  const auto frames = framesOf(location);
  const auto *own = llvm::find_if(frames, [](FileLineColLoc frame) {
    return !isSystemPath(frame.getFilename());
  });
  return own == frames.end() ? nullptr : *own;
}

static LLVM::DIFileAttr fileOf(FileLineColLoc line) {
  SmallString<128> path(line.getFilename().getValue());
  if (llvm::sys::fs::make_absolute(path))
    path = line.getFilename().getValue();
  return LLVM::DIFileAttr::get(line.getContext(),
                               llvm::sys::path::filename(path),
                               llvm::sys::path::parent_path(path));
}

void addLineTables(ModuleOp kernels) {
  MLIRContext *context = kernels.getContext();
  const auto frames = framesOf(kernels.getLoc());
  if (frames.empty())
    return;
  const FileLineColLoc start = usersLineOf(kernels.getLoc())
                                   ? usersLineOf(kernels.getLoc())
                                   : frames.front();
  auto distinct = [&] { return DistinctAttr::create(UnitAttr::get(context)); };
  const auto unit = LLVM::DICompileUnitAttr::get(
      distinct(), llvm::dwarf::DW_LANG_C_plus_plus, fileOf(start),
      StringAttr::get(context, "tornado-cc"), /*isOptimized=*/true,
      LLVM::DIEmissionKind::DebugDirectivesOnly);
  for (auto kernel : kernels.getOps<LLVM::LLVMFuncOp>()) {
    if (kernel.isExternal())
      continue;
    const auto function = LLVM::DISubprogramAttr::get(
        context, distinct(), unit, fileOf(start), kernel.getSymNameAttr(),
        kernel.getSymNameAttr(), fileOf(start), start.getLine(),
        start.getLine(),
        LLVM::DISubprogramFlags::Definition |
            LLVM::DISubprogramFlags::Optimized,
        LLVM::DISubroutineTypeAttr::get(context, {}), {}, {});
    kernel.walk([&](Operation *op) {
      const FileLineColLoc own = usersLineOf(op->getLoc()),
                           line = own ? own : start;
      op->setLoc(FusedLoc::get(
          context, {line},
          LLVM::DILexicalBlockFileAttr::get(function, fileOf(line), 0)));
    });
    kernel->setLoc(FusedLoc::get(context, {start}, function));
  }
}

} // namespace tornado::ptx
