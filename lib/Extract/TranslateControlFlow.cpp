// Turns a reducible control-flow graph into `scf`, copying no block.
//
// Translating some blocks yields the edges that leave them. A block is placed
// as soon as all the edges into it have been gathered in one region, which for
// structured source code gives back its own nesting. Where edges to different
// blocks meet, flags say which was taken, and the block goes under its flag.

#include "ValueTranslator.h"

#include "llvm/ADT/MapVector.h"

using namespace mlir;

namespace tornado::extract {
namespace {

/// The gathered edges into one block.
struct Arrival {
  Value taken;
  SmallVector<Value> phis;
  unsigned edges = 1;
};

/// Exactly one of them is taken.
using Arrivals = llvm::MapVector<llvm::BasicBlock *, Arrival>;

class Structurizer {
public:
  Structurizer(const Loops &loops, Builder &builder, ValueTranslator &values)
      : loops(loops), builder(builder), values(values) {}

  void run(llvm::BasicBlock &entry) {
    place(emitBlock(entry, nullptr), nullptr);
  }

private:
  Arrivals edge(llvm::BasicBlock &from, llvm::BasicBlock *to) {
    Arrivals arrivals;
    arrivals[to].taken = builder.boolean(true);
    for (llvm::PHINode &phi : to->phis())
      arrivals[to].phis.push_back(
          values.getFor(phi.getIncomingValueForBlock(&from), &phi));
    return arrivals;
  }

  void bindPhis(llvm::BasicBlock &block, ValueRange incoming) {
    for (auto [phi, value] : llvm::zip(block.phis(), incoming))
      values.bind(&phi, value);
  }

  void emitInstructions(llvm::BasicBlock &block) {
    for (llvm::Instruction &instruction : llvm::make_range(
             block.getFirstNonPHIIt(), block.getTerminator()->getIterator()))
      values.translate(instruction);
  }

  Arrivals emitBlock(llvm::BasicBlock &block, llvm::Loop *loop) {
    emitInstructions(block);
    auto *branch = dyn_cast<llvm::BranchInst>(block.getTerminator());
    if (!branch) {
      if (!isa<llvm::ReturnInst, llvm::UnreachableInst>(block.getTerminator()))
        values.reject(*block.getTerminator());
      return {};
    }
    if (branch->isUnconditional())
      return edge(block, branch->getSuccessor(0));
    builder.setLoc(values.locationOf(*branch));
    return choose(
        values.get(branch->getCondition()),
        [&] { return place(edge(block, branch->getSuccessor(0)), loop); },
        [&] { return place(edge(block, branch->getSuccessor(1)), loop); });
  }

  bool isReady(llvm::BasicBlock *block, const Arrival &arrival,
               llvm::Loop *loop) const {
    if (loop && (block == loop->getHeader() || !loop->contains(block)))
      return false;
    return arrival.edges ==
           llvm::count_if(predecessors(block), [&](llvm::BasicBlock *from) {
             return !loops.dominators.dominates(block, from);
           });
  }

  /// Places every block of `loop` that becomes ready.
  Arrivals place(Arrivals arrivals, llvm::Loop *loop) {
    while (true) {
      auto *const ready = llvm::find_if(arrivals, [&](const auto &entry) {
        return isReady(entry.first, entry.second, loop);
      });
      if (ready == arrivals.end())
        return arrivals;
      llvm::BasicBlock *block = ready->first;
      const Arrival arrival = std::move(ready->second);
      arrivals.erase(ready);
      auto enter = [&] {
        if (loops.info.isLoopHeader(block))
          return emitLoop(*loops.info.getLoopFor(block), arrival.phis);
        bindPhis(*block, arrival.phis);
        return emitBlock(*block, loop);
      };
      if (arrivals.empty())
        arrivals = enter();
      else
        arrivals = choose(
            arrival.taken, [&] { return place(enter(), loop); },
            [&] { return arrivals; });
    }
  }

