#include "StatementReader.h"

using namespace clang;

namespace tornado::frontend {

StatementReader::StatementReader(Preprocessor &preprocessor)
    : preprocessor(preprocessor) {
  takeStatement();
}

const Token &StatementReader::peek() {
  if (!lookahead)
    preprocessor.Lex(lookahead.emplace());
  return *lookahead;
}

tok::TokenKind StatementReader::take() {
  const tok::TokenKind kind = peek().getKind();
  if (kind != tok::eof)
    tokens.push_back(*std::exchange(lookahead, std::nullopt));
  return kind;
}

bool StatementReader::takeIf(tok::TokenKind kind) {
  return peek().is(kind) && take() == kind;
}

void StatementReader::takeThrough(tok::TokenKind end) {
  while (!takeIf(end) && !peek().isOneOf(tok::eof, tok::r_brace)) {
    const tok::TokenKind kind = take();
    if (kind == tok::l_paren)
      takeThrough(tok::r_paren);
    else if (kind == tok::l_square)
      takeThrough(tok::r_square);
    else if (kind == tok::l_brace)
      takeThrough(tok::r_brace);
  }
}

void StatementReader::takeCondition() {
  if (takeIf(tok::l_paren))
    takeThrough(tok::r_paren);
}

void StatementReader::takeStatement() {
  if (peek().isOneOf(tok::eof, tok::r_brace))
    return;
  if (takeIf(tok::l_brace)) {
    while (!takeIf(tok::r_brace) && peek().isNot(tok::eof))
      takeStatement();
  } else if (takeIf(tok::kw_for)) {
    Body &body = loops[tokens.size() - 1];
    takeCondition();
    body.begin = tokens.size();
    takeStatement();
    body.end = tokens.size();
  } else if (takeIf(tok::kw_while) || takeIf(tok::kw_switch)) {
    takeCondition();
    takeStatement();
  } else if (takeIf(tok::kw_if)) {
    while (peek().isOneOf(tok::kw_constexpr, tok::kw_consteval, tok::exclaim))
      take();
    takeCondition();
    takeStatement();
    if (takeIf(tok::kw_else))
      takeStatement();
  } else if (takeIf(tok::kw_do)) {
    takeStatement();
    takeThrough(tok::semi);
  } else if (takeIf(tok::kw_try)) {
    for (takeStatement(); takeIf(tok::kw_catch); takeStatement())
      takeCondition();
  } else if (takeIf(tok::kw_case) || takeIf(tok::kw_default)) {
    takeThrough(tok::colon);
    takeStatement();
  } else if (takeIf(tok::annot_pragma_openmp)) {
    takeThrough(tok::annot_pragma_openmp_end);
    takeStatement();
  } else if (tok::isPragmaAnnotation(peek().getKind())) {
    take();
    takeStatement();
  } else if (takeIf(tok::l_square)) {
    const bool isAttribute = peek().is(tok::l_square);
    takeThrough(tok::r_square);
    isAttribute ? takeStatement() : takeThrough(tok::semi);
  } else if (takeIf(tok::identifier) && takeIf(tok::colon)) {
    takeStatement();
  } else {
    takeThrough(tok::semi);
  }
}

void pushBack(Preprocessor &preprocessor, ArrayRef<Token> tokens) {
  auto copy = std::make_unique<Token[]>(tokens.size());
  llvm::copy(tokens, copy.get());
  preprocessor.EnterTokenStream(std::move(copy), tokens.size(),
                                /*DisableMacroExpansion=*/true,
                                /*IsReinject=*/false);
}

} // namespace tornado::frontend
