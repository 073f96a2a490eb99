// How the compiler knows a thread-level task: it is a function of the user's
// that returns nothing, and whose first parameter is a tornado::KernelContext.

#ifndef TORNADO_SUPPORT_THREADLEVEL_H
#define TORNADO_SUPPORT_THREADLEVEL_H

#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/Function.h"

namespace tornado {

/// A KernelContext is so many ints.
inline constexpr unsigned contextFields = 15;

/// That parameter, or null for any other function.
inline const llvm::Argument *kernelContextOf(const llvm::Function &function) {
  const unsigned first =
      !function.arg_empty() && function.getArg(0)->getName() == "this";
  if (function.isDeclaration() || function.arg_size() <= first ||
      !function.getReturnType()->isVoidTy() || function.hasStructRetAttr() ||
      !function.getArg(first)->getType()->isPointerTy())
    return nullptr;
  const llvm::Argument *parameter = function.getArg(first);
  const llvm::StringRef name = function.getName(), scope = name.ltrim("_ZNK");
  auto isContext = [](llvm::StringRef type) {
    return type.starts_with("tornado::") &&
           type.rtrim('&').split(" const").first.ends_with("::KernelContext");
  };
  auto *copied =
      dyn_cast_or_null<llvm::StructType>(parameter->getParamByValType());
  const bool isCopy = copied && copied->hasName() &&
                      isContext(copied->getName().split('.').second);
  if ((!isCopy && !name.contains("13KernelContext")) ||
      scope.starts_with("St") || scope.starts_with("7tornado"))
    return nullptr;
  // A name of C's says nothing, and the demangler fails on some of a lambda's.
  const std::string symbol = name.str();
  llvm::ItaniumPartialDemangler demangler;
  if (demangler.partialDemangle(symbol.c_str()))
    return isCopy || parameter->getDereferenceableBytes() ==
                         contextFields * sizeof(int)
               ? parameter
               : nullptr;
  const std::unique_ptr<char, decltype(&std::free)> types(
      demangler.getFunctionParameters(nullptr, nullptr), &std::free);
  return !demangler.isCtorOrDtor() && types &&
                 (isCopy || isContext(llvm::StringRef(types.get())
                                          .drop_front()
                                          .take_until([](char c) {
                                            return c == ',' || c == ')';
                                          })))
             ? parameter
             : nullptr;
}

} // namespace tornado

#endif // TORNADO_SUPPORT_THREADLEVEL_H
