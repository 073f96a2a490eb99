// The C++ text of a stub's constant tables.

#ifndef TORNADO_LIB_TARGET_STUB_TEXT_H
#define TORNADO_LIB_TARGET_STUB_TEXT_H

#include "tornado/Abi.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/FormatVariadic.h"

namespace tornado::stub {

using Rows = llvm::SmallVector<std::string>;

template <typename... Fields>
std::string initialiser(const Fields &...fields) {
  return "{" + llvm::join(Rows{llvm::formatv("{0}", fields).str()...}, ", ") +
         "}";
}

/// Spells an enumerator, given the names of all of them in order.
template <typename Enum>
std::string spell(llvm::StringRef type, Enum value, llvm::StringRef names) {
  llvm::SmallVector<llvm::StringRef> words;
  names.split(words, ' ');
  return (type + "::" + words[static_cast<unsigned>(value)]).str();
}

/// Likewise for a set of bits.
std::string spellFlags(unsigned flags, llvm::StringRef names);

Rows describeNodes(llvm::ArrayRef<abi::Node> nodes);

class Definitions {
public:
  /// Defines an array, unless an equal one exists, and gives the initialiser of
  /// a Table that refers to it.
  std::string table(llvm::StringRef type, llvm::StringRef name,
                    llvm::ArrayRef<std::string> rows);

  std::string text;

private:
  llvm::StringMap<std::string> known;
  llvm::StringMap<unsigned> uses;
};

} // namespace tornado::stub

#endif // TORNADO_LIB_TARGET_STUB_TEXT_H
