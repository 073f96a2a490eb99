#include "Tokens.h"

#include "clang/Basic/DiagnosticFrontend.h"

using namespace clang;

namespace tornado::frontend {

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

Tokens before(Tokens tokens, tok::TokenKind kind) {
  int depth = 0;
  for (auto [position, token] : llvm::enumerate(tokens)) {
    if (depth == 0 && token.is(kind))
      return tokens.take_front(position);
    depth += token.isOneOf(tok::l_paren, tok::l_square) -
             token.isOneOf(tok::r_paren, tok::r_square);
  }
  return tokens;
}

Tokens after(Tokens tokens, tok::TokenKind kind) {
  return tokens.drop_front(
      std::min(before(tokens, kind).size() + 1, tokens.size()));
}

SmallVector<Tokens> itemsOf(Tokens list) {
  SmallVector<Tokens> items;
  for (; !list.empty(); list = after(list, tok::comma))
    items.push_back(before(list, tok::comma));
  return items;
}

StringRef Clause::modifier() const {
  return operand.size() > 2 && operand[1].is(tok::colon) ? wordOf(operand[0])
                                                         : "";
}

Tokens Clause::list() const {
  return operand.drop_front(modifier().empty() ? 0 : 2);
}

SmallVector<Clause> readClauses(Tokens tokens) {
  SmallVector<Clause> clauses;
  while (!tokens.empty()) {
    const Tokens start = tokens;
    Tokens operand;
    tokens = tokens.drop_front();
    if (!tokens.empty() && tokens.front().is(tok::l_paren)) {
      operand = before(tokens.drop_front(), tok::r_paren);
      tokens = after(tokens.drop_front(), tok::r_paren);
    }
    if (start.front().isNot(tok::comma))
      clauses.push_back(
          {wordOf(start.front()), operand, start.drop_back(tokens.size())});
  }
  return clauses;
}

void TokenWriter::addText(const Twine &text) {
  SourceManager &sources = compiler.getSourceManager();
  const FileID file = sources.createFileID(
      llvm::MemoryBuffer::getMemBufferCopy(text.str(), "<directive>"),
      SrcMgr::C_System, 0, 0, sources.getExpansionLoc(place));
  Lexer lexer(file, sources.getBufferOrFake(file), sources,
              compiler.getLangOpts());
  for (Token token; lexer.LexFromRawLexer(token), token.isNot(tok::eof);) {
    if (token.is(tok::raw_identifier))
      compiler.getPreprocessor().LookUpIdentifierInfo(token);
    output.push_back(token);
  }
}

void TokenWriter::addOpenMP(const Twine &words, Tokens clauses) {
  auto annotate = [&](tok::TokenKind kind) {
    Token &token = output.emplace_back();
    token.startToken();
    token.setKind(kind);
    token.setLocation(place);
  };
  annotate(tok::annot_pragma_openmp);
  addText(words);
  add(clauses);
  annotate(tok::annot_pragma_openmp_end);
}

std::string TokenWriter::spell(Tokens tokens) const {
  std::string text;
  for (const Token &token : tokens)
    text += (text.empty() ? "" : " ") +
            compiler.getPreprocessor().getSpelling(token);
  return text;
}

void TokenWriter::warn(const Twine &text) const {
  compiler.getDiagnostics().Report(place, diag::warn_fe_backend_plugin)
      << text.str();
}

void TokenWriter::finish() {
  if (output.empty())
    return;
  auto copy = std::make_unique<Token[]>(output.size());
  llvm::copy(output, copy.get());
  compiler.getPreprocessor().EnterTokenStream(std::move(copy), output.size(),
                                              /*DisableMacroExpansion=*/true,
                                              /*IsReinject=*/false);
}

} // namespace tornado::frontend
