#ifndef TORNADO_LIB_TARGET_STUB_TABLES_H
#define TORNADO_LIB_TARGET_STUB_TABLES_H

#include "Inspector.h"
#include "Values.h"
#include "tornado/Target/Targets.h"
#include "tornado/Transforms/KernelPlan.h"

namespace tornado::stub {

/// The C++ definition of the nest's abi::Loop, named `loop`, with its tables.
/// It refers to functions `inspect`, `print` and `combine` if the nest needs
/// them.
std::string printTables(const KernelPlan &plan, const Inspector &inspector,
                        const KernelTexts &kernels, Values &values);

} // namespace tornado::stub

#endif // TORNADO_LIB_TARGET_STUB_TABLES_H
