#include "StatementReader.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace clang;

namespace tornado::frontend {

static thread_local unsigned readers = 0;

StatementReader::StatementReader(Preprocessor &preprocessor)
    : preprocessor(preprocessor) {
  const llvm::SaveAndRestore deeper(readers, readers + 1);
  takeStatement();
}

bool StatementReader::isReading() { return readers; }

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
    const llvm::SaveAndRestore inside(braces, braces + 1);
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
    // What comes next may lie beyond the statement.
    if (const llvm::SaveAndRestore outside(readers, readers - (braces == 0));
        peek().isNot(tok::kw_else))
      return;
    take();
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

} // namespace tornado::frontend