  Arrivals choose(Value condition, function_ref<Arrivals()> onTrue,
                  function_ref<Arrivals()> onFalse) {
    const Location location = builder.getLoc();
    // The results of the `scf.if` are known only once its regions are built.
    auto draft = builder.make<scf::IfOp>(TypeRange(), condition, true, true);
    Block *blocks[2] = {draft.thenBlock(), draft.elseBlock()};
    builder.setInsertionPointToEnd(blocks[0]);
    const Arrivals first = onTrue();
    builder.setInsertionPointToEnd(blocks[1]);
    const Arrivals second = onFalse();
    builder.setLoc(location);
    builder.setInsertionPoint(draft);

    SmallVector<Value> yields[2];
    SmallVector<Value *> awaiting;
    auto merge = [&](Value &merged, Value a, Value b) {
      merged = a ? a : b;
      if ((!a || !b || a == b) &&
          !draft->isAncestor(merged.getParentRegion()->getParentOp()))
        return;
      yields[0].push_back(a ? a : builder.make<UndefinedOp>(merged.getType()));
      yields[1].push_back(b ? b : builder.make<UndefinedOp>(merged.getType()));
      awaiting.push_back(&merged);
    };
    Arrivals joined = first;
    for (const auto &entry : second)
      joined.insert(entry);
    for (auto &[block, arrival] : joined) {
      const Arrival absent{builder.boolean(false),
                           SmallVector<Value>(arrival.phis.size()), 0};
      const Arrival a = first.contains(block) ? first.lookup(block) : absent;
      const Arrival b = second.contains(block) ? second.lookup(block) : absent;
      arrival.edges = a.edges + b.edges;
      if (joined.size() == 1)
        arrival.taken = builder.boolean(true);
      else if (first.size() == 1 && a.edges && !b.edges)
        arrival.taken = condition;
      else if (second.size() == 1 && b.edges && !a.edges)
        arrival.taken = builder.bitNot(condition);
      else
        merge(arrival.taken, a.taken, b.taken);
      for (auto [merged, x, y] : llvm::zip(arrival.phis, a.phis, b.phis))
        merge(merged, x, y);
    }

    auto branch = builder.make<scf::IfOp>(ValueRange(yields[0]).getTypes(),
                                          condition, false, false);
    for (const unsigned side : {0, 1}) {
      branch->getRegion(side).takeBody(draft->getRegion(side));
      builder.setInsertionPointToEnd(blocks[side]);
      builder.make<scf::YieldOp>(yields[side]);
    }
    draft.erase();
    builder.setInsertionPointAfter(branch);
    for (auto [slot, result] : llvm::zip(awaiting, branch.getResults()))
      *slot = result;
    return joined;
  }

  Arrivals emitLoop(llvm::Loop &loop, ValueRange initial) {
    llvm::BasicBlock &header = *loop.getHeader();
    builder.setLoc(values.locationOf(*header.getTerminator()));
    if (llvm::CallInst *counter = findMarker(header, Marker::Counter))
      return emitCounted(loop, *counter, initial);
    return emitUncounted(loop, initial);
  }

  Arrivals emitCounted(llvm::Loop &loop, llvm::CallInst &counter,
                       ValueRange initial) {
    llvm::BasicBlock &header = *loop.getHeader();
    const llvm::CallInst *mark = findMarker(header, Marker::Parallel);
    if (mark)
      builder.setLoc(values.locationOf(*mark));
    const Value count = values.get(counter.getArgOperand(0));
    auto result = builder.make<scf::ForOp>(
        builder.i64(0), count, builder.i64(1), initial,
        [](OpBuilder &, Location, Value, ValueRange) {});
    if (mark)
      result->setAttr(parallelAttrName, builder.getUnitAttr());
    if (&loop == loops.outer)
      values.outerLoop = result;

    const unsigned inside =
        !loop.contains(header.getTerminator()->getSuccessor(0));
    builder.setInsertionPointToEnd(result.getBody());
    bindPhis(header, result.getRegionIterArgs());
    values.bind(&counter, result.getInductionVar());
    emitInstructions(header);
    const Arrivals ends = place(
        edge(header, header.getTerminator()->getSuccessor(inside)), &loop);
    if (ends.size() != 1 || !ends.contains(&header))
      values.reject(*header.getTerminator());
    builder.make<scf::YieldOp>(ends.lookup(&header).phis);

    // The header runs once more, for the test that fails.
    builder.setInsertionPointAfter(result);
    bindPhis(header, result.getResults());
    values.bind(&counter, count);
    if (&loop == loops.outer)
      emitLastTest(header);
    else
      emitInstructions(header);
    return edge(header, header.getTerminator()->getSuccessor(!inside));
  }

