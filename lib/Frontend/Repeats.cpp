// A directive's loop is parsed more than once, and Clang would say everything
// about it as often.

#include "Frontend.h"

#include <set>

using namespace clang;

namespace tornado::frontend {
namespace {

class RepeatFilter : public DiagnosticConsumer {
public:
  explicit RepeatFilter(DiagnosticsEngine &engine)
      : next(*engine.getClient()), owned(engine.takeClient()) {}

  void BeginSourceFile(const LangOptions &language,
                       const Preprocessor *preprocessor) override {
    next.BeginSourceFile(language, preprocessor);
  }
  void EndSourceFile() override {
    next.EndSourceFile();
    count();
  }

  void HandleDiagnostic(DiagnosticsEngine::Level level,
                        const Diagnostic &diagnostic) override {
    if (level != DiagnosticsEngine::Note) {
      SmallString<128> text;
      diagnostic.FormatDiagnostic(text);
      isRepeat = diagnostic.getLocation().isValid() &&
                 !seen.emplace(diagnostic.getLocation(), text.str()).second;
    }
    if (!isRepeat)
      next.HandleDiagnostic(level, diagnostic);
    count();
  }

private:
  void count() {
    NumWarnings = next.getNumWarnings();
    NumErrors = next.getNumErrors();
  }

  DiagnosticConsumer &next;
  std::unique_ptr<DiagnosticConsumer> owned;
  std::set<std::pair<SourceLocation, std::string>> seen;
  bool isRepeat = false;
};

} // namespace

void dropRepeatedDiagnostics(CompilerInstance &compiler) {
  DiagnosticsEngine &engine = compiler.getDiagnostics();
  engine.setClient(new RepeatFilter(engine));
}

} // namespace tornado::frontend
