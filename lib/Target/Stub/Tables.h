#ifndef TORNADO_LIB_TARGET_STUB_TABLES_H
#define TORNADO_LIB_TARGET_STUB_TABLES_H

#include "Values.h"
#include "tornado/Analysis/Inspector.h"
#include "tornado/Analysis/Summary.h"
#include "tornado/Target/Targets.h"

namespace tornado::stub {

/// A C string that holds a variable's name as messages show it.
std::string quoteName(llvm::StringRef name);

/// Whether a stored value is a floating-point number, or the bits of one.
bool holdsFloat(mlir::Value value);

/// The C++ definition of the nest's abi::Loop, named `loop`, with its tables.
/// It refers to functions `inspect`, `print` and `combine` if the nest needs
/// them.
std::string printTables(const Summary &summary, const Inspector &inspector,
                        const KernelTexts &kernels, Values &values);

/// Its message, with its line and the calls that lead there.
std::string describeTrap(TrapOp trap);

} // namespace tornado::stub

#endif // TORNADO_LIB_TARGET_STUB_TABLES_H