  /// The host can repeat only the arithmetic of the outermost header.
  void emitLastTest(llvm::BasicBlock &header) {
    for (llvm::Instruction &instruction :
         llvm::make_range(header.getFirstNonPHIIt(),
                          header.getTerminator()->getIterator())) {
      const std::optional<Marker> marker = markerOf(&instruction);
      if (!instruction.mayReadOrWriteMemory()) {
        values.translate(instruction);
      } else if (isa<llvm::LoadInst, llvm::StoreInst>(instruction) ||
                 marker == Marker::Print) {
        emitError(values.locationOf(instruction),
                  "the condition of a parallel loop cannot have side effects");
        values.failed = true;
      }
    }
  }

  Arrivals emitUncounted(llvm::Loop &loop, ValueRange initial) {
    llvm::BasicBlock &header = *loop.getHeader();
    const Location location = builder.getLoc();
    const SmallVector<Location> locations(initial.size(), location);
    auto draft = builder.make<scf::WhileOp>(TypeRange(), initial);
    Block *body = builder.createBlock(&draft.getBefore(), {},
                                      initial.getTypes(), locations);
    bindPhis(header, body->getArguments());
    Arrivals exits = place(emitBlock(header, &loop), &loop);
    builder.setLoc(location);
    const Arrival again = exits.lookup(&header);
    exits.erase(&header);

    SmallVector<Value> carried = again.phis;
    SmallVector<Value *> awaiting;
    for (Arrival &arrival : llvm::make_second_range(exits)) {
      if (exits.size() > 1)
        awaiting.push_back(&arrival.taken);
      llvm::append_range(awaiting, llvm::make_pointer_range(arrival.phis));
    }
    llvm::append_range(carried, llvm::make_pointee_range(awaiting));
    builder.make<scf::ConditionOp>(again.taken, carried);

    builder.setInsertionPoint(draft);
    auto result =
        builder.make<scf::WhileOp>(ValueRange(carried).getTypes(), initial);
    result.getBefore().takeBody(draft.getBefore());
    draft.erase();
    Block *next =
        builder.createBlock(&result.getAfter(), {}, result.getResultTypes(),
                            SmallVector<Location>(carried.size(), location));
    builder.make<scf::YieldOp>(next->getArguments().take_front(initial.size()));
    builder.setInsertionPointAfter(result);
    for (auto [slot, value] :
         llvm::zip(awaiting, result.getResults().drop_front(initial.size())))
      *slot = value;
    if (exits.size() == 1)
      exits.front().second.taken = builder.boolean(true);
    return exits;
  }

  const Loops &loops;
  Builder &builder;
  ValueTranslator &values;
};

} // namespace

func::FuncOp translate(Loops &loops, ModuleOp module, StringRef name,
                       Location location) {
  llvm::Function &source = *loops.outer->getHeader()->getParent();
  Builder builder(location, module.getContext());
  ValueTranslator values(loops, builder, location);
  // Control flow is built only over types that have a translation.
  for (llvm::BasicBlock &block : source)
    for (llvm::PHINode &phi : block.phis())
      if (!values.typeOf(phi.getType()))
        values.reject(phi);
  for (llvm::Argument &parameter : source.args())
    if (!values.typeOf(parameter.getType()))
      values.reject(*loops.outer->getHeader()->getTerminator());
  if (values.failed)
    return nullptr;

  builder.setInsertionPointToEnd(module.getBody());
  const auto types = llvm::map_to_vector(
      source.getFunctionType()->params(),
      [&](llvm::Type *type) { return values.typeOf(type); });
  auto function =
      builder.make<func::FuncOp>(name, builder.getFunctionType(types, {}));
  builder.setInsertionPointToEnd(function.addEntryBlock());
  for (auto [parameter, value] :
       llvm::zip(source.args(), function.getArguments())) {
    values.bind(&parameter, value);
    if (parameter.getAttributes().hasAttribute(sizeAttr))
      function.setArgAttr(parameter.getArgNo(), variableAttrName,
                          builder.getUnitAttr());
  }
  Structurizer(loops, builder, values).run(source.getEntryBlock());
  builder.make<func::ReturnOp>();
  values.narrowScopes();
  if (!values.failed)
    return function;
  function.erase();
  return nullptr;
}

} // namespace tornado::extract
