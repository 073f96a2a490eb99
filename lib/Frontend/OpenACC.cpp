// OpenACC on one memory, with one gang whose loops have the attribute. The data
// directives then have nothing to do, and nothing is asynchronous.

#include "DataClauses.h"
#include "Directives.h"

#include "clang/Basic/DiagnosticFrontend.h"
#include "clang/Basic/OperatorPrecedence.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace clang;

namespace tornado::frontend {

static bool namesData(StringRef clause) {
  clause.consume_front("present_or_");
  return isOneOf(clause,
                 {"copy", "copyin", "copyout", "create", "pcopy", "pcopyin",
                  "pcopyout", "pcreate", "present", "no_create", "deviceptr",
                  "device_resident", "link", "attach", "reduction"});
}

static bool isClause(StringRef name) {
  return namesData(name) ||
         isOneOf(name,
                 {"async",    "auto",       "bind",          "capture",
                  "collapse", "default",    "default_async", "delete",
                  "detach",   "device",     "device_num",    "device_type",
                  "dtype",    "finalize",   "firstprivate",  "gang",
                  "host",     "if",         "if_present",    "independent",
                  "nohost",   "num_gangs",  "num_workers",   "private",
                  "read",     "self",       "seq",           "tile",
                  "update",   "use_device", "vector",        "vector_length",
                  "wait",     "worker",     "write"});
}

static void refuse(const TokenWriter &writer, const Token &token,
                   StringRef kind) {
  writer.compiler.getDiagnostics().Report(token.getLocation(),
                                          diag::err_fe_backend_plugin)
      << ("OpenACC has no " + kind + " '" + writer.spell(token) + "'").str();
}

/// A region has its own copy of each scalar that no data clause names. But
/// compilers take an update with no clause for a reduction.
std::vector<std::string>
OpenACCRewriter::findImplicitCopies(const TokenWriter &writer,
                                    Tokens statement) const {
  std::vector<std::string> assigned;
  llvm::StringSet<> leftAlone;
  for (std::size_t at = 1; at + 1 < statement.size(); ++at) {
    const Token &earlier = statement[at - 1], &later = statement[at + 1];
    const StringRef name = wordOf(statement[at]);
    if (statement[at].isNot(tok::identifier) || shared.contains(name) ||
        earlier.isOneOf(tok::period, tok::arrow, tok::coloncolon) ||
        getBinOpPrecedence(later.getKind(), true, true) != prec::Assignment)
      continue;
    const bool mayDeclare =
        !earlier.isOneOf(tok::semi, tok::l_brace, tok::r_brace, tok::l_paren,
                         tok::r_paren, tok::kw_else);
    if (mayDeclare || later.isNot(tok::equal) ||
        llvm::any_of(before(statement.drop_front(at + 1), tok::semi),
                     [&](const Token &token) { return wordOf(token) == name; }))
      leftAlone.insert(name);
    else if (!llvm::is_contained(assigned, name))
      assigned.push_back(name.str());
  }
  const DataClauses variables(writer.compiler, writer.place);
  llvm::erase_if(assigned, [&](const std::string &name) {
    return leftAlone.contains(name) || !variables.isScalar(name);
  });
  return assigned;
}

/// `statement` is what the region runs, with its directives already rewritten.
void OpenACCRewriter::writeRegion(TokenWriter &writer,
                                  const LoopDirective &clauses,
                                  Tokens statement, bool copiesScalars) const {
  const DataClauses variables(writer.compiler, writer.place);
  llvm::StringSet<> done;
  std::string text = "{";
  for (const std::string &name : clauses.privates)
    if (done.insert(name).second)
      text += DataClauses::declarePrivate(name);
  for (const std::string &name : clauses.firstPrivates)
    if (done.insert(name).second)
      text += variables.declareCopy(name);
  if (copiesScalars)
    for (const std::string &name : findImplicitCopies(writer, statement))
      if (done.insert(name).second)
        text += variables.declareCopy(name);
  writer.addText(text);
  writer.add(statement);
  writer.addText("}");
}

/// In `kernels`, any loop may be parallel.
static void writeStatement(TokenWriter &writer, const LoopDirective &clauses,
                           const StatementReader &statement, bool offersLoops) {
  const Tokens tokens = statement.tokens;
  if (!clauses.inOrder.empty()) {
    writer.addText("if (");
    writer.add(clauses.inOrder);
    writer.addText(") {");
    writer.add(withoutAttributes(tokens));
    writer.addText("} else");
  }
  for (auto [position, token] : llvm::enumerate(tokens)) {
    if (offersLoops && statement.loops.contains(position) &&
        (position == 0 || tokens[position - 1].isNot(tok::r_square)))
      writer.addText(attributeFor({Model::OpenACC, Claim::Candidate}));
    writer.add(token);
  }
}

/// What the compiler cannot copy, it checks.
static void readClause(const TokenWriter &writer, const Clause &clause,
                       LoopDirective &loop) {
  if (clause.name == "private" || clause.name == "firstprivate") {
    if (!loop.readPrivates(clause))
      loop.mark.claim = std::max(loop.mark.claim, Claim::Checked);
  } else if (clause.name == "reduction") {
    loop.readReductions(clause.operand, writer);
  } else if (clause.name == "collapse") {
    if (StringRef(writer.spell(clause.list())).getAsInteger(0, loop.collapse) ||
        loop.collapse == 0)
      loop.collapse = 1;
  } else if (clause.name == "tile") {
    loop.collapse = std::max<unsigned>(itemsOf(clause.operand).size(), 1);
  } else if (clause.name == "if") {
    loop.orderIf("!(", clause.operand, ")", writer);
  } else if (clause.name == "self" && !clause.operand.empty()) {
    loop.orderIf("(", clause.operand, ")", writer);
  } else if (namesData(clause.name) && clause.modifier() == "zero") {
    writer.warn("'zero' clears nothing, since loops share the host's memory; "
                "clear the data before the region");
  }
}

void OpenACCRewriter::rewrite(TokenWriter &writer, Tokens line) {
  if (line.empty())
    return;
  const Token first = line.consume_front();
  const StringRef name = wordOf(first);
  const bool isRegion = isOneOf(name, {"parallel", "kernels", "serial"}),
             isLoop = name == "loop" || (isRegion && consume(line, "loop"));
  if (name == "enter" || name == "exit")
    consume(line, "data");
  else if (!isRegion && !isLoop &&
           !isOneOf(name,
                    {"data", "host_data", "update", "wait", "routine",
                     "declare", "cache", "init", "shutdown", "set", "atomic"}))
    return refuse(writer, first, "directive");
  if (!line.empty() && line.front().is(tok::l_paren))
    line = after(line.drop_front(), tok::r_paren);

  LoopDirective loop{.mark = {Model::OpenACC}};
  llvm::StringSet<> names;
  for (const Clause &clause : readClauses(line)) {
    if (!isClause(clause.name))
      return refuse(writer, clause.whole.front(), "clause");
    names.insert(clause.name);
    readClause(writer, clause, loop);
    if (namesData(clause.name))
      for (const Token &token : clause.operand)
        shared.insert(wordOf(token));
  }
  atomics += name == "atomic";
  if (!isRegion && !isLoop)
    return;
  if (name == "serial")
    writer.warn("this OpenACC region stays on the host: it is serial");

  const llvm::SaveAndRestore inside(region, isRegion ? name : region);
  if (names.contains("auto") ||
      (region == "kernels" && !names.contains("independent")))
    loop.mark.claim = Claim::Candidate;
  else if (!isRegion)
    loop.mark.claim = Claim::Inner;
  const unsigned atomicsBefore = atomics, loopsBefore = loops;
  loops += isLoop;
  const StatementReader statement(writer.compiler.getPreprocessor());
  if (atomics != atomicsBefore && loop.mark.claim == Claim::Trusted)
    loop.mark.claim = Claim::Checked;

  if (name == "parallel" && loops == loopsBefore)
    writer.warn(
        "this OpenACC region stays on the host: it has no loop directive");

  TokenWriter body(writer.compiler, writer.place);
  const bool isShared = isLoop && region != "serial" && !names.contains("seq");
  if (isShared)
    rewriteLoop(body, loop, statement);
  else
    writeStatement(body, loop, statement, name == "kernels");
  if (isRegion || !isShared)
    writeRegion(writer, isShared ? LoopDirective() : loop, body.output,
                isRegion && name != "kernels");
  else
    writer.add(body.output);
  if (statement.lookahead)
    writer.add(*statement.lookahead);
}

} // namespace tornado::frontend
