#include "Inliner.h"
#include "Steps.h"
#include "tornado/Extract/OpenMP.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace tornado {
namespace extract {

Loops::Loops(Function &function) : dominators(function), info(dominators) {
  for (Loop *loop : info)
    if (findMarker(*loop->getHeader(), Marker::Parallel) &&
        loop->getLoopPreheader() == &function.getEntryBlock() &&
        loop->getExitBlock())
      outer = loop;
}

bool Loops::isInvariant(const Value *value) const {
  return !isa<AllocaInst>(value) && outer->isLoopInvariant(value);
}

namespace {

struct MarkedLoop {
  Loop *loop;
  LoopMark mark;
  DebugLoc start;
  /// See LoopSite::header.
  BasicBlock *lead = nullptr;
};

/// The user's name for the function that a loop is written in. Clang has moved
/// each OpenMP region into one of its own.
std::string functionNameOf(const Function &function, const DebugLoc &start) {
  const Function *outer = &function;
  while (isOutlined(*outer))
    if (const auto user = find_if(outer->users(), IsaPred<Instruction>);
        user != outer->user_end())
      outer = cast<Instruction>(*user)->getFunction();
    else
      break;
  if (start && outer->getSubprogram())
    return (outer == &function ? start->getScope()->getSubprogram()
                               : outer->getSubprogram())
        ->getName()
        .str();
  return demangle(outer->getName());
}

/// A message about a parallel algorithm's loop belongs where that is called.
mlir::Location withCallers(mlir::Location location, const Function &function,
                           unsigned depth = 0) {
  const auto user = find_if(function.users(), IsaPred<CallBase>);
  if (depth == 8 || user == function.user_end() ||
      !function.getName().starts_with("_Z") ||
      !(function.getName().contains("7tornado6stdpar") ||
        function.getName().starts_with("_ZSt")))
    return location;
  const auto *call = cast<CallBase>(*user);
  return mlir::CallSiteLoc::get(
      location,
      withCallers(toLocation(location.getContext(), call->getDebugLoc()),
                  *call->getFunction(), depth + 1));
}

/// A function's name with its template arguments, if it has any.
std::string instanceOf(const Function &function) {
  const std::string symbol = function.getName().str();
  ItaniumPartialDemangler demangler;
  if (demangler.partialDemangle(symbol.c_str()))
    return "";
  const std::unique_ptr<char, decltype(&std::free)> name(
      demangler.getFunctionName(nullptr, nullptr), &std::free);
  // A lambda's name has the parameters of the function around it.
  std::string brief;
  int depth = 0;
  for (const char c : StringRef(name ? name.get() : "")) {
    depth += c == '(';
    if (depth == 0)
      brief += c;
    depth -= c == ')';
  }
  return StringRef(brief).contains('<') ? brief : "";
}

/// While it exists, the errors that loops share with thread-level tasks speak
/// of a task.
class TaskWording {
public:
  explicit TaskWording(mlir::MLIRContext *context)
      : handler(context, [](mlir::Diagnostic &diagnostic) {
          reword(diagnostic);
          for (mlir::Diagnostic &note : diagnostic.getNotes())
            reword(note);
          return failure();
        }) {}

private:
  static void reword(mlir::Diagnostic &diagnostic) {
    const std::string text = diagnostic.str();
    const auto [before, after] = StringRef(text).split("parallel loop");
    if (before.size() == text.size())
      return;
    for (mlir::DiagnosticArgument &part : diagnostic.getArguments())
      part = mlir::DiagnosticArgument(StringRef());
    diagnostic << before + "thread-level task" + after;
  }

  mlir::ScopedDiagnosticHandler handler;
};

class Extractor {
public:
  Extractor(Module &host, mlir::ModuleOp nests, const Sources &sources)
      : nests(nests), inliner(host, sources, optimizer) {}

  std::optional<ExtractedNest> extract(const MarkedLoop &marked) {
    const DebugLoc &start = marked.start;
    LoopSite site{
        .mark = marked.mark, .header = marked.lead, .location = start};
    const Function &host = *marked.loop->getHeader()->getParent();
    mlir::Location location = toLocation(nests.getContext(), start);
    if (site.mark.model == Model::Algorithm)
      location = withCallers(location, host);
    const Leniency leniency(site.mark, location);
    Function *function = outline(*marked.loop, site, nests.getContext());
    if (function && site.mark.claim == Claim::Exclusive)
      dropExclusion(*function);
    return finish(function, std::move(site), host, location, leniency);
  }

