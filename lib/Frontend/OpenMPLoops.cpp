// Replaces an OpenMP loop's pragma, as the preprocessor meets it:
//
//   #pragma omp parallel for private(t)        if (0) { end:; } else
//   for (int i = 0; i < n; ++i)          ==>   for (typeof(t) t;; ({ goto end;
//   }))
//                                              [[tornado::openmp]] for (int i
//                                              ...
//
// The outer loop runs once. It gives a private variable a scope that ends with
// the statement, in every version of C and C++, with no closing brace to place.

#include "Frontend.h"
#include "OpenMPDirective.h"
#include "tornado/Extract/LoopMark.h"

#include "clang/Basic/DiagnosticFrontend.h"
#include "clang/Lex/Pragma.h"
#include "clang/Sema/Lookup.h"
#include "llvm/Support/FormatVariadic.h"

using namespace clang;

namespace tornado::frontend {
namespace {

using Tokens = SmallVector<Token, 32>;

constexpr llvm::StringLiteral ownPragma = "tornado_openmp_loop";

/// Makes these the next tokens. Their macros have been expanded already.
void pushBack(Preprocessor &preprocessor, ArrayRef<Token> tokens) {
  auto copy = std::make_unique<Token[]>(tokens.size());
  llvm::copy(tokens, copy.get());
  preprocessor.EnterTokenStream(std::move(copy), tokens.size(),
                                /*DisableMacroExpansion=*/true,
                                /*IsReinject=*/false);
}

/// Rewrites the start of one loop nest.
class Rewriter {
public:
  Rewriter(CompilerInstance &compiler, OpenMPDirective directive,
           SourceLocation pragma, unsigned number)
      : compiler(compiler), preprocessor(compiler.getPreprocessor()),
        directive(std::move(directive)), pragma(pragma), number(number) {}

  void run() {
    readNest();
    Tokens tokens = tokenize(declarePrivates());
    if (!tokens.empty() && !compiler.getLangOpts().CPlusPlus &&
        !compiler.getLangOpts().C99)
      parseAsC99Until(tokens.back());
    llvm::append_range(tokens, nest);
    pushBack(preprocessor, tokens);
  }

private:
  /// A `for` has no scope in C89.
  void parseAsC99Until(const Token &last) const {
    LangOptions &language = compiler.getLangOpts();
    language.C99 = true;
    preprocessor.setTokenWatcher(
        [&language, end = last.getLocation()](const Token &token) {
          if (token.getLocation() == end)
            language.C99 = false;
        });
  }

  /// The text counts as a system header, so no warning is about it.
  Tokens tokenize(StringRef text) const {
    SourceManager &sources = compiler.getSourceManager();
    const FileID file = sources.createFileID(
        llvm::MemoryBuffer::getMemBufferCopy(text, openMPClausesFile),
        SrcMgr::C_System, 0, 0, sources.getExpansionLoc(pragma));
    Lexer lexer(file, sources.getBufferOrFake(file), sources,
                compiler.getLangOpts());
    Tokens tokens;
    for (Token token; lexer.LexFromRawLexer(token), token.isNot(tok::eof);) {
      if (token.is(tok::raw_identifier))
        preprocessor.LookUpIdentifierInfo(token);
      tokens.push_back(token);
    }
    return tokens;
  }

  const Token &next() {
    preprocessor.Lex(nest.emplace_back());
    return nest.back();
  }

  /// Reads up to the `)` of a `for`. A counter from outside is private.
  bool readHeader() {
    const std::size_t start = nest.size();
    int depth = 0;
    do
      depth += next().is(tok::l_paren) ? 1 : -nest.back().is(tok::r_paren);
    while (depth > 0 && nest.back().isNot(tok::eof));
    if (nest.size() > start + 2 && nest[start + 1].is(tok::identifier) &&
        nest[start + 2].is(tok::equal))
      directive.privates.push_back(preprocessor.getSpelling(nest[start + 1]));
    return nest.back().is(tok::r_paren);
  }

  /// Puts the attribute before each loop that is collapsed.
  void readNest() {
    const Tokens attribute = tokenize("[[tornado::openmp]]");
    for (unsigned depth = 0; depth < directive.collapse; ++depth) {
      for (next(); depth && nest.back().is(tok::l_brace);)
        next();
      const bool isLoop = nest.back().is(tok::kw_for);
      if (isLoop || depth == 0)
        nest.insert(nest.end() - 1, attribute.begin(), attribute.end());
      if (!isLoop || !readHeader())
        return;
    }
  }

