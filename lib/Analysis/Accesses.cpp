#include "tornado/Analysis/Accesses.h"
#include "tornado/Dialect/Elements.h"
#include "tornado/Dialect/Libm.h"

using namespace mlir;

namespace tornado {

/// The condition under which an operation does not trap, if it may trap.
static std::optional<Literal> survival(Operation &op) {
  auto branch = dyn_cast<scf::IfOp>(op);
  if (!branch)
    return std::nullopt;
  for (const unsigned side : {0, 1})
    if (!branch->getRegion(side).getOps<TrapOp>().empty())
      return Literal{branch.getCondition(), side == 1};
  return std::nullopt;
}

SmallVector<Literal> guardsOf(Operation *op, Operation *scope) {
  SmallVector<Literal> guards;
  for (; op != scope; op = op->getParentOp()) {
    if (auto branch = dyn_cast<scf::IfOp>(op->getParentOp()))
      guards.push_back(
          {branch.getCondition(), op->getBlock() == branch.thenBlock()});
    if (auto loop = dyn_cast<scf::WhileOp>(op->getParentOp());
        loop && op->getBlock() == loop.getAfterBody())
      guards.push_back({controlOf(loop), true});
    for (Operation &earlier :
         llvm::make_range(op->getBlock()->begin(), op->getIterator()))
      if (const std::optional<Literal> literal = survival(earlier))
        guards.push_back(*literal);
  }
  return guards;
}

/// Whether a guard only says that no trap with this ending has come before.
static bool survives(Literal guard, Ending ending) {
  return llvm::any_of(guard.condition.getUsers(), [&](Operation *user) {
    return survival(*user) == guard &&
           llvm::any_of(
               user->getRegion(guard.holds).getOps<TrapOp>(),
               [&](TrapOp trap) { return trap.getEnding() == ending; });
  });
}

/// Where a device gives up, the sequential loop goes on, unless code that the
/// compiler has not seen stops it. A search may have ended before any
/// iteration.
static void dropDeviceGuards(Access &access, bool isSearch) {
  access.isSpeculative =
      isSearch || llvm::any_of(access.guards, [](Literal guard) {
        return survives(guard, Ending::Declined);
      });
  llvm::erase_if(access.guards, [](Literal guard) {
    return survives(guard, Ending::Declined) ||
           survives(guard, Ending::Exhausted) || survives(guard, Ending::Left);
  });
}

/// An access that is exact but for such branches is taken to run.
void AccessAnalysis::noteRaces(Access &access, const Races &races) const {
  access.isSpeculative |= races.steer(access.op);
  llvm::erase_if(access.guards,
                 [&](Literal guard) { return races.decide(guard.condition); });
  access.isWindowed = !isExact(access) &&
                      (races.decide(access.offset) ||
                       races.decide(access.buffer) || races.steer(access.op));
  if (access.isWindowed)
    access.linear.reset();
}

AccessAnalysis::AccessAnalysis(Operation *scope)
    : scope(scope), linearizer(scope) {
  const bool isInVariant = scope->getParentOfType<VariantOp>();
  DenseSet<Operation *> partOfUpdate;
  auto function = scope->getParentOfType<func::FuncOp>();
  const std::optional<Races> races =
      !isInVariant && !function->hasAttr(threadLevelAttrName) && hasRaces(scope)
          ? std::optional(Races(scope))
          : std::nullopt;
  const bool isSearch = function->hasAttr(searchAttrName);
  scope->walk<WalkOrder::PreOrder>([&](Operation *op) {
    Access access{op};
    if (auto load = dyn_cast<LoadOp>(op))
      access = {op, load.getBuffer(), load.getOffset(), load.getType(),
                abi::Mode::Read};
    else if (auto store = dyn_cast<StoreOp>(op);
             store && !partOfUpdate.contains(op))
      access = {op, store.getBuffer(), store.getOffset(),
                store.getValue().getType(), abi::Mode::Write};
    else if (!isInVariant && isSharedAtomic(op))
      access = {.op = op,
                .buffer = bufferOf(op),
                .offset = offsetOf(op),
                .type = elementOf(op),
                .mode = abi::Mode::Update,
                .isAtomic = true};
    if (!access.buffer ||
        cast<BufferType>(access.buffer.getType()).getSpace() != Space::Global)
      return;
    const bool isRow = access.buffer.getDefiningOp<RowOp>();
    if (!isRow || isInVariant)
      access.linear = linearizer.linearize(access.offset);
    access.guards = guardsOf(op, scope);
    for (auto [number, counter] : llvm::enumerate(linearizer.counters))
      if (counter.loop->isAncestor(op))
        access.counters.push_back(number);
    for (const unsigned counter : access.counters)
      if (isRow && access.linear && variesWith(access.buffer, counter))
        access.linear->form.strides[counter] = Polynomial::symbol(~0U);
    if (!isInVariant)
      dropDeviceGuards(access, isSearch);
    if (races)
      noteRaces(access, *races);

    if (auto load = dyn_cast<LoadOp>(op);
        load && (isInVariant ? op->hasAttr(atomicAttrName)
                             : !op->hasAttr(privateAttrName)))
      access.update = matchUpdate(load, linearizer, scope);
    // Where formulas show collisions, only an operator is worth a shared
    // variant.
    if (access.update &&
        ((!isInVariant && access.linear && !access.update->kind) ||
         llvm::any_of(access.update->stores, [&](StoreOp store) {
           return partOfUpdate.contains(store);
         })))
      access.update.reset();
    if (access.update && !isInVariant && dependsOnOutcome(access))
      access.update.reset();
    if (access.update) {
      access.mode = abi::Mode::Update;
      access.isAtomic = isInVariant || !access.linear;
      partOfUpdate.insert_range(access.update->stores);
    }
    if (!isInVariant)
      access.follows = findEarlierStore(access);
    accesses.push_back(std::move(access));
  });
}

std::optional<unsigned>
AccessAnalysis::findEarlierStore(const Access &access) const {
  if (!access.linear || access.op->hasAttr(privateAttrName))
    return std::nullopt;
  for (auto [number, store] : llvm::enumerate(accesses))
    if (store.mode == abi::Mode::Write && store.buffer == access.buffer &&
        store.offset == access.offset && store.width() == access.width() &&
        !store.follows &&
        store.op->getBlock()->findAncestorOpInBlock(*access.op) &&
        isExact(store))
      return number;
  return std::nullopt;
}

const Access *AccessAnalysis::findSoleUse(const Access &load) const {
  if (load.mode != abi::Mode::Read || !load.root() || !load.linear ||
      load.op->getParentOfType<scf::WhileOp>())
    return nullptr;
  const Access *found = nullptr;
  const Block *block = load.op->getBlock();
  for (Operation *user :
       ForwardSlice(load.op->getResult(0), scope).operations) {
    if (isMemoryEffectFree(user) && !isa<scf::ForOp, scf::WhileOp>(user) &&
        !(user->hasTrait<OpTrait::IsTerminator>() && user->getBlock() == block))
      continue;
    const Access *store = llvm::find_if(
        accesses, [&](const Access &access) { return access.op == user; });
    if (found || store == accesses.end() || user->getBlock() != block ||
        store->mode != abi::Mode::Write || !store->root() || !store->linear ||
        store->linear->form.strides.size() != store->counters.size())
      return nullptr;
    found = store;
  }
  return found;
}

/// An update that may leave its element alone, where other iterations may read
/// that. Only the data can tell whether they collide.
bool AccessAnalysis::dependsOnOutcome(const Access &update) {
  if (!update.linear ||
      update.update->stores[0]->getParentOp() == update.op->getParentOp() ||
      update.linear->form.strides.size() < update.counters.size())
    return false;
  return llvm::any_of(accessesIn(scope), [&](Operation *other) {
    if (!isa<LoadOp>(other) || bufferOf(other) != update.buffer ||
        other->hasAttr(tolerantAttrName))
      return false;
    const std::optional<LinearValue> linear =
        linearizer.linearize(offsetOf(other));
    return linear && linear->form.strides != update.linear->form.strides &&
           !matchUpdate(cast<LoadOp>(other), linearizer, scope);
  });
}

bool AccessAnalysis::isExact(const Access &access) const {
  if (access.follows)
    return true;
  return access.linear && !access.linear->mayWrap &&
         llvm::all_of(access.guards,
                      [&](Literal guard) {
                        return isInvariant(guard.condition, scope);
                      }) &&
         llvm::all_of(access.counters, [&](unsigned counter) {
           return isInvariant(linearizer.counters[counter].count, scope);
         });
}

/// The operand that equal results have in common, if there is one.
static Value determinedBy(Value offset, Operation *scope) {
  Operation *op = offset.getDefiningOp();
  if (isa_and_nonnull<arith::ExtSIOp, arith::ExtUIOp>(op))
    return op->getOperand(0);
  if (isa_and_nonnull<arith::AddIOp, arith::SubIOp>(op))
    for (const unsigned side : {0, 1})
      if (isInvariant(op->getOperand(side), scope))
        return op->getOperand(1 - side);
  const bool scales = isa_and_nonnull<arith::MulIOp, arith::ShLIOp>(op) &&
                      offset.getType().isInteger(64) &&
                      constantOf(op->getOperand(1)).value_or(0) != 0;
  return scales ? op->getOperand(0) : nullptr;
}

bool AccessAnalysis::followsFromElement(StoreOp store) const {
  DenseSet<Value> known;
  for (Value part = store.getOffset(); part; part = determinedBy(part, scope))
    known.insert(part);
  SmallVector<Value> pending{store.getValue()};
  while (!pending.empty()) {
    const Value value = pending.pop_back_val();
    if (isInvariant(value, scope) || !known.insert(value).second)
      continue;
    Operation *op = value.getDefiningOp();
    if (auto load = dyn_cast_or_null<LoadOp>(op);
        load ? !load.getBuffer().getDefiningOp<RootOp>() ||
                   writes(load.getBuffer())
             : !op || op->getNumRegions() || !isMemoryEffectFree(op))
      return false;
    llvm::append_range(pending, op->getOperands());
  }
  return store.getBuffer().getDefiningOp<RootOp>();
}

bool AccessAnalysis::variesWith(Value value, unsigned counter) const {
  const ValueSet slice = backwardSlice(value, scope);
  return slice.contains(linearizer.counters[counter].value) ||
         llvm::any_of(
             slice, [](Value part) { return part.getDefiningOp<AllocaOp>(); });
}

bool AccessAnalysis::writes(Value buffer, Operation *part) const {
  return llvm::any_of(accesses, [&](const Access &access) {
    return access.mode != abi::Mode::Read &&
           arrayOf(access.buffer) == arrayOf(buffer) &&
           (!part || part->isAncestor(access.op));
  });
}

bool hasOrderedEffects(Operation *nest) {
  return nest
      ->walk([](Operation *op) {
        auto share = dyn_cast<ContributeOp>(op);
        const bool ordered = isa<PrintOp, ScanOp, RunningOp>(op) ||
                             (share && share.getAccumulator()
                                           .getDefiningOp<AccumulatorOp>()
                                           .getOrdered());
        return ordered ? WalkResult::interrupt() : WalkResult::advance();
      })
      .wasInterrupted();
}

bool isSteeredByFloats(const AccessAnalysis &analysis) {
  SmallVector<Value> steering;
  for (const Access &access : analysis.accesses) {
    if (!analysis.isInspected(access))
      continue;
    steering.append({access.offset, access.buffer});
    for (Operation *op = access.op; op != analysis.scope;
         op = op->getParentOp())
      steering.push_back(controlOf(op));
  }
  return llvm::any_of(backwardSlice(steering, analysis.scope), [](Value value) {
    if (auto libm = value.getDefiningOp<LibmOp>())
      return !findLibmFunction(libm.getFunction())->isExact();
    return isa_and_nonnull<arith::AddFOp, arith::SubFOp, AllocaOp>(
        value.getDefiningOp());
  });
}

} // namespace tornado