  std::optional<ExtractedNest> extract(Function &task) {
    LoopSite site{.task = &task};
    if (DISubprogram *source = task.getSubprogram())
      site.location =
          DILocation::get(task.getContext(), source->getLine(), 1, source);
    const mlir::Location location =
        toLocation(nests.getContext(), site.location);
    const TaskWording wording(nests.getContext());
    Function *function = outlineThreads(task, site);
    return finish(function, site, task, location,
                  Leniency(site.mark, location));
  }

  std::optional<ExtractedNest> extract(Follower follower) {
    Function &host = *follower.header->getParent();
    const LoopInfo loops{DominatorTree(host)};
    Loop &loop = *loops.getLoopFor(follower.header);
    LoopSite site{.mark = {Model::Follower, Claim::Checked},
                  .location = follower.isStatements
                                  ? follower.header->front().getDebugLoc()
                                  : loop.getStartLoc()};
    const mlir::Location location =
        toLocation(nests.getContext(), site.location);
    const Leniency leniency(site.mark, location);
    Function *function = outline(loop, site, nests.getContext());
    if (!function)
      return std::nullopt;
    function->addFnAttr(provedAttr);
    function->addFnAttr(checkedAttr);
    if (follower.isStatements)
      function->addFnAttr(statementsAttr);
    IRBuilder<> top(
        &*function->front().getSingleSuccessor()->getFirstInsertionPt());
    top.SetCurrentDebugLocation(site.location);
    createMarker(top, Marker::Parallel, top.getVoidTy(), {});
    return finish(function, std::move(site), host, location, leniency);
  }

private:
  /// Far more rounds than any chain of pointers or depth of nest needs.
  static constexpr int maxRounds = 64;

  std::optional<ExtractedNest> finish(Function *function, LoopSite site,
                                      const Function &host,
                                      mlir::Location location,
                                      const Leniency &leniency) {
    const DebugLoc start = site.location;
    if (!function || failed(inlineAll(*function, location)))
      return std::nullopt;
    if (site.mark.model == Model::OpenMP && answerThreadQueries(*function))
      function->addFnAttr(checkedAttr);
    const bool isProved = function->hasFnAttribute(provedAttr),
               isChecked = function->hasFnAttribute(checkedAttr);
    const bool isFollower = site.mark.model == Model::Follower;
    if (isFollower)
      fuseAsHostDoes(*function, host);
    simplify(*function);
    if ((site.mark.model == Model::OpenMP ||
         site.mark.model == Model::OpenACC) &&
        dropGuardedCalls(*function))
      simplify(*function);
    if (function->hasFnAttribute(statementsAttr))
      if (Loops loops(*function); loops.outer)
        readWhereCurrent(loops);
    function = passGlobals(function, site);
    optimizer.run(*function, "lcssa");

    Loops loops(*function);
    if (!loops.outer && site.task) {
      mlir::emitError(location, "this thread-level task never returns");
      return std::nullopt;
    }
    if (!loops.outer) {
      // A loop that cannot reach a second iteration is simply left to the host.
      if (any_of(loops.info, [](Loop *left) {
            return findMarker(*left->getHeader(), Marker::Parallel);
          }))
        mlir::emitWarning(location,
                          "tornado-cc cannot separate this parallel loop from "
                          "the code around it, so it stays on the host");
      return std::nullopt;
    }
    if (failed(checkRefusals(loops, location)) ||
        (site.task && failed(checkThreads(loops, location))) ||
        (isFollower && hasInexactMaths(loops, host)))
      return std::nullopt;
    const bool hasAtomics = function->hasFnAttribute(atomicAttr);
    if (hasAtomics) {
      if (failed(expandAtomics(loops, location)))
        return std::nullopt;
      optimizer.run(*function, "loop-simplify,lcssa");
      loops = Loops(*function);
    }
    const std::string name = functionNameOf(host, start);
    mlir::func::FuncOp result = translate(loops, nests,
                                          symbolFor(name,
                                                    site.task    ? "_task"
                                                    : isFollower ? "_host"
                                                                 : "_line",
                                                    start),
                                          location);
    if (result && leniency.hasRefused)
      result.erase();
    if (!result || leniency.hasRefused)
      return std::nullopt;
    result->setAttr(sourceNameAttrName,
                    mlir::StringAttr::get(nests.getContext(), name));
    if (const std::string instance = instanceOf(host); !instance.empty())
      result->setAttr(instanceAttrName,
                      mlir::StringAttr::get(nests.getContext(), instance));
    if (isFollower)
      mark(result, followerAttrName);
    if (site.isSearch)
      mark(result, searchAttrName);
    if (site.task)
      mark(result, threadLevelAttrName);
    else if (site.mark.claim == Claim::Exclusive || hasAtomics)
      mark(result, atomicAttrName);
    if (!isProved)
      mark(result, uncheckedAttrName);
    if (!isChecked)
      mark(result, trustedAttrName);
    return ExtractedNest{std::move(site), result};
  }

