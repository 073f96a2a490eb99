// Gives a directive's loop a twin with the attribute. Where OpenMP can run the
// loop too, the compiler later keeps one of the two, or both.
//
//   #pragma omp parallel for private(t)
//   for (int i = 0; i < n; ++i) ...
//
//   ==>   if (choice) {
//           [[attribute]] for (int i = 0; i < n; ++i) { typeof(t) t; ... }
//         } else {
//           the original
//         }

#include "DataClauses.h"
#include "DeclaredReductions.h"

#include "llvm/ADT/SmallVectorExtras.h"

using namespace clang;

namespace tornado::frontend {
namespace {

using Host = LoopDirective::Host;

/// The position of each OpenMP directive whose name starts so.
SmallVector<std::size_t> findOpenMP(Tokens tokens, StringRef name) {
  SmallVector<std::size_t> found;
  for (std::size_t at = 0; at + 1 < tokens.size(); ++at)
    if (tokens[at].is(tok::annot_pragma_openmp) &&
        wordOf(tokens[at + 1]).starts_with(name))
      found.push_back(at);
  return found;
}

/// The two phases of a scan mean the same in the order of the text.
std::vector<Token> withoutScan(Tokens tokens) {
  const SmallVector<std::size_t> scans = findOpenMP(tokens, "scan");
  if (scans.empty())
    return tokens;
  std::vector<Token> rest = tokens.take_front(scans.front());
  llvm::append_range(rest, after(tokens.drop_front(scans.front()),
                                 tok::annot_pragma_openmp_end));
  return rest;
}

class Rewriter {
public:
  Rewriter(TokenWriter &writer, LoopDirective directive,
           const StatementReader &statement)
      : writer(writer), directive(std::move(directive)), statement(statement),
        tokens(statement.tokens), clauses(writer.compiler, writer.place),
        loops(findLoops()) {}

  void run() {
    if (loops.empty())
      return leave("its 'for' does not follow the pragma directly");
    if (!findOpenMP(tokens, "cancel").empty())
      return leave("'omp cancel' has no form on a device");
    for (const LoopDirective::Reduction &reduction : directive.reductions)
      if (reduction.isDeclared() && !clauses.mayCopyBytes(reduction.variable))
        return leave("it reduces '" + reduction.variable +
                     "', which is not trivial to copy");
    if (directive.dealsIterations &&
        llvm::any_of(tokens, [](const Token &token) {
          return wordOf(token) == "omp_get_thread_num";
        }))
      return leave(dealtIterations);
    if (directive.host == Host::Team)
      return addForTeam();
    if (directive.host == Host::InOrder || directive.isMiscompiled)
      return addAlone();
    addChoice(DeclaredReductions(directive).empty() ? HostRun::Threads
                                                    : HostRun::Twin);
    if (!directive.inOrder.empty()) {
      writer.addText("__builtin_annotation((int)(");
      writer.add(directive.inOrder);
      writer.addText("), " + DataClauses::textOf(OpenMPNote::InOrder) + ");");
    }
    addTwin(/*isMarked=*/true, /*hasNotes=*/true);
    writer.addText("} else {");
    addOriginal();
    writer.addText("} }");
  }

private:
  void leave(StringRef cause) {
    writer.warn(staysOnHost(directive.mark.model) + cause);
    addOriginal();
  }

  void addChoice(HostRun choice) {
    writer.addText("{ if (__builtin_annotation(" +
                   Twine(static_cast<int>(choice)) + ", \"" + openMPChoice +
                   "\")) {");
  }

  void addOriginal() {
    if (!directive.original.empty())
      writer.addOpenMP("", directive.original);
    writer.add(withoutAttributes(tokens));
  }

  /// One thread of the team takes all iterations. What belongs to that thread
  /// is then common to them, so they are checked.
  void addForTeam() {
    directive.mark.claim = Claim::Checked;
    addChoice(HostRun::Team);
    addOnMaster(/*isMarked=*/true);
    writer.addText("} else {");
    if (directive.isMiscompiled)
      addOnMaster(/*isMarked=*/false);
    else
      addOriginal();
    writer.addText("} }");
  }

  void addOnMaster(bool isMarked) {
    writer.addOpenMP("master");
    writer.addText("{");
    addTwin(isMarked, /*hasNotes=*/false);
    writer.addText("}");
    if (directive.hasBarrier)
      writer.addOpenMP("barrier");
  }

  /// The twin also serves the host. With no notes of what threads would have
  /// copied, it is checked if there is any such thing.
  void addAlone() {
    if (directive.mark.claim == Claim::Trusted &&
        (directive.mayCarry || !directive.firstPrivates.empty() ||
         !directive.lastPrivates.empty() ||
         llvm::any_of(directive.reductions, [&](const auto &reduction) {
           return !clauses.isScalar(reduction.variable);
         })))
      directive.mark.claim = Claim::Checked;
    writer.addText("{");
    if (!directive.inOrder.empty()) {
      writer.addText("if (");
      writer.add(directive.inOrder);
      writer.addText(") {");
      addTwin(/*isMarked=*/false, /*hasNotes=*/false);
      writer.addText("} else");
    }
    writer.addText("{");
    addTwin(/*isMarked=*/true, /*hasNotes=*/false);
    writer.addText("} }");
  }

