// The parser owns the handler of `omp` pragmas. So this looks at each before
// that does, and renames those that it wants to one that it handles itself.

#include "Frontend.h"
#include "OpenMPDirective.h"
#include "StatementReader.h"
#include "tornado/Support/LoopMark.h"

#include "clang/Basic/DiagnosticFrontend.h"
#include "clang/Lex/Pragma.h"

using namespace clang;

namespace tornado::frontend {
namespace {

constexpr llvm::StringLiteral ownPragma = "tornado_openmp_loop";

class Interceptor : public PPCallbacks {
public:
  explicit Interceptor(CompilerInstance &compiler)
      : compiler(compiler), preprocessor(compiler.getPreprocessor()) {
    preprocessor.AddPragmaHandler(new Handler(*this));
  }

  void PragmaDirective(SourceLocation place, PragmaIntroducerKind) override {
    if (!isAtOpenMP())
      return;
    SmallVector<Token> line(1);
    preprocessor.LexUnexpandedToken(line.back());
    while (line.back().isNot(tok::eod))
      preprocessor.Lex(line.emplace_back());
    OpenMPDirective directive(place, ArrayRef(line).drop_front().drop_back(),
                              preprocessor);
    if (directive.isLoop && directive.obstacle.empty()) {
      line.front().setIdentifierInfo(preprocessor.getIdentifierInfo(ownPragma));
      taken.emplace(std::move(directive));
    } else if (directive.isLoop) {
      warnOfOpenMPLoop(compiler, place, directive.obstacle);
    }
    pushBack(preprocessor, line);
  }

private:
  struct Handler : PragmaHandler {
    explicit Handler(Interceptor &owner)
        : PragmaHandler(ownPragma), owner(owner) {}

    void HandlePragma(Preprocessor &preprocessor, PragmaIntroducer,
                      Token &) override {
      preprocessor.DiscardUntilEndOfDirective();
      if (auto directive = std::exchange(owner.taken, std::nullopt))
        rewriteOpenMPLoop(owner.compiler, std::move(*directive));
    }

    Interceptor &owner;
  };

  /// Reads no token, since some handlers need the file's own lexer.
  bool isAtOpenMP() const {
    const auto *lexer = static_cast<Lexer *>(preprocessor.getCurrentLexer());
    if (!lexer)
      return false;
    StringRef rest(lexer->getBufferLocation(),
                   lexer->getBuffer().end() - lexer->getBufferLocation());
    rest = rest.ltrim(" \t");
    return rest.consume_front("omp") && !rest.empty() &&
           !isAsciiIdentifierContinue(rest.front());
  }

  CompilerInstance &compiler;
  Preprocessor &preprocessor;
  std::optional<OpenMPDirective> taken;
};

} // namespace

void warnOfOpenMPLoop(CompilerInstance &compiler, SourceLocation place,
                      StringRef cause) {
  compiler.getDiagnostics().Report(place, diag::warn_fe_backend_plugin)
      << (staysOnHost + cause).str();
}

void takeOpenMPLoops(CompilerInstance &compiler) {
  compiler.getPreprocessor().addPPCallbacks(
      std::make_unique<Interceptor>(compiler));
}

} // namespace tornado::frontend
