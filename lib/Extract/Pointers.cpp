// Where pointers come from. A device addresses each root through its own
// buffer, and OpenCL 1.2 has no pointer that is either private or global, so an
// access through a choice of pointers becomes a choice of accesses.
//
//   *(c ? p : q)   ==>   c ? *p : *q

#include "Origins.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/CaptureTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace tornado::extract {
namespace {

/// The pointers that a value is chosen from or offset from, within the loop.
SmallVector<Value *, 2> sourcesOf(Value *pointer, const Loops &loops) {
  if (auto *offset = dyn_cast<GEPOperator>(pointer))
    return {offset->getPointerOperand()};
  if (loops.isInvariant(pointer))
    return {};
  if (auto *choice = dyn_cast<SelectInst>(pointer))
    return {choice->getTrueValue(), choice->getFalseValue()};
  if (auto *phi = dyn_cast<PHINode>(pointer))
    return SmallVector<Value *, 2>(phi->incoming_values());
  if (auto *frozen = dyn_cast<FreezeInst>(pointer))
    return {frozen->getOperand(0)};
  return {};
}

/// Null and undefined pointers are left out: no access goes through them.
SmallSetVector<Value *, 4> leavesOf(Value *pointer, const Loops &loops) {
  SmallSetVector<Value *, 8> seen;
  SmallSetVector<Value *, 4> leaves;
  seen.insert(pointer);
  for (std::size_t index = 0; index < seen.size(); ++index) {
    Value *value = seen[index];
    const auto sources = sourcesOf(value, loops);
    if (sources.empty() && !isa<ConstantPointerNull, UndefValue>(value))
      leaves.insert(value);
    seen.insert_range(sources);
  }
  return leaves;
}

/// A leaf's root, or null for all pointers that come from data.
Value *originOf(Value *leaf, const Loops &loops) {
  return isa<AllocaInst>(leaf) || loops.isInvariant(leaf) ? leaf : nullptr;
}

/// Set on an access through data once it is known not to reach a local.
constexpr StringLiteral notLocalKind = "tornado.not_local";

class ChoiceSplitter {
public:
  ChoiceSplitter(Loops &loops, bool final) : loops(loops), final(final) {
    if (final &&
        any_of(loops.outer->getLoopPreheader()->instructionsWithoutDebug(),
               [](Instruction &each) {
                 return isa<AllocaInst>(each) && unitOf(cast<AllocaInst>(each));
               }))
      known.emplace(loops);
  }

  bool run() {
    // Block splitting leaves `loops` stale, so all analysis comes first.
    SmallVector<std::pair<Instruction *, Options>> plans;
    for (BasicBlock *block : loops.outer->blocks())
      for (Instruction &access : make_early_inc_range(*block))
        if (Value *pointer = getLoadStorePointerOperand(&access))
          if (Options options = optionsFor(access, pointer);
              !options.empty() &&
              (options.size() > 1 || options[0].second != pointer))
            plans.push_back({&access, std::move(options)});
    for (auto &[access, options] : plans)
      split(access, options);
    return !plans.empty();
  }

private:
  /// A condition and the pointer to use under it. The last needs no condition.
  /// The pointer may be the result of another access that gets split.
  using Options = SmallVector<std::pair<Value *, WeakTrackingVH>>;

  Options optionsFor(Instruction &access, Value *pointer) {
    SmallSetVector<Value *, 4> origins;
    for (Value *leaf : leavesOf(pointer, loops))
      origins.insert(originOf(leaf, loops));
    Options options;
    if (origins.size() > 1)
      for (Value *origin : origins)
        options.push_back(
            {shadow(pointer, origin, true), shadow(pointer, origin, false)});
    else if (final && origins.contains(nullptr) &&
             !access.getMetadata(notLocalKind))
      options = optionsThroughData(access, pointer);
    return options;
  }

  /// A pointer that was stored and loaded again may point to a local variable.
  Options optionsThroughData(Instruction &access, Value *pointer) {
    Options options;
    IRBuilder<> builder(&access);
    const Origins::Set origins = originsOf(pointer);
    for (AllocaInst *local : origins.locals) {
      Value *offset =
          builder.CreatePtrDiff(builder.getInt8Ty(), pointer, local);
      const std::uint64_t size =
          local->getAllocationSize(access.getDataLayout())
              .value_or(TypeSize::getZero());
      options.push_back({builder.CreateICmpULT(offset, builder.getInt64(size)),
                         builder.CreatePtrAdd(local, offset)});
    }
    access.setMetadata(notLocalKind, MDNode::get(access.getContext(), {}));
    const bool isLocal = !origins.isFromData && origins.roots.empty() &&
                         !(origins.isFromWord && isa<LoadInst>(access));
    if (isLocal && !options.empty()) {
      Value *isInside = builder.getFalse();
      for (Value *condition : make_first_range(options))
        isInside = builder.CreateOr(condition, isInside);
      createCheck(builder, isInside, Ending::Declined,
                  "it follows a pointer that it has copied as a number");
    } else if (!origins.isFromData && !origins.isFromWord &&
               origins.roots.size() == 1) {
      Value *root = origins.roots[0];
      pointer = builder.CreatePtrAdd(
          root, builder.CreatePtrDiff(builder.getInt8Ty(), pointer, root));
    }
    if (!isLocal || options.empty())
      options.push_back({nullptr, pointer});
    return options;
  }