  /// The twin's labels must not clash with the original's.
  void declareLabels() {
    llvm::StringSet<> labels;
    for (auto [first, second] : llvm::zip(tokens, llvm::drop_begin(tokens)))
      if (first.is(tok::kw_goto) && second.is(tok::identifier) &&
          labels.insert(wordOf(second)).second)
        writer.addText("__label__ " + wordOf(second) + ";");
  }

  /// Where each `for` starts that is collapsed, and perfectly nested.
  std::vector<std::size_t> findLoops() const {
    std::vector<std::size_t> starts;
    StatementReader::Body around{0, tokens.size()};
    const unsigned depth =
        DeclaredReductions(directive).empty() ? directive.collapse : 1;
    while (starts.size() < depth) {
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
    const Tokens header = tokens.drop_front(loop);
    return header.size() > 3 && header[2].is(tok::identifier) &&
                   header[3].is(tok::equal)
               ? wordOf(header[2]).str()
               : "";
  }

  /// A private variable that no header names belongs to one iteration, so that
  /// nothing seems to pass through it to the next, unless something may.
  /// Returns the declarations of those.
  std::string addPrivates(Tokens headers, bool hasNotes) {
    auto note = [&](StringRef name) {
      return hasNotes ? clauses.noteCopy(name) : "";
    };
    llvm::StringSet<> done(llvm::from_range, directive.lastPrivates);
    for (const std::string &name : directive.firstPrivates)
      if (done.insert(name).second)
        writer.addText(clauses.declareCopy(name) + note(name));
    for (const std::string &name : directive.lastPrivates)
      writer.addText(note(name));
    std::vector<std::string> privates = directive.privates;
    // The counters of a simd loop keep their last values.
    if (!directive.isSimd)
      for (const std::size_t loop : loops)
        privates.push_back(counterOf(loop));
    std::string inside;
    for (const std::string &name : privates) {
      if (name.empty() || !done.insert(name).second)
        continue;
      if (directive.mayCarry || llvm::any_of(headers, [&](const Token &token) {
            return wordOf(token) == name;
          }))
        writer.addText(DataClauses::declarePrivate(name) + note(name));
      else
        inside += DataClauses::declarePrivate(name);
    }
    return inside;
  }

  void addTwin(bool isMarked, bool hasNotes) {
    const auto [begin, end] = statement.loops.at(loops.back());
    const Tokens headers = tokens.take_front(begin);
    declareLabels();
    const std::string inside = addPrivates(headers, hasNotes);
    // An inner loop's variables may not have been declared yet.
    const auto reductions = llvm::filter_to_vector<2>(
        directive.reductions, [&](const auto &reduction) {
          return !reduction.isDeclared() && !StatementReader::isReading();
        });
    for (const LoopDirective::Reduction &reduction : reductions)
      writer.addText(clauses.startReduction(reduction, hasNotes));

    std::vector<Token> body = tokens.slice(begin, end - begin);
    if (directive.isMiscompiled)
      body = withoutScan(body);
    auto addLoop = [&](bool marks, const Twine &opening, const Twine &closing) {
      for (auto [position, token] : llvm::enumerate(headers)) {
        if (marks && llvm::is_contained(loops, position))
          writer.addText(attributeFor(directive.mark));
        writer.add(token);
      }
      writer.addText("{" + inside + opening);
      writer.add(marks ? body : withoutAttributes(body));
      writer.addText(closing + "}");
      writer.add(tokens.drop_front(end));
    };
    if (const DeclaredReductions declared(directive);
        isMarked && !declared.empty())
      declared.write(writer, headers, addLoop);
    else
      addLoop(isMarked, "", "");
    for (const LoopDirective::Reduction &reduction : reductions)
      writer.addText(clauses.finishReduction(reduction));
  }

  TokenWriter &writer;
  LoopDirective directive;
  const StatementReader &statement;
  const Tokens tokens;
  const DataClauses clauses;
  const std::vector<std::size_t> loops;
};

} // namespace

std::vector<Token> withoutAttributes(Tokens tokens) {
  std::vector<Token> rest;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    const Tokens attribute =
        tokens[at].is(tok::l_square)
            ? before(tokens.drop_front(at + 1), tok::r_square)
            : Tokens();
    const Tokens operand =
        after(attribute.drop_front(!attribute.empty()), tok::l_paren);
    std::uint32_t bits = 0;
    const bool isInner =
        operand.size() == 3 && wordOf(attribute[1]) == "tornado" &&
        operand[0].is(tok::numeric_constant) &&
        !StringRef(operand[0].getLiteralData(), operand[0].getLength())
             .getAsInteger(10, bits) &&
        LoopMark::decode(bits).value_or(LoopMark()).claim >= Claim::Inner;
    if (isInner)
      at += attribute.size() + 1;
    else
      rest.push_back(tokens[at]);
  }
  return rest;
}

void rewriteLoop(TokenWriter &writer, LoopDirective directive,
                 const StatementReader &statement) {
  Rewriter(writer, std::move(directive), statement).run();
}

} // namespace tornado::frontend