  bool isArray(StringRef name) const {
    Sema &sema = compiler.getSema();
    const auto *variable = dyn_cast_or_null<ValueDecl>(sema.LookupSingleName(
        sema.getCurScope(), preprocessor.getIdentifierInfo(name), pragma,
        Sema::LookupOrdinaryName));
    return variable && variable->getType().getNonReferenceType()->isArrayType();
  }

  /// Declarations, each for a scope of its own, that copy a variable.
  void declareCopy(StringRef name, std::vector<std::string> &scopes) const {
    // A name means the new variable from its declarator on, so it takes two.
    if (!isArray(name)) {
      scopes.push_back(
          llvm::formatv("__typeof__({0}) __tornado_first = {0}", name));
      scopes.push_back(
          llvm::formatv("__typeof__({0}) {0} = __tornado_first", name));
      return;
    }
    scopes.push_back(llvm::formatv("const void *__tornado_first = {0}", name));
    const bool isCxx = compiler.getLangOpts().CPlusPlus;
    const std::string type = llvm::formatv(
        isCxx ? "__remove_cv(__typeof__({0}))" : "__typeof_unqual__({0})",
        name);
    const std::string check =
        isCxx ? "static_assert(__is_trivially_copyable(" + type +
                    "), \"--openmp-loops cannot copy this array\");"
              : "";
    scopes.push_back(llvm::formatv(
        "{1} {0}, *__tornado_copy = ({{ {2} __builtin_memcpy({0}, "
        "__tornado_first, sizeof {0}); &{0}; })",
        name, type, check));
  }

  std::string declarePrivates() const {
    llvm::StringSet<> done(llvm::from_range, directive.lastPrivates);
    std::vector<std::string> scopes;
    for (const std::string &name : directive.firstPrivates)
      if (done.insert(name).second)
        declareCopy(name, scopes);
    for (const std::string &name : directive.privates)
      if (done.insert(name).second)
        scopes.push_back(llvm::formatv("__typeof__({0}) {0}", name));
    if (scopes.empty() && directive.unused.empty())
      return "";
    std::string text = "if (0) {";
    for (const std::string &expression : directive.unused)
      text += " (void)(" + expression + ");";
    text += llvm::formatv(" __tornado_end{0}:; } else\n", number);
    for (const std::string &declaration : scopes)
      text += llvm::formatv("for ({0};; ({{ goto __tornado_end{1}; }))\n",
                            declaration, number);
    return text;
  }

  CompilerInstance &compiler;
  Preprocessor &preprocessor;
  OpenMPDirective directive;
  SourceLocation pragma;
  unsigned number;
  Tokens nest;
};

/// The parser owns the handler of `omp` pragmas. So this looks at each before
/// that does, and renames those that it wants to one that it handles itself.
class Interceptor : public PPCallbacks {
public:
  explicit Interceptor(CompilerInstance &compiler)
      : compiler(compiler), preprocessor(compiler.getPreprocessor()) {
    preprocessor.AddPragmaHandler(new Handler(*this));
  }

  void PragmaDirective(SourceLocation place, PragmaIntroducerKind) override {
    if (!isAtOpenMP())
      return;
    Tokens line(1);
    preprocessor.LexUnexpandedToken(line.back());
    while (line.back().isNot(tok::eod))
      preprocessor.Lex(line.emplace_back());
    OpenMPDirective directive(ArrayRef(line).drop_front().drop_back(),
                              preprocessor);
    if (directive.isLoop && directive.obstacle.empty()) {
      line.front().setIdentifierInfo(preprocessor.getIdentifierInfo(ownPragma));
      taken.emplace(std::move(directive));
    } else if (directive.isLoop) {
      compiler.getDiagnostics().Report(place, diag::warn_fe_backend_plugin)
          << "this OpenMP loop stays on the host's threads: " +
                 directive.obstacle;
    }
    pushBack(preprocessor, line);
  }

private:
  struct Handler : PragmaHandler {
    explicit Handler(Interceptor &owner)
        : PragmaHandler(ownPragma), owner(owner) {}

    void HandlePragma(Preprocessor &preprocessor, PragmaIntroducer introducer,
                      Token &) override {
      preprocessor.DiscardUntilEndOfDirective();
      if (auto directive = std::exchange(owner.taken, std::nullopt))
        Rewriter(owner.compiler, std::move(*directive), introducer.Loc,
                 owner.count++)
            .run();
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
  unsigned count = 0;
};

} // namespace

void replaceOpenMPLoops(CompilerInstance &compiler) {
  compiler.getPreprocessor().addPPCallbacks(
      std::make_unique<Interceptor>(compiler));
}

} // namespace tornado::frontend
