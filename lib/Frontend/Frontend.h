// The parts of the Clang plugin.

#ifndef TORNADO_LIB_FRONTEND_FRONTEND_H
#define TORNADO_LIB_FRONTEND_FRONTEND_H

#include "tornado/Support/Compilation.h"
#include "tornado/Support/LoopMark.h"

#include "clang/AST/Stmt.h"
#include "clang/Frontend/CompilerInstance.h"

namespace tornado::frontend {

/// A fault that the AST shows. Clang generates no code after an error, so these
/// wait until the faults that only the code shows have been found too.
struct Fault {
  clang::SourceLocation place;
  std::string problem;
  /// Invalid unless the fault is inside the loop.
  clang::SourceLocation loop;
  std::string advice;
  /// Unless it is the attribute, this is only a warning.
  Model model = Model::Attribute;
};

/// Checks the statement that an attribute stands before.
std::vector<Fault> checkLoop(const clang::Stmt &statement);

/// Whether a loop has an `omp atomic` or an `omp critical` in it.
bool excludesThreads(const clang::Stmt &loop);

/// Make the preprocessor give the attribute to the loops of directives.
void takeOpenMP(clang::CompilerInstance &compiler);
void takeOpenACC(clang::CompilerInstance &compiler);
void dropRepeatedDiagnostics(clang::CompilerInstance &compiler);

/// The faults of the file that this thread is parsing.
std::vector<Fault> &pendingFaults();

/// Emits the pending faults and the reports, in the order of their lines.
void emitDiagnostics(clang::CompilerInstance &compiler,
                     llvm::ArrayRef<Report> reports);

/// Compiles C++ text to unoptimised IR that links into `host`.
std::unique_ptr<llvm::Module>
compileSource(llvm::StringRef source, llvm::Module &host,
              const clang::HeaderSearchOptions &headers);

/// The options that would compile this file's code again, less its source.
std::vector<std::string> optionsForLink(clang::CompilerInstance &compiler);

/// Whether `compileSource` is running, in which case the plugin stands aside.
bool isCompilingSource();

/// LLVM makes a second `force` in a function `force67`. This makes it
/// `force.67`, so that messages can tell it from a name that the source has.
void separateNumbers(llvm::Module &module, clang::CompilerInstance &compiler);

} // namespace tornado::frontend

#endif // TORNADO_LIB_FRONTEND_FRONTEND_H