  std::string symbolFor(StringRef function, const char *kind,
                        const DebugLoc &start) const {
    std::string stem =
        function.take_while([](char c) { return isAlnum(c) || c == '_'; })
            .ltrim('_')
            .str();
    stem = (stem.empty() || isDigit(stem[0]) ? "loop" : stem) + kind +
           utostr(start ? start.getLine() : 0);
    std::string symbol = stem;
    for (unsigned copy = 2; mlir::ModuleOp(nests).lookupSymbol(symbol); ++copy)
      symbol = stem + "_" + utostr(copy);
    return symbol;
  }

  /// LLVM's pass would also move the load of the counter out of the loop.
  void threadJumps(Function &function) {
    constexpr StringLiteral pinned = "tornado.pinned";
    auto pinLoads = [&](bool pins) {
      for (Instruction &instruction : instructions(function))
        if (auto *load = dyn_cast<LoadInst>(&instruction);
            load && (pins ? load->isSimple() : load->hasMetadata(pinned))) {
          load->setVolatile(pins);
          load->setMetadata(pinned, pins ? MDNode::get(load->getContext(), {})
                                         : nullptr);
        }
    };
    pinLoads(true);
    optimizer.run(function, "jump-threading");
    pinLoads(false);
  }

  /// A path that leaves a search must first be told from the others, with which
  /// it shares Clang's clean-up blocks.
  LogicalResult inlineAll(Function &function, mlir::Location location) {
    const bool isSearch = function.hasFnAttribute(searchAttr);
    if (isSearch) {
      markAnnotatedLoops(function);
      optimizer.run(function, "sroa<modify-cfg>");
      threadJumps(function);
    }
    if (failed(inliner.run(function, location)))
      return failure();
    if (isSearch)
      leaveAtEveryTrap(function);
    if (function.hasFnAttribute(threadsAttr)) {
      lowerContextCalls(function);
      optimizer.run(function, gentleCleanup);
    }
    const FailureOr<bool> asks = answerRequests(function, location);
    if (asks.value_or(false))
      optimizer.run(function, gentleCleanup);
    return success(succeeded(asks));
  }

  /// Each step exposes work for the others: a hoisted pointer makes a bound
  /// invariant, and a counted loop makes the loads inside it safe to hoist.
  bool takeStep(Function &function) {
    Loops loops(function);
    if (!loops.outer)
      return false;
    bool changed = hoistInvariants(loops, optimizer.aliases(function));
    while (hoistLoads(loops)) {
      changed = true;
      hoistInvariants(loops, optimizer.aliases(function));
    }
    return countLoops(loops) || changed ||
           splitPointerChoices(loops, /*final=*/false) ||
           expandMemoryIntrinsics(function, /*all=*/false) ||
           (!function.hasFnAttribute(threadsAttr) && promoteCells(loops)) ||
           splitPackedValues(loops);
  }

  void settle(Function &function) {
    for (int round = 0; round < maxRounds && takeStep(function); ++round)
      optimizer.run(function, gentleCleanup);
  }

  /// A directive's loop should not stay on the host for a timer or a log line
  /// that is switched off.
  bool dropGuardedCalls(Function &function) {
    bool changed = false;
    for (Loops loops(function);
         loops.outer && requireRefusedCodeUnreached(loops);
         loops = Loops(function), changed = true)
      optimizer.run(function, gentleCleanup);
    return changed;
  }

