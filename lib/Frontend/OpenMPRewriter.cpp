// Gives an OpenMP loop a twin with the attribute. The compiler later keeps one
// of the two, when it knows whether the twin can run on a device.
//
//   #pragma omp parallel for private(t)
//   for (int i = 0; i < n; ++i) ...
//
//   ==>   if (choice) {
//           [[tornado::openmp]] for (int i = 0; i < n; ++i) { typeof(t) t; ...
//           }
//         } else {
//           the original
//         }

#include "OpenMPDirective.h"
#include "StatementReader.h"
#include "tornado/Extract/LoopMark.h"

#include "clang/Sema/Lookup.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FormatVariadic.h"

using namespace clang;

namespace tornado::frontend {
namespace {

class Rewriter {
public:
  Rewriter(CompilerInstance &compiler, OpenMPDirective directive)
      : compiler(compiler), preprocessor(compiler.getPreprocessor()),
        directive(std::move(directive)), statement(preprocessor) {}

  void run() {
    if (const std::vector<std::size_t> loops = findLoops(); loops.empty()) {
      warnOfOpenMPLoop(compiler, directive.place,
                       "its 'for' does not follow the pragma directly");
      addOriginal();
    } else {
      addText(llvm::formatv("{{ if (__builtin_annotation(0, \"{0}\")) {{",
                            openMPChoice)
                  .str());
      addTwin(loops);
      addText("} else {");
      addOriginal();
      addText("} }");
    }
    if (statement.lookahead)
      output.push_back(*statement.lookahead);
    pushBack(preprocessor, output);
  }

private:
  /// The text counts as a system header, so no warning is about it.
  void addText(StringRef text) {
    SourceManager &sources = compiler.getSourceManager();
    const FileID file = sources.createFileID(
        llvm::MemoryBuffer::getMemBufferCopy(text, openMPClausesFile),
        SrcMgr::C_System, 0, 0, sources.getExpansionLoc(directive.place));
    Lexer lexer(file, sources.getBufferOrFake(file), sources,
                compiler.getLangOpts());
    for (Token token; lexer.LexFromRawLexer(token), token.isNot(tok::eof);) {
      if (token.is(tok::raw_identifier))
        preprocessor.LookUpIdentifierInfo(token);
      output.push_back(token);
    }
  }

  void addAnnotation(tok::TokenKind kind) {
    Token &token = output.emplace_back();
    token.startToken();
    token.setKind(kind);
    token.setLocation(directive.place);
  }

  void addOriginal() {
    if (compiler.getLangOpts().OpenMP) {
      addAnnotation(tok::annot_pragma_openmp);
      llvm::append_range(output, directive.tokens);
      addAnnotation(tok::annot_pragma_openmp_end);
    }
    llvm::append_range(output, statement.tokens);
  }

  /// Where each `for` starts that is collapsed, and perfectly nested.
  std::vector<std::size_t> findLoops() const {
    const ArrayRef<Token> tokens = statement.tokens;
    std::vector<std::size_t> starts;
    StatementReader::Body around{0, tokens.size()};
    while (starts.size() < directive.collapse) {
      const auto loop = statement.loops.lower_bound(around.begin);
      auto isWrapping = [&](std::size_t begin, std::size_t end) {
        return llvm::all_of(tokens.slice(begin, end - begin), [&](Token token) {
          return token.is(tok::annot_pragma_loop_hint) ||
                 (!starts.empty() &&
                  token.isOneOf(tok::l_brace, tok::r_brace, tok::semi));
        });
      };
      if (loop == statement.loops.end() || loop->first >= around.end ||
          !isWrapping(around.begin, loop->first) ||
          !isWrapping(loop->second.end, around.end))
        break;
      starts.push_back(loop->first);
      around = loop->second;
    }
    return starts;
  }

  /// Empty if the loop declares its counter.
  std::string counterOf(std::size_t loop) const {
    const ArrayRef<Token> header = ArrayRef(statement.tokens).drop_front(loop);
    return header.size() > 3 && header[2].is(tok::identifier) &&
                   header[3].is(tok::equal)
               ? preprocessor.getSpelling(header[2])
               : "";
  }

  bool isArray(StringRef name) const {
    Sema &sema = compiler.getSema();
    const auto *variable = dyn_cast_or_null<ValueDecl>(sema.LookupSingleName(
        sema.getCurScope(), preprocessor.getIdentifierInfo(name),
        directive.place, Sema::LookupOrdinaryName));
    return variable && variable->getType().getNonReferenceType()->isArrayType();
  }

  /// A name means the new variable from its declarator on, so it takes two.
  std::string declareCopy(StringRef name) const {
    const char *text = "__typeof__({0}) __first_{0} = {0};\n"
                       "__typeof__({0}) {0} = __first_{0};\n";
    if (isArray(name))
      text = compiler.getLangOpts().CPlusPlus
                 ? "static_assert(__is_trivially_copyable(__typeof__({0})), "
                   "\"--openmp-loops cannot copy this array\");\n"
                   "const void *__first_{0} = {0};\n"
                   "__remove_cv(__typeof__({0})) {0};\n"
                   "__builtin_memcpy({0}, __first_{0}, sizeof {0});\n"
                 : "const void *__first_{0} = {0};\n"
                   "__typeof_unqual__({0}) {0};\n"
                   "__builtin_memcpy({0}, __first_{0}, sizeof {0});\n";
    return llvm::formatv(text, name);
  }

  /// A private variable that no header names belongs to one iteration, so that
  /// nothing seems to pass through it to the next.
  void addTwin(ArrayRef<std::size_t> loops) {
    const ArrayRef<Token> tokens = statement.tokens;
    const auto [begin, end] = statement.loops.at(loops.back());
    llvm::StringSet<> done(llvm::from_range, directive.lastPrivates);
    for (const std::string &name : directive.firstPrivates)
      if (done.insert(name).second)
        addText(declareCopy(name));
    for (const std::size_t loop : loops)
      directive.privates.push_back(counterOf(loop));
    std::string outside, inside;
    for (const std::string &name : directive.privates) {
      const bool isInHeader =
          llvm::any_of(tokens.take_front(begin), [&](const Token &token) {
            return token.is(tok::identifier) &&
                   token.getIdentifierInfo()->getName() == name;
          });
      if (!name.empty() && done.insert(name).second)
        (isInHeader ? outside : inside) +=
            llvm::formatv("__typeof__({0}) {0};\n", name);
    }
    addText(outside);
    for (auto [position, token] : llvm::enumerate(tokens.take_front(begin))) {
      if (llvm::is_contained(loops, position))
        addText("[[tornado::openmp]]");
      output.push_back(token);
    }
    addText("{" + inside);
    llvm::append_range(output, tokens.slice(begin, end - begin));
    addText("}");
    llvm::append_range(output, tokens.drop_front(end));
  }

  CompilerInstance &compiler;
  Preprocessor &preprocessor;
  OpenMPDirective directive;
  const StatementReader statement;
  std::vector<Token> output;
};

} // namespace

void rewriteOpenMPLoop(CompilerInstance &compiler, OpenMPDirective directive) {
  Rewriter(compiler, std::move(directive)).run();
}

} // namespace tornado::frontend