  /// With a stack or a heap, many pointers pass through memory. Were each taken
  /// to reach the host's, no device could survey the loop.
  Origins::Set originsOf(Value *pointer) const {
    Origins::Set origins = known ? known->of(pointer) : Origins::Set();
    if (origins.isFromData || origins.isFromWord || !origins.roots.empty() ||
        !origins.locals.empty())
      return origins;
    origins.isFromData = true;
    for (Instruction &entry : *loops.outer->getLoopPreheader())
      if (auto *local = dyn_cast<AllocaInst>(&entry);
          local && capturesAnyProvenance(PointerMayBeCaptured(
                       local, false, CaptureComponents::Provenance)))
        origins.locals.push_back(local);
    return origins;
  }

  /// Follows the same choices as `pointer`, and gives either whether it comes
  /// from `origin` or what it is in that case.
  Value *shadow(Value *pointer, Value *origin, bool asFlag) {
    const auto key = std::tuple(pointer, origin, static_cast<unsigned>(asFlag));
    if (Value *known = shadows.lookup(key))
      return known;
    LLVMContext &context = pointer->getContext();
    const auto leaves = leavesOf(pointer, loops);
    const auto matching = count_if(
        leaves, [&](Value *leaf) { return originOf(leaf, loops) == origin; });
    if (matching == 0 || static_cast<std::size_t>(matching) == leaves.size()) {
      if (asFlag)
        return ConstantInt::getBool(context, matching);
      return matching ? pointer : PoisonValue::get(pointer->getType());
    }
    auto *original = cast<Instruction>(pointer);
    if (asFlag && !isa<PHINode, SelectInst>(original))
      return shadow(original->getOperand(0), origin, true);
    Instruction *copy = original->clone();
    if (asFlag)
      copy->mutateType(Type::getInt1Ty(context));
    copy->insertBefore(original->getIterator());
    shadows[key] = copy;
    for (Use &operand : copy->operands())
      if (operand->getType()->isPointerTy())
        operand = shadow(operand, origin, asFlag);
    return copy;
  }

  static void split(Instruction *access, const Options &options) {
    const unsigned position = isa<StoreInst>(access);
    for (const auto &[condition, pointer] : drop_end(options)) {
      Instruction *chosen = nullptr, *otherwise = nullptr;
      SplitBlockAndInsertIfThenElse(condition, access->getIterator(), &chosen,
                                    &otherwise);
      BasicBlock *join = access->getParent();
      Instruction *copy = access->clone();
      copy->setOperand(position, pointer);
      copy->insertBefore(chosen->getIterator());
      access->moveBefore(otherwise->getIterator());
      if (position)
        continue;
      PHINode *loaded =
          PHINode::Create(access->getType(), 2, "", join->begin());
      access->replaceAllUsesWith(loaded);
      loaded->addIncoming(copy, copy->getParent());
      loaded->addIncoming(access, access->getParent());
    }
    access->setOperand(position, options.back().second);
  }

  Loops &loops;
  const bool final;
  std::optional<Origins> known;
  DenseMap<std::tuple<Value *, Value *, unsigned>, Value *> shadows;
};

/// LLVM merges the loads that give a loop's variable its values into one in
/// the header, which must stay a single block.
///
///   x = *phi(p, q)   ==>   x = phi(*p, *q)
bool restoreCarriedLoads(const Loops &loops) {
  bool changed = false;
  for (const Loop *loop : loops.outer->getLoopsInPreorder()) {
    BasicBlock *header = loop->getHeader();
    if (!findMarker(*header, Marker::Counter))
      continue;
    for (Instruction &instruction : make_early_inc_range(*header)) {
      if (instruction.mayWriteToMemory() && !markerOf(&instruction))
        break;
      auto *load = dyn_cast<LoadInst>(&instruction);
      auto *pointer = load ? dyn_cast<PHINode>(load->getOperand(0)) : nullptr;
      if (!pointer || pointer->getParent() != header ||
          leavesOf(pointer, loops).size() < 2)
        continue;
      PHINode *loaded =
          PHINode::Create(load->getType(), 2, load->getName(), header->begin());
      for (auto [value, block] :
           zip(pointer->incoming_values(), pointer->blocks())) {
        Instruction *copy = load->clone();
        copy->setOperand(0, value);
        copy->insertBefore(block->getTerminator()->getIterator());
        loaded->addIncoming(copy, block);
      }
      load->replaceAllUsesWith(loaded);
      load->eraseFromParent();
      changed = true;
    }
  }
  return changed;
}

} // namespace

bool splitPointerChoices(Loops &loops, bool final) {
  return restoreCarriedLoads(loops) || ChoiceSplitter(loops, final).run();
}

Value *findRoot(Value *pointer, const Loops &loops) {
  const auto leaves = leavesOf(pointer, loops);
  return leaves.size() == 1 ? originOf(leaves.front(), loops) : nullptr;
}

Value *addressIn(Instruction &access) {
  return isa<LoadInst, StoreInst>(access) ? getLoadStorePointerOperand(&access)
                                          : access.getOperand(0);
}

bool hasOneOrigin(Value *pointer, const Loops &loops) {
  const auto leaves = leavesOf(pointer, loops);
  return all_equal(map_to_vector(
      leaves, [&](Value *leaf) { return originOf(leaf, loops); }));
}

Value *findRow(Instruction &access, const Loops &loops) {
  Value *pointer = addressIn(access);
  const auto leaves = leavesOf(pointer, loops);
  if (leaves.size() == 1 &&
      loops.dominators.dominates(leaves.front(), &access)) {
    const Loop *home =
        loops.info.getLoopFor(cast<Instruction>(leaves.front())->getParent());
    if (home->contains(&access))
      return leaves.front();
  }
  while (auto *offset = dyn_cast<GEPOperator>(pointer))
    pointer = offset->getPointerOperand();
  return pointer;
}

} // namespace tornado::extract
