// What OpenMP's and OpenACC's pragmas become.

#ifndef TORNADO_LIB_FRONTEND_DIRECTIVES_H
#define TORNADO_LIB_FRONTEND_DIRECTIVES_H

#include "StatementReader.h"
#include "Tokens.h"
#include "tornado/Support/LoopMark.h"

#include "llvm/ADT/StringSet.h"

namespace tornado::frontend {

inline bool isOneOf(llvm::StringRef word,
                    std::initializer_list<llvm::StringRef> words) {
  return llvm::is_contained(words, word);
}

/// A pragma that shares out the loop after it.
struct LoopDirective {
  /// What runs the loop when no device does.
  enum class Host : std::uint8_t {
    /// The thread that meets it.
    InOrder,
    /// Threads or tasks that `original` starts.
    NewThreads,
    /// The team that meets it, under `original`.
    Team,
  };
  struct Reduction {
    std::string operation, variable;
    bool isSection;

    /// Whether its operation comes from `declare reduction`.
    bool isDeclared() const;
  };

  /// These are false for a list that has no form on a device.
  bool readPrivates(const Clause &clause);
  bool readReductions(Tokens operand, const TokenWriter &writer);
  /// Adds a reason for which the iterations may have to run in order.
  void orderIf(llvm::StringRef opening, Tokens operand, llvm::StringRef closing,
               const TokenWriter &writer);

  LoopMark mark{.model = Model::OpenMP};
  Host host = Host::InOrder;
  /// The words and clauses of an OpenMP directive.
  std::vector<clang::Token> original;
  bool isSimd = false;
  /// The team waits at its end.
  bool hasBarrier = false;
  /// Clang's own code gives wrong values for one of its clauses.
  bool isMiscompiled = false;
  /// The program knows some iterations that one thread will run in order.
  bool mayCarry = false;
  /// And which thread that is.
  bool dealsIterations = false;
  unsigned collapse = 1;
  /// Empty, or a condition under which one thread runs all iterations.
  std::vector<clang::Token> inOrder;
  std::vector<std::string> privates, firstPrivates;
  /// Variables that keep the value that the sequential loop leaves in them.
  std::vector<std::string> lastPrivates;
  std::vector<Reduction> reductions;
};

/// Writes the loop that follows a directive, with an attribute.
void rewriteLoop(TokenWriter &writer, LoopDirective directive,
                 const StatementReader &statement);

/// Drops the attributes that `rewriteLoop` has given to inner loops.
std::vector<clang::Token> withoutAttributes(Tokens tokens);

/// The text of the attribute that gives a loop that mark.
std::string attributeFor(LoopMark mark);

/// Whether the tokens after `omp` are a directive for `rewriteOpenMP`. Warns of
/// one that shares out work and has to be left to Clang.
bool takesOpenMP(const TokenWriter &writer, Tokens line);
void rewriteOpenMP(TokenWriter &writer, Tokens line);

/// What one file's OpenACC directives know of those before them.
class OpenACCRewriter {
public:
  void rewrite(TokenWriter &writer, Tokens line);

private:
  void writeRegion(TokenWriter &writer, const LoopDirective &clauses,
                   Tokens statement, bool copiesScalars) const;
  std::vector<std::string> findImplicitCopies(const TokenWriter &writer,
                                              Tokens statement) const;

  /// The variables that a data or reduction clause has named.
  llvm::StringSet<> shared;
  /// The first word of the compute construct that is being read, if any.
  llvm::StringRef region;
  /// How many such directives there have been.
  unsigned atomics = 0, loops = 0;
};

} // namespace tornado::frontend

#endif // TORNADO_LIB_FRONTEND_DIRECTIVES_H
