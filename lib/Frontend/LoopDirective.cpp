#include "Directives.h"

using namespace clang;

namespace tornado::frontend {

bool LoopDirective::Reduction::isDeclared() const {
  return !llvm::is_contained<std::initializer_list<StringRef>>(
      {"+", "-", "*", "&", "|", "^", "&&", "||", "min", "max"}, operation);
}

bool LoopDirective::readPrivates(const Clause &clause) {
  std::vector<std::string> &names = clause.name == "private" ? privates
                                    : clause.name == "firstprivate"
                                        ? firstPrivates
                                        : lastPrivates;
  isMiscompiled |= clause.modifier() == "conditional";
  bool areNames = !clause.operand.empty();
  for (const Tokens item : itemsOf(clause.list()))
    if (item.size() == 1 && item[0].is(tok::identifier))
      names.push_back(wordOf(item[0]).str());
    else
      areNames = false;
  return areNames;
}

bool LoopDirective::readReductions(Tokens operand, const TokenWriter &writer) {
  const SmallVector<Tokens> head = itemsOf(before(operand, tok::colon));
  const std::string modifier =
      head.size() > 1 ? writer.spell(head[0]) : "default";
  if (head.empty() || (modifier != "default" && modifier != "inscan"))
    return false;
  isMiscompiled |= modifier == "inscan";
  for (const Tokens item : itemsOf(after(operand, tok::colon))) {
    const Tokens variable = before(item, tok::l_square);
    // A scan's running total is just what the sequential loop has.
    if (modifier != "inscan")
      reductions.push_back({writer.spell(head.back()), writer.spell(variable),
                            variable.size() < item.size()});
  }
  return true;
}

void LoopDirective::orderIf(StringRef opening, Tokens operand,
                            StringRef closing, const TokenWriter &writer) {
  TokenWriter condition(writer.compiler, writer.place);
  condition.addText((inOrder.empty() ? "" : "||") + opening);
  condition.add(operand);
  condition.addText(closing);
  llvm::append_range(inOrder, condition.output);
  mayCarry = true;
}

std::string attributeFor(LoopMark mark) {
  return "[[tornado::directive(" + std::to_string(mark.encode()) + ")]]";
}

} // namespace tornado::frontend