  void settleAndClean(Function &function) {
    settle(function);
    if (Loops loops(function); loops.outer)
      shieldCarriedValues(loops);
    optimizer.run(function, thoroughCleanup);
    unshield(function, /*withConstants=*/false);
  }

  bool unrollOverCopies(Function &function) {
    if (Loops loops(function);
        !loops.outer || !requestUnrollingOverCopies(loops))
      return false;
    optimizer.run(function, "loop(loop-unroll-full)");
    optimizer.run(function, gentleCleanup);
    return true;
  }

  void simplify(Function &function) {
    while (foldLongDoubles(function)) {
      optimizer.run(function, "loop(loop-unroll-full)");
      optimizer.run(function, gentleCleanup);
    }
    if (expandWideDivisions(function))
      optimizer.run(function, gentleCleanup);
    if (any_of(instructions(function),
               [](Instruction &each) { return each.isAtomic(); })) {
      settle(function);
      if (Loops loops(function); loops.outer && dropAtomics(loops))
        optimizer.run(function, gentleCleanup);
    }
    settleAndClean(function);
    if (expandMemoryIntrinsics(function, /*all=*/true))
      optimizer.run(function, gentleCleanup);
    settle(function);
    while (unrollOverCopies(function))
      settle(function);
    settleAndClean(function);
    // Only now may a struct's members have been seen to be used apart.
    if (Loops loops(function); loops.outer && splitPackedValues(loops)) {
      optimizer.run(function, gentleCleanup);
      settleAndClean(function);
    }
    while (expandOperations(function) ||
           expandMemoryIntrinsics(function, /*all=*/true))
      optimizer.run(function, finalCleanup);
    optimizer.run(function, "lower-switch");
    splitWideIntegers(function);
    optimizer.run(function, finalCleanup);
    if (ReversePostOrderTraversal<Function *> order(&function);
        containsIrreducibleCFG<BasicBlock *>(order, Loops(function).info))
      optimizer.run(function, makeReducible);
    unshield(function, /*withConstants=*/true);
    if (Loops loops(function); loops.outer)
      hoistInvariants(loops, optimizer.aliases(function));
    for (bool again = true; again;) {
      Loops loops(function);
      again = loops.outer && splitPointerChoices(loops, /*final=*/true);
    }
  }

  mlir::ModuleOp nests;
  Optimizer optimizer;
  Inliner inliner;
};

void collectOutermost(Loop &loop, SmallVectorImpl<MarkedLoop> &found) {
  SmallVector<BasicBlock *> latches;
  loop.getLoopLatches(latches);
  for (BasicBlock *latch : latches)
    if (const auto mark = loopMarkOf(*latch->getTerminator())) {
      found.push_back({&loop, *mark, loopLocation(*latch->getTerminator())});
      return;
    }
  for (Loop *inner : loop)
    collectOutermost(*inner, found);
}

bool isAmong(const Loop &loop, ArrayRef<ExtractedNest> nests) {
  return any_of(nests, [&](const ExtractedNest &nest) {
    return nest.site.header == loop.getHeader();
  });
}

/// Removes the copies, markers and library functions that extraction added.
void removeAdditions(Module &host,
                     const SmallPtrSetImpl<GlobalValue *> &original) {
  SmallVector<GlobalValue *> added;
  for (Function &function : host)
    if (!original.contains(&function)) {
      if (!function.isDeclaration())
        function.deleteBody();
      added.push_back(&function);
    }
  for (GlobalValue *value : added)
    if (value->use_empty())
      value->eraseFromParent();
}

} // namespace
} // namespace extract

/// `run` extracts from the module as it was before.
static SmallVector<ExtractedNest> extractWith(
    Module &host, mlir::ModuleOp nests, const Sources &sources,
    function_ref<void(extract::Extractor &, SmallVectorImpl<ExtractedNest> &)>
        run) {
  SmallPtrSet<GlobalValue *, 32> original(from_range, make_pointer_range(host));
  SmallVector<ExtractedNest> extracted;
  {
    extract::Extractor extractor(host, nests, sources);
    run(extractor, extracted);
  }
  for (const ExtractedNest &nest : extracted)
    for (const LoopSite::Input &input : nest.site.inputs)
      if (auto *target = dyn_cast<Function>(input.value))
        original.insert(target);
  extract::removeAdditions(host, original);
  return extracted;
}

