// Hands pragmas to their rewriters. The parser owns the handlers of `omp` and
// `acc`. So this looks at each such pragma before those do, and renames what it
// wants to one that it handles itself.

#include "Directives.h"
#include "Frontend.h"

#include "clang/Lex/Pragma.h"

using namespace clang;

namespace tornado::frontend {
namespace {

/// With the token that ends it.
std::vector<Token> readLine(Preprocessor &preprocessor) {
  std::vector<Token> line;
  do
    preprocessor.Lex(line.emplace_back());
  while (line.back().isNot(tok::eod));
  return line;
}

class Interceptor : public PPCallbacks {
public:
  using Takes = bool (*)(const TokenWriter &, Tokens line);
  using Rewrite = std::function<void(TokenWriter &, Tokens line)>;

  Interceptor(CompilerInstance &compiler, StringRef word, Takes takes,
              Rewrite rewrite)
      : compiler(compiler), preprocessor(compiler.getPreprocessor()),
        word(word),
        ownWord(preprocessor.getIdentifierInfo(("tornado_" + word).str())),
        takes(takes) {
    preprocessor.AddPragmaHandler(
        new Handler(ownWord->getName(), compiler, std::move(rewrite)));
  }

  void PragmaDirective(SourceLocation place, PragmaIntroducerKind) override {
    if (!isAtWord())
      return;
    Token name;
    preprocessor.LexUnexpandedToken(name);
    const std::vector<Token> line = readLine(preprocessor);
    TokenWriter writer(compiler, place);
    if (takes(writer, Tokens(line).drop_back()))
      name.setIdentifierInfo(ownWord);
    writer.add(name);
    writer.add(line);
    writer.finish();
  }

private:
  struct Handler : PragmaHandler {
    Handler(StringRef name, CompilerInstance &compiler, Rewrite rewrite)
        : PragmaHandler(name), compiler(compiler), rewrite(std::move(rewrite)) {
    }

    void HandlePragma(Preprocessor &preprocessor, PragmaIntroducer start,
                      Token &) override {
      const std::vector<Token> line = readLine(preprocessor);
      TokenWriter writer(compiler, start.Loc);
      rewrite(writer, Tokens(line).drop_back());
      writer.finish();
    }

    CompilerInstance &compiler;
    Rewrite rewrite;
  };

  /// Reads no token, since some handlers need the file's own lexer.
  bool isAtWord() const {
    const auto *lexer = static_cast<Lexer *>(preprocessor.getCurrentLexer());
    if (!lexer)
      return false;
    StringRef rest(lexer->getBufferLocation(),
                   lexer->getBuffer().end() - lexer->getBufferLocation());
    rest = rest.ltrim(" \t");
    return rest.consume_front(word) && !rest.empty() &&
           !isAsciiIdentifierContinue(rest.front());
  }

  CompilerInstance &compiler;
  Preprocessor &preprocessor;
  StringRef word;
  IdentifierInfo *ownWord;
  Takes takes;
};

} // namespace

void takeOpenMP(CompilerInstance &compiler) {
  compiler.getPreprocessor().addPPCallbacks(std::make_unique<Interceptor>(
      compiler, "omp", takesOpenMP, rewriteOpenMP));
}

void takeOpenACC(CompilerInstance &compiler) {
  compiler.getPreprocessor().addPPCallbacks(std::make_unique<Interceptor>(
      compiler, "acc", [](const TokenWriter &, Tokens) { return true; },
      [rewriter = OpenACCRewriter()](TokenWriter &writer, Tokens line) mutable {
        rewriter.rewrite(writer, line);
      }));
}

} // namespace tornado::frontend
