// The boundary between the Clang plugin and the compiler library. The plugin
// loads the library, and with it MLIR, only for a file with an annotated loop.

#ifndef TORNADO_SUPPORT_COMPILATION_H
#define TORNADO_SUPPORT_COMPILATION_H

#include "llvm/IR/Module.h"

#include <functional>

namespace tornado {

/// On the functions of a stub. Their variables never reach a device, and their
/// calls through pointers go to the runtime.
inline constexpr llvm::StringLiteral generatedAttr = "tornado-generated";

enum class Stage : std::uint8_t { Object, Extracted, Mlir, OpenCL, Ptx, Stub };

struct CompileOptions {
  bool opencl = true;
  bool ptx = true;
  /// Empty for the default.
  std::string cudaArchitecture;
  bool strictFp = false;
  bool fastMath = false;
  bool openMPLoops = false;
  bool openACCLoops = false;
  bool parallelAlgorithms = false;
  bool wholeProgram = false;
  /// Check the loops, and leave them plain.
  bool hostOnly = false;
  /// For a sanitizer or for coverage.
  bool isInstrumented = false;
  /// Kernels say which source line each instruction is from.
  bool lineTables = false;
  bool remarks = false;
  bool missedRemarks = false;
  Stage emit = Stage::Object;
};

struct SourcePlace {
  std::string file;
  unsigned line = 0;
  unsigned column = 0;
};

struct Message {
  std::string text;
  /// From the innermost call outwards.
  std::vector<SourcePlace> frames;
};

struct Report {
  enum class Severity : std::uint8_t { Error, Warning, Remark, Missed };

  Severity severity;
  Message message;
  std::vector<Message> notes = {};
};

struct Compilation {
  llvm::Module &host;
  const CompileOptions &options;
  /// Compiles C++ text for the host module's target. Null on failure.
  std::function<std::unique_ptr<llvm::Module>(llvm::StringRef)> compileSource;

  /// The program's other files, at a link under --whole-program.
  std::vector<std::unique_ptr<llvm::Module>> others = {};

  std::vector<Report> reports = {};
  /// The stage that the options ask for, unless that is the object.
  std::string emitted = {};
};

} // namespace tornado

/// Gives each annotated loop of the host module its kernels and its stub.
extern "C" void tornadoCompile(tornado::Compilation &compilation);

#endif // TORNADO_SUPPORT_COMPILATION_H