SmallVector<ExtractedNest> extractNests(Module &host, mlir::ModuleOp nests,
                                        const Sources &sources,
                                        ArrayRef<ExtractedNest> known) {
  const SmallVector<Function *> tasks = extract::findThreadTasks(host);
  SmallVector<Function *> annotated;
  for (Function &function : host)
    if (!is_contained(tasks, &function) &&
        any_of(function, [](BasicBlock &block) {
          return hasLoopMark(*block.getTerminator());
        }))
      annotated.push_back(&function);
  return extractWith(host, nests, sources,
                     [&](auto &extractor, auto &extracted) {
                       for (Function *function : annotated) {
                         const LoopInfo loops{DominatorTree(*function)};
                         SmallVector<extract::MarkedLoop> found;
                         for (Loop *loop : reverse(loops))
                           extract::collectOutermost(*loop, found);
                         for (const extract::MarkedLoop &marked : found)
                           if (auto nest = extract::isAmong(*marked.loop, known)
                                               ? std::nullopt
                                               : extractor.extract(marked))
                             extracted.push_back(std::move(*nest));
                       }
                     });
}

std::optional<ExtractedNest> extract::extractAgain(const LoopSite &site,
                                                   BasicBlock &lead,
                                                   mlir::ModuleOp nests,
                                                   const Sources &sources) {
  const LoopInfo loops{DominatorTree(*lead.getParent())};
  SmallVector<ExtractedNest> found = extractWith(
      *lead.getModule(), nests, sources, [&](auto &extractor, auto &extracted) {
        if (auto nest =
                extractor.extract(MarkedLoop{loops.getLoopFor(site.header),
                                             site.mark, site.location, &lead}))
          extracted.push_back(std::move(*nest));
      });
  return found.empty() ? std::nullopt : std::optional(std::move(found[0]));
}

SmallVector<ExtractedNest>
extractThreadTasks(Module &host, mlir::ModuleOp nests, const Sources &sources) {
  const SmallVector<Function *> tasks = extract::findThreadTasks(host);
  return extractWith(host, nests, sources,
                     [&](auto &extractor, auto &extracted) {
                       for (Function *task : tasks)
                         if (auto nest = extractor.extract(*task))
                           extracted.push_back(std::move(*nest));
                     });
}

SmallVector<ExtractedNest> extractFollowers(Module &host, mlir::ModuleOp nests,
                                            const Sources &sources) {
  const SmallVector<extract::Follower> followers = extract::findFollowers(host);
  return extractWith(host, nests, sources,
                     [&](auto &extractor, auto &extracted) {
                       for (const extract::Follower follower : followers)
                         if (auto nest = extractor.extract(follower))
                           extracted.push_back(std::move(*nest));
                     });
}

bool unmarkRefused(Module &host, ArrayRef<ExtractedNest> nests) {
  bool uncovers = false;
  for (Function &function : host) {
    if (none_of(function, [](BasicBlock &block) {
          return hasLoopMark(*block.getTerminator());
        }))
      continue;
    const LoopInfo loops{DominatorTree(function)};
    SmallVector<extract::MarkedLoop> found;
    for (Loop *loop : loops)
      extract::collectOutermost(*loop, found);
    for (const extract::MarkedLoop &marked : found) {
      if (marked.mark.model == Model::Attribute ||
          extract::isAmong(*marked.loop, nests))
        continue;
      SmallVector<BasicBlock *> latches;
      marked.loop->getLoopLatches(latches);
      for (BasicBlock *latch : latches) {
        latch->getTerminator()->setMetadata(LLVMContext::MD_loop, nullptr);
        latch->getTerminator()->setMetadata(refusedKind,
                                            MDNode::get(host.getContext(), {}));
      }
      uncovers |= any_of(marked.loop->blocks(), [](BasicBlock *block) {
        return hasLoopMark(*block->getTerminator());
      });
    }
  }
  return uncovers;
}

std::optional<LoopMark> markOf(const Loop &loop) {
  SmallVector<BasicBlock *> latches;
  loop.getLoopLatches(latches);
  for (const BasicBlock *latch : latches)
    if (const auto mark = loopMarkOf(*latch->getTerminator()))
      return mark;
  return std::nullopt;
}

} // namespace tornado
