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

#include "OpenMPClauses.h"
#include "StatementReader.h"
#include "tornado/Support/LoopMark.h"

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
    } else if (isCancellable()) {
      warnOfOpenMPLoop(compiler, directive.place,
                       "'omp cancel' has no form on a device");
      addOriginal();
    } else {
      // Clang's own code for a conditional lastprivate gives wrong values.
      addText(llvm::formatv("{{ if (__builtin_annotation({0}, \"{1}\")) {{",
                            directive.hasConditionalLast ? 1 : 0, openMPChoice)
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

  bool isCancellable() const {
    return llvm::any_of(
        llvm::zip(statement.tokens, llvm::drop_begin(statement.tokens)),
        [&](const auto &pair) {
          const auto &[first, second] = pair;
          return first.is(tok::annot_pragma_openmp) &&
                 second.is(tok::identifier) &&
                 second.getIdentifierInfo()->getName().starts_with("cancel");
        });
  }

  /// The twin's labels must not clash with the original's.
  void declareLabels() {
    llvm::StringSet<> labels;
    for (auto [first, second] :
         llvm::zip(statement.tokens, llvm::drop_begin(statement.tokens)))
      if (first.is(tok::kw_goto) && second.is(tok::identifier) &&
          labels.insert(second.getIdentifierInfo()->getName()).second)
        addText(
            ("__label__ " + second.getIdentifierInfo()->getName() + ";").str());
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

  /// A private variable that no header names belongs to one iteration, so that
  /// nothing seems to pass through it to the next, unless something may.
  void addTwin(ArrayRef<std::size_t> loops) {
    const ArrayRef<Token> tokens = statement.tokens;
    const auto [begin, end] = statement.loops.at(loops.back());
    const OpenMPClauses clauses(compiler, directive.place);
    declareLabels();
    if (!directive.threads.empty()) {
      addText("__builtin_annotation((int)((");
      llvm::append_range(output, directive.threads);
      addText(") == 1), " + OpenMPClauses::textOf(OpenMPNote::InOrder) + ");");
    }
    llvm::StringSet<> done(llvm::from_range, directive.lastPrivates);
    for (const std::string &name : directive.firstPrivates)
      if (done.insert(name).second)
        addText(clauses.declareCopy(name) + clauses.noteCopy(name));
    for (const std::string &name : directive.lastPrivates)
      addText(clauses.noteCopy(name));
    for (const OpenMPDirective::Reduction &reduction : directive.reductions)
      addText(clauses.startReduction(reduction));
    // The counters of a simd loop keep their last values.
    if (!directive.isSimd)
      for (const std::size_t loop : loops)
        directive.privates.push_back(counterOf(loop));
    std::string outside, inside;
    for (const std::string &name : directive.privates) {
      const bool isInHeader =
          llvm::any_of(tokens.take_front(begin), [&](const Token &token) {
            return token.is(tok::identifier) &&
                   token.getIdentifierInfo()->getName() == name;
          });
      if (name.empty() || !done.insert(name).second)
        continue;
      const std::string declaration =
          llvm::formatv("__typeof__({0}) {0};\n", name);
      if (isInHeader || directive.mayCarry)
        outside += declaration + clauses.noteCopy(name);
      else
        inside += declaration;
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
    for (const OpenMPDirective::Reduction &reduction : directive.reductions)
      addText(clauses.finishReduction(reduction));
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
