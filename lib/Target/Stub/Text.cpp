#include "Text.h"

using namespace llvm;

namespace tornado::stub {

std::string spellFlags(unsigned flags, StringRef names) {
  Rows set;
  for (const StringRef name : split(names, ' ')) {
    if (flags & 1)
      set.push_back(name.str());
    flags >>= 1;
  }
  return set.empty() ? "0" : join(set, " | ");
}

Rows describeNodes(ArrayRef<abi::Node> nodes) {
  constexpr StringLiteral names =
      "Value Counter Unknown Add Sub Mul DivSigned DivUnsigned RemSigned "
      "RemUnsigned ShiftLeft ShiftRightSigned ShiftRightUnsigned And Or Xor "
      "MinSigned MaxSigned MinUnsigned MaxUnsigned Resize ZeroExtend Select "
      "Compare Assume Constant Query";
  Rows rows;
  for (auto [number, node] : enumerate(nodes))
    rows.push_back(formatv("/*{0}*/ {{{1}, {2}, {3}, {4}, {5}}", number,
                           spell("Op", node.op, names), unsigned{node.bits},
                           node.a, node.b, node.c));
  return rows;
}

std::string Definitions::table(StringRef type, StringRef name,
                               ArrayRef<std::string> rows) {
  if (rows.empty())
    return "{}";
  const std::string contents = join(rows, ",\n    ");
  std::string &reference = known[type.str() + contents];
  if (reference.empty()) {
    const unsigned copy = uses[name]++;
    const std::string own = name.str() + (copy ? utostr(copy + 1) : "");
    text += formatv("const {0} {1}[] = {{{2}{3}};\n", type, own,
                    rows.size() > 1 ? "\n    " : "", contents);
    reference = formatv("{{{0}, {1}}", own, rows.size());
  }
  return reference;
}

} // namespace tornado::stub
