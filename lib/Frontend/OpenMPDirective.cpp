#include "OpenMPDirective.h"

using namespace clang;

namespace tornado::frontend {
namespace {

using Tokens = ArrayRef<Token>;

/// Empty unless the token is an identifier or a keyword.
StringRef wordOf(const Token &token) {
  const IdentifierInfo *word =
      token.isAnnotation() ? nullptr : token.getIdentifierInfo();
  return word ? word->getName() : "";
}

bool consume(Tokens &tokens, StringRef word) {
  const bool matches = !tokens.empty() && wordOf(tokens.front()) == word;
  tokens = tokens.drop_front(matches);
  return matches;
}

/// The position of the first token of a kind outside brackets, or the end.
std::size_t findOutermost(Tokens tokens, tok::TokenKind kind) {
  int depth = 0;
  for (auto [position, token] : llvm::enumerate(tokens)) {
    if (depth == 0 && token.is(kind))
      return position;
    depth += token.isOneOf(tok::l_paren, tok::l_square) -
             token.isOneOf(tok::r_paren, tok::r_square);
  }
  return tokens.size();
}

Tokens after(Tokens tokens, tok::TokenKind kind) {
  return tokens.drop_front(
      std::min(findOutermost(tokens, kind) + 1, tokens.size()));
}

/// Appends a list of plain names, and is false for any other list.
bool readNames(Tokens list, std::vector<std::string> &names) {
  for (; !list.empty(); list = after(list, tok::comma)) {
    if (findOutermost(list, tok::comma) != 1 || list[0].isNot(tok::identifier))
      return false;
    names.push_back(wordOf(list[0]).str());
  }
  return true;
}

} // namespace

OpenMPDirective::OpenMPDirective(SourceLocation place, Tokens tokens,
                                 Preprocessor &preprocessor)
    : place(place), tokens(tokens), preprocessor(preprocessor) {
  const bool startsThreads = consume(tokens, "parallel");
  isLoop = consume(tokens, "for");
  if (!isLoop)
    return;
  if (!startsThreads)
    obstacle = "it is part of a larger parallel region; only 'omp parallel "
               "for' is offloaded";
  isSimd = consume(tokens, "simd");
  while (!tokens.empty() && obstacle.empty()) {
    const Token name = tokens.consume_front();
    Tokens operand;
    if (!tokens.empty() && tokens.front().is(tok::l_paren)) {
      tokens = tokens.drop_front();
      operand = tokens.take_front(findOutermost(tokens, tok::r_paren));
      tokens = after(tokens, tok::r_paren);
    }
    if (name.isNot(tok::comma))
      readClause(spell(name), operand);
  }
}

void OpenMPDirective::readClause(StringRef name, Tokens operand) {
  const std::string text = spell(operand);
  bool isKnown = !operand.empty();
  if (name == "private") {
    isKnown &= readNames(operand, privates);
  } else if (name == "firstprivate") {
    isKnown &= readNames(operand, firstPrivates);
  } else if (name == "lastprivate") {
    if (StringRef(text).starts_with("conditional :")) {
      operand = after(operand, tok::colon);
      hasConditionalLast = true;
    }
    isKnown &= readNames(operand, lastPrivates);
  } else if (name == "collapse") {
    isKnown &= !StringRef(text).getAsInteger(0, collapse) && collapse;
  } else if (name == "reduction") {
    isKnown &= readReductions(operand);
  } else if (name == "schedule") {
    operand = findOutermost(operand, tok::colon) < operand.size() &&
                      wordOf(operand.front()).ends_with("monotonic")
                  ? after(operand, tok::colon)
                  : operand;
    mayCarry |= operand.size() > 1 || text == "runtime";
  } else if (name == "num_threads") {
    if (unsigned count = 0;
        StringRef(text).getAsInteger(0, count) || count == 1) {
      mayCarry = true;
      threads = operand;
    }
  } else if (name == "default") {
    isKnown &= text == "shared" || text == "none";
  } else {
    isKnown &= llvm::is_contained({"shared", "proc_bind", "order", "simdlen",
                                   "safelen", "aligned", "nontemporal"},
                                  name);
  }
  if (!isKnown)
    obstacle = ("its clause '" + name + (text.empty() ? "" : "(" + text + ")") +
                (name == "collapse" ? "' needs a literal number"
                                    : "' has no form on a device"))
                   .str();
}

bool OpenMPDirective::readReductions(Tokens operand) {
  const std::string operation =
      spell(operand.take_front(findOutermost(operand, tok::colon)));
  for (Tokens list = after(operand, tok::colon); !list.empty();
       list = after(list, tok::comma)) {
    const Tokens item = list.take_front(findOutermost(list, tok::comma));
    const Tokens variable = item.take_until(
        [](const Token &token) { return token.is(tok::l_square); });
    reductions.push_back(
        {operation, spell(variable), variable.size() < item.size()});
  }
  return llvm::is_contained<std::initializer_list<StringRef>>(
      {"+", "-", "*", "&", "|", "^", "&&", "||", "min", "max"}, operation);
}

std::string OpenMPDirective::spell(Tokens tokens) const {
  std::string text;
  for (const Token &token : tokens)
    text += (text.empty() ? "" : " ") + preprocessor.getSpelling(token);
  return text;
}

} // namespace tornado::frontend
