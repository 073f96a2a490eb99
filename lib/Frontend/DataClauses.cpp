#include "DataClauses.h"

#include "clang/Sema/Lookup.h"
#include "llvm/Support/FormatVariadic.h"

using namespace clang;
using llvm::formatv;

namespace tornado::frontend {

static std::string noteAddress(const Twine &address, OpenMPNote kind) {
  return ("__builtin_annotation((unsigned long)(" + address + "), " +
          DataClauses::textOf(kind) + ");\n")
      .str();
}

std::string DataClauses::textOf(OpenMPNote kind) {
  return formatv("\"{0}{1}\"", openMPNote, static_cast<unsigned>(kind));
}

QualType DataClauses::typeOf(StringRef name) const {
  Sema &sema = compiler.getSema();
  const auto *variable = dyn_cast_or_null<ValueDecl>(sema.LookupSingleName(
      sema.getCurScope(), compiler.getPreprocessor().getIdentifierInfo(name),
      place, Sema::LookupOrdinaryName));
  return variable ? variable->getType().getNonReferenceType() : QualType();
}

bool DataClauses::isScalar(StringRef name) const {
  const QualType type = typeOf(name);
  return !type.isNull() && type->isScalarType() && !type.isConstQualified();
}

bool DataClauses::mayCopyBytes(StringRef name) const {
  const QualType type = typeOf(name);
  const CXXRecordDecl *record = type.isNull() || type->isDependentType()
                                    ? nullptr
                                    : type->getAsCXXRecordDecl();
  return !record || !record->hasDefinition() ||
         (record->isTriviallyCopyable() && record->hasSimpleCopyConstructor());
}

std::string DataClauses::declarePrivate(StringRef name) {
  return formatv("__typeof__({0}) {0};\n", name);
}

/// A name means the new variable from its declarator on, so it takes two.
std::string DataClauses::declareCopy(StringRef name) const {
  const QualType type = typeOf(name);
  const char *text = "__typeof__({0}) __first_{0} = {0};\n"
                     "__typeof__({0}) {0} = __first_{0};\n";
  if (type.isNull() || !(type->isArrayType() || type->isDependentType()))
    return formatv(text, name);
  if (!compiler.getLangOpts().CPlusPlus)
    text = "const void *__first_{0} = {0};\n"
           "__typeof_unqual__({0}) {0};\n"
           "__builtin_memcpy({0}, __first_{0}, sizeof {0});\n";
  else if (!type->isDependentType() &&
           type.isTriviallyCopyableType(compiler.getASTContext()))
    text = "const void *__first_{0} = {0};\n"
           "__remove_cv(__typeof__({0})) {0};\n"
           "__builtin_memcpy({0}, __first_{0}, sizeof {0});\n";
  // Only as a member can an array of objects be copied whole.
  else if (compiler.getLangOpts().CPlusPlus11)
    text =
        "typedef __typeof__({0}) __type_{0};\n"
        "struct __holder_{0} {{ __type_{0} value; };\n"
        "__holder_{0} __first_{0}(*(__holder_{0} *)__builtin_addressof({0}));\n"
        "__type_{0} &{0} = __first_{0}.value;\n";
  return formatv(text, name);
}

std::string DataClauses::noteCopy(StringRef name) const {
  const QualType type = typeOf(name);
  if (type.isNull() || type->isScalarType())
    return {};
  const std::string address = formatv("__builtin_addressof({0})", name);
  if (!compiler.getLangOpts().CPlusPlus)
    return noteAddress(address, OpenMPNote::Copied);
  const std::string isPlain =
      formatv("__is_trivially_copyable(__typeof__({0}))", name);
  return noteAddress("__is_scalar(__typeof__(" + name + ")) ? 0 : " + address,
                     OpenMPNote::Copied) +
         noteAddress(isPlain + " ? 0 : " + address, OpenMPNote::Owner);
}

std::optional<std::string>
DataClauses::ifNumber(const LoopDirective::Reduction &reduction) const {
  const QualType type = typeOf(reduction.variable);
  if (reduction.isSection || type.isNull() || type->isArrayType())
    return std::nullopt;
  if (type->isDependentType() && compiler.getLangOpts().CPlusPlus11)
    return formatv("if constexpr (__is_arithmetic(__typeof__({0}))) ",
                   reduction.variable);
  if (type->isArithmeticType() && !type->isEnumeralType())
    return "";
  return std::nullopt;
}

/// With the other operators, it does no harm to count the first value twice.
std::string
DataClauses::startReduction(const LoopDirective::Reduction &reduction,
                            bool hasNotes) const {
  const auto &[operation, name, isSection] = reduction;
  const QualType type = typeOf(name);
  if (isSection || (!type.isNull() && type->isArrayType()))
    return hasNotes ? noteAddress("&" + name + "[0]", OpenMPNote::Reduced) : "";
  const std::optional<std::string> condition = ifNumber(reduction);
  if (!condition)
    return {};
  const StringRef identity = llvm::StringSwitch<StringRef>(operation)
                                 .Cases({"+", "-", "^"}, "0")
                                 .Case("*", "1")
                                 .Default("");
  return formatv(
      "__typeof__({0}) __first_{0}; {1}{{ __first_{0} = {0}; {2} }\n", name,
      *condition, identity.empty() ? "" : name + " = " + identity.str() + ";");
}

std::string
DataClauses::finishReduction(const LoopDirective::Reduction &reduction) const {
  const std::optional<std::string> condition = ifNumber(reduction);
  if (!condition)
    return {};
  const StringRef operation = reduction.operation;
  if (operation == "min" || operation == "max")
    return formatv("{1}{0} = __first_{0} {2} {0} ? __first_{0} : {0};\n",
                   reduction.variable, *condition,
                   operation == "min" ? "<" : ">");
  return formatv("{1}{0} = __first_{0} {2} {0};\n", reduction.variable,
                 *condition, operation == "-" ? "+" : operation);
}

} // namespace tornado::frontend
