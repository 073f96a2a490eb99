// Takes an OpenMP directive apart. There is one memory and one team, so the
// constructs for devices become those that mean the same on the host.
//
//   target teams distribute parallel for   ==>   target; parallel for
//   teams; distribute                      ==>   parallel if(0); for nowait

#include "Directives.h"

using namespace clang;

namespace tornado::frontend {
namespace {

using Host = LoopDirective::Host;

class Directive {
public:
  Directive(const TokenWriter &context, Tokens line) : context(context) {
    isTarget = consume(line, "target");
    if (isTarget && !line.empty() &&
        isOneOf(wordOf(line.front()), {"data", "enter", "exit", "update"})) {
      isTarget = false;
      return;
    }
    isTeams = consume(line, "teams");
    isDistribute = consume(line, "distribute");
    isParallel = consume(line, "parallel");
    for (const StringRef word : {"master", "masked", "sections"})
      if (consume(line, word))
        part = word;
    for (const StringRef word : {"for", "loop", "taskloop"})
      if (consume(line, word))
        sharing = word;
    loop.isSimd = consume(line, "simd");
    clauses = readClauses(line);
    if (isLoop())
      readLoop();
    else if (isParallel && part == "sections")
      obstacle = "sections have no form on a device";
  }

  bool isLoop() const {
    return isDistribute || !sharing.empty() || (isTarget && loop.isSimd);
  }
  bool isTaken() const {
    return isLoop() || isTarget || isTeams || (isParallel && obstacle.empty());
  }
  /// Such a directive cannot be left as it is, since it may lie in a `teams`.
  bool isForDevice() const { return isTarget || isTeams || isDistribute; }

  void write(TokenWriter &writer) {
    if (isTarget)
      writeTarget(writer);
    if (isLoop() && obstacle.empty()) {
      const StatementReader statement(writer.compiler.getPreprocessor());
      rewriteLoop(writer, std::move(loop), statement);
      if (statement.lookahead)
        writer.add(*statement.lookahead);
      return;
    }
    if (isLoop())
      return writer.addOpenMP("", loop.original);
    if (isTeams)
      writer.addOpenMP("parallel if(0)",
                       select({"private", "firstprivate", "shared", "default",
                               "reduction", "allocate"}));
    else if (isParallel)
      writer.addOpenMP("parallel " + part, selectForHost());
    if (obstacle.empty())
      writer.addText("if (__builtin_annotation(0, \"" +
                     (isParallel ? parallelNote : targetNote) + "\")) {} else");
  }

  /// Why it has to be left to OpenMP. Empty if it need not be.
  std::string obstacle;

private:
  std::vector<Token> select(std::initializer_list<StringRef> names) const {
    std::vector<Token> tokens;
    for (const Clause &clause : clauses)
      if (isOneOf(clause.name, names))
        llvm::append_range(tokens, clause.whole);
    return tokens;
  }

  bool isForHost(const Clause &clause) const {
    if (clause.name == "if")
      return isOneOf(clause.modifier(), {"parallel", "simd", "taskloop"}) ||
             (clause.modifier().empty() &&
              (isParallel || sharing == "taskloop"));
    if (isOneOf(clause.name, {"shared", "default"}))
      return isParallel || isTeams || sharing == "taskloop";
    return !(isTarget && clause.name == "nowait") &&
           !isOneOf(clause.name,
                    {"map", "device", "defaultmap", "is_device_ptr",
                     "has_device_addr", "depend", "uses_allocators",
                     "num_teams", "thread_limit", "dist_schedule", "bind"});
  }

  std::vector<Token> selectForHost() const {
    std::vector<Token> tokens;
    for (const Clause &clause : clauses)
      if (isForHost(clause))
        llvm::append_range(tokens, clause.whole);
    return tokens;
  }

  /// Clang's `target` still gives the region its own copies of scalars. It ends
  /// before the next statement, which `nowait` allows.
  void writeTarget(TokenWriter &writer) const {
    TokenWriter own(writer.compiler, writer.place);
    own.add(select({"map", "is_device_ptr", "has_device_addr", "depend",
                    "uses_allocators"}));
    if (!isLoop() && !isTeams && !isParallel)
      own.add(select({"private", "firstprivate", "allocate", "in_reduction"}));
    for (const Clause &clause : clauses) {
      if (clause.name == "defaultmap" && clause.modifier() != "none" &&
          context.spell(clause.operand) != "none")
        own.add(clause.whole);
      if (!isOneOf(clause.name, {"reduction", "lastprivate", "linear"}))
        continue;
      for (const Tokens item : itemsOf(
               clause.name == "reduction" ? after(clause.operand, tok::colon)
               : clause.name == "linear"  ? before(clause.operand, tok::colon)
                                          : clause.list()))
        if (item.size() == 1 &&
            llvm::none_of(own.output, [&](const Token &token) {
              return wordOf(token) == wordOf(item[0]);
            }))
          own.addText("map(tofrom: " + wordOf(item[0]) + ")");
    }
    writer.addOpenMP("target", own.output);
  }

