// Shows the compiler's reports as Clang's own diagnostics.

#include "Frontend.h"
#include "tornado/Support/LoopMark.h"

#include "clang/Basic/DiagnosticFrontend.h"
#include "clang/Basic/SourceManager.h"

#include <set>

using namespace clang;

namespace tornado::frontend {
namespace {

struct Line {
  SourceLocation place;
  std::string text;
};

struct Entry {
  Report::Severity severity;
  Line head;
  std::vector<Line> notes;
};

class Resolver {
public:
  explicit Resolver(SourceManager &sources) : sources(sources) {}

  Entry resolve(const Report &report) const {
    Entry entry{report.severity, resolve(report.message), {}};
    const ArrayRef<SourcePlace> frames = userFrames(report.message);
    for (const SourcePlace &caller :
         frames.empty() ? frames : frames.drop_front())
      if (!isSystem(caller))
        entry.notes.push_back(resolve(Message{"called from here", {caller}}));
    for (const Message &note : report.notes)
      entry.notes.push_back(resolve(note));
    return entry;
  }

private:
  SourceLocation locate(const SourcePlace &place) const {
    const OptionalFileEntryRef file =
        sources.getFileManager().getOptionalFileRef(place.file);
    if (!file || place.line == 0)
      return {};
    return sources.translateFileLineCol(*file, place.line,
                                        std::max(place.column, 1U));
  }

  bool isSystem(const SourcePlace &place) const {
    const SourceLocation location = locate(place);
    // The device library's text is in no file.
    return location.isValid() ? sources.isInSystemHeader(location)
                              : StringRef(place.file).starts_with("<tornado");
  }

  /// A fault inside the standard library is shown where the user calls it.
  ArrayRef<SourcePlace> userFrames(const Message &message) const {
    const ArrayRef<SourcePlace> frames = message.frames;
    const auto user = frames.drop_while(
        [&](const SourcePlace &place) { return isSystem(place); });
    return user.empty() ? frames : user;
  }

  Line resolve(const Message &message) const {
    const ArrayRef<SourcePlace> frames = userFrames(message);
    if (frames.empty())
      return {{}, message.text};
    const SourcePlace &place = frames.front();
    if (const SourceLocation location = locate(place); location.isValid())
      return {location, message.text};
    return {{},
            (place.file + ":" + Twine(place.line) + ": " + message.text).str()};
  }

  SourceManager &sources;
};

void emit(DiagnosticsEngine &engine, const Entry &entry) {
  switch (entry.severity) {
  case Report::Severity::Error:
    engine.Report(entry.head.place, diag::err_fe_backend_plugin)
        << entry.head.text;
    break;
  case Report::Severity::Warning:
    engine.Report(entry.head.place, diag::warn_fe_backend_plugin)
        << entry.head.text;
    break;
  case Report::Severity::Remark:
    engine.Report(entry.head.place, diag::remark_fe_backend_optimization_remark)
        << AddFlagValue("tornado") << entry.head.text;
    break;
  case Report::Severity::Missed:
    engine.Report(entry.head.place,
                  diag::remark_fe_backend_optimization_remark_missed)
        << AddFlagValue("tornado") << entry.head.text;
    break;
  }
  for (const Line &note : entry.notes)
    engine.Report(note.place, diag::note_fe_backend_plugin) << note.text;
}

} // namespace

void emitDiagnostics(CompilerInstance &compiler, ArrayRef<Report> reports) {
  SourceManager &sources = compiler.getSourceManager();
  std::vector<Entry> entries;
  for (const Fault &fault : std::exchange(pendingFaults(), {})) {
    if (fault.model != Model::Attribute) {
      entries.push_back(
          {Report::Severity::Warning,
           {fault.loop, staysOnHost(fault.model).str() + fault.problem},
           {{fault.place, "here"}}});
      continue;
    }
    entries.push_back(
        {Report::Severity::Error, {fault.place, fault.problem}, {}});
    if (fault.loop.isValid())
      entries.back().notes.push_back({fault.loop, "in this parallel loop"});
    entries.back().notes.push_back({fault.place, fault.advice});
  }
  for (const Report &report : reports)
    entries.push_back(Resolver(sources).resolve(report));

  auto lineOf = [&](const Entry &entry) {
    const SourceLocation place = sources.getExpansionLoc(entry.head.place);
    return std::pair(sources.getFileID(place),
                     place.isValid() ? sources.getExpansionLineNumber(place)
                                     : 0);
  };
  std::multimap<std::pair<FileID, unsigned>, const Entry *> sorted;
  for (const Entry &entry : entries)
    sorted.emplace(lineOf(entry), &entry);
  // One construct becomes many instructions, and a template many functions. The
  // advice tells one kind of fault from another.
  std::set<std::pair<std::pair<FileID, unsigned>, std::string>> shown;
  for (const auto &[line, entry] : sorted) {
    const bool hasAdvice =
        entry->severity == Report::Severity::Error && !entry->notes.empty();
    if (shown
            .insert(
                {line, hasAdvice ? entry->notes.back().text : entry->head.text})
            .second)
      emit(compiler.getDiagnostics(), *entry);
  }
}

} // namespace tornado::frontend