  void readLoop() {
    for (const Clause &clause : clauses)
      if (isForHost(clause) && !readClause(clause) && obstacle.empty())
        obstacle = ("its clause '" + clause.name +
                    (clause.operand.empty()
                         ? ""
                         : "(" + context.spell(clause.operand) + ")") +
                    "' has no form on a device")
                       .str();
    if (!part.empty() && !isParallel)
      obstacle = ("it is combined with '" + part + "'").str();

    const bool bindsThread = llvm::any_of(clauses, [&](const Clause &clause) {
      return clause.name == "bind" && context.spell(clause.operand) == "thread";
    });
    std::string words = "for";
    loop.host = Host::NewThreads;
    if (sharing == "taskloop") {
      words = ((isParallel ? "parallel " : "") + part + " taskloop").str();
    } else if (isParallel || (isTeams && sharing == "loop")) {
      words = "parallel for";
    } else if (isTarget || isTeams) {
      words = isTeams ? "parallel for" : "for";
      loop.host = Host::InOrder;
    } else if (sharing == "loop" &&
               (bindsThread || StatementReader::isReading())) {
      loop.host = Host::InOrder;
      loop.mark.claim = Claim::Inner;
    } else {
      loop.host = Host::Team;
      loop.hasBarrier &= !isDistribute;
    }
    TokenWriter original(context.compiler, context.place);
    original.addText(words + (loop.isSimd ? " simd" : ""));
    original.add(selectForHost());
    if (isTeams && loop.host == Host::InOrder)
      original.addText("num_threads(1)");
    loop.original = std::move(original.output);
  }

  bool readClause(const Clause &clause) {
    const std::string text = context.spell(clause.operand);
    if (isOneOf(clause.name, {"private", "firstprivate", "lastprivate"}))
      return loop.readPrivates(clause);
    if (clause.name == "reduction")
      return loop.readReductions(clause.operand, context);
    if (clause.name == "default")
      return text == "shared" || text == "none";
    if (unsigned count = 0; clause.name == "collapse") {
      // With any other operand, the compiler still finds the inner loops.
      loop.collapse =
          StringRef(text).getAsInteger(0, count) ? 1 : std::max(count, 1U);
    } else if (clause.name == "num_threads") {
      if (StringRef(text).getAsInteger(0, count) || count == 1)
        loop.orderIf("(", clause.operand, ") == 1", context);
    } else if (clause.name == "if") {
      loop.orderIf("!(", clause.list(), ")", context);
    } else if (clause.name == "schedule") {
      const Tokens kind =
          clause.modifier().empty() ? clause.operand : clause.list();
      loop.mayCarry |= kind.size() > 1 || text == "runtime";
      loop.dealsIterations = kind.size() > 1 && wordOf(kind[0]) == "static";
    } else if (clause.name == "nowait") {
      loop.hasBarrier = false;
    } else {
      return isOneOf(clause.name,
                     {"shared", "proc_bind", "order", "simdlen", "safelen",
                      "aligned", "nontemporal", "grainsize", "num_tasks",
                      "nogroup", "untied", "mergeable", "final", "priority",
                      "allocate"});
    }
    return true;
  }

  const TokenWriter &context;
  bool isTarget = false, isTeams = false, isDistribute = false,
       isParallel = false;
  /// The words that say which threads take part, and how they share a loop.
  StringRef part, sharing;
  SmallVector<Clause> clauses;
  LoopDirective loop{.hasBarrier = true};
};

} // namespace

bool takesOpenMP(const TokenWriter &writer, Tokens line) {
  const Directive directive(writer, line);
  if (directive.obstacle.empty())
    return directive.isTaken();
  writer.warn((directive.isLoop() ? staysOnHost(Model::OpenMP)
                                  : StringRef(regionStaysOnHost)) +
              directive.obstacle);
  return directive.isForDevice();
}

void rewriteOpenMP(TokenWriter &writer, Tokens line) {
  Directive(writer, line).write(writer);
}

} // namespace tornado::frontend
