// Copies an annotated loop, as Clang emitted it, into a function of its own.
// Clang keeps every variable in memory, so no SSA value leaves the loop.

#include "Steps.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/ReplaceConstant.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

namespace tornado::extract {
namespace {

using Passing = LoopSite::Passing;

bool isPassable(Type *type) {
  return type->isPointerTy() || type->isFloatTy() || type->isDoubleTy() ||
         (type->isIntegerTy() && type->getIntegerBitWidth() <= 64);
}

bool isScalarVariable(const AllocaInst *variable) {
  return variable->isStaticAlloca() && !variable->isArrayAllocation() &&
         isPassable(variable->getAllocatedType()) &&
         isAllocaPromotable(variable);
}

/// What a scalar variable that is assigned just once holds, or `value` itself.
Value *traceToOrigin(Value *value) {
  for (int depth = 0; depth < 16; ++depth) {
    auto *load = dyn_cast<LoadInst>(value);
    auto *variable =
        load ? dyn_cast<AllocaInst>(load->getPointerOperand()) : nullptr;
    if (!variable || !isScalarVariable(variable))
      break;
    if (count_if(variable->users(), IsaPred<StoreInst>) != 1)
      break;
    value = find_if(variable->users(), IsaPred<StoreInst>)->getOperand(0);
    if (value->getType()->isPointerTy())
      value = value->stripPointerCasts();
  }
  return value;
}

bool isFixedObject(const Value *value) {
  const auto *variable = dyn_cast<AllocaInst>(value);
  return (variable && variable->isStaticAlloca()) || isa<GlobalVariable>(value);
}

std::optional<std::uint64_t> objectSize(const Value *value,
                                        const DataLayout &layout) {
  if (const auto *global = dyn_cast<GlobalVariable>(value)) {
    if (global->isDeclaration() || global->isInterposable())
      return std::nullopt;
    return layout.getTypeAllocSize(global->getValueType());
  }
  if (const auto *variable = dyn_cast<AllocaInst>(value))
    if (const auto size = variable->getAllocationSize(layout))
      return size->getFixedValue();
  return std::nullopt;
}

class Outliner {
public:
  Outliner(Loop &loop, LoopSite &site)
      : loop(loop), site(site), host(*loop.getHeader()->getParent()),
        layout(host.getDataLayout()) {}

  /// The test is the first branch out of the loop that no sanitizer added.
  bool findTest() {
    const DominatorTree dominators(host);
    SmallVector<BasicBlock *> latches;
    loop.getLoopLatches(latches);
    for (const DomTreeNode *node = dominators[latches.front()];
         node && loop.contains(node->getBlock()); node = node->getIDom()) {
      auto *branch = dyn_cast<BranchInst>(node->getBlock()->getTerminator());
      if (branch && branch->isConditional() &&
          !branch->hasMetadata(LLVMContext::MD_nosanitize) &&
          !loop.contains(branch->getSuccessor(1))) {
        site.test = node->getBlock();
        site.exit = branch->getSuccessor(1);
      }
    }
    return site.test;
  }

  /// Also takes the paths that end the program. Returns a branch that leaves
  /// the loop in any other way.
  Instruction *collectBlocks() {
    blocks.insert(site.header);
    for (std::size_t index = 0; index < blocks.size(); ++index) {
      Instruction *end = blocks[index]->getTerminator();
      if (isa<ReturnInst>(end))
        return end;
      for (BasicBlock *next : successors(end)) {
        if (next == site.exit && blocks[index] != site.test)
          return end;
        if (next != site.exit && !next->isEHPad())
          blocks.insert(next);
      }
    }
    return nullptr;
  }

  /// The host runs the paths that leave.
  void collectBlocksOfSearch() {
    site.isSearch = true;
    blocks.clear();
    blocks.insert_range(loop.blocks());
  }

  Function *run() {
    loop.getLoopLatches(site.latches);
    for (BasicBlock *block : blocks)
      for (Instruction &instruction : *block)
        for (Value *operand : instruction.operands())
          if (auto *outside = dyn_cast<Instruction>(operand);
              isa<Argument>(operand) || (outside && !isInside(outside)))
            classify(operand);
    createFunction();
    cloneBlocks();
    describeCaptures();
    return function;
  }

private:
  /// A variable that the copy declares for itself.
  struct Local {
    /// What it starts with: a constant, an input, or nothing.
    Value *initial = nullptr;
  };

  struct Capture {
    AllocaInst *closure;
    std::int64_t offset;
    AllocaInst *variable;
  };

  bool isInside(const User *user) const {
    return blocks.contains(
        const_cast<BasicBlock *>(cast<Instruction>(user)->getParent()));
  }

  bool isDeclaredInside(AllocaInst *variable) const {
    bool onlyInside = true;
    for (User *user : variable->users()) {
      auto *marker = dyn_cast<IntrinsicInst>(user);
      if (marker && marker->getIntrinsicID() == Intrinsic::lifetime_start)
        return isInside(user);
      onlyInside &= isInside(user);
    }
    return onlyInside;
  }

  /// Whether code after the loop may read what the loop left in a variable.
  bool isReadAfterLoop(AllocaInst *variable) const {
    SmallPtrSet<const Instruction *, 16> readers;
    for (SmallVector<Value *> work{variable}; !work.empty();) {
      Value *pointer = work.pop_back_val();
      for (User *user : pointer->users()) {
        auto *store = dyn_cast<StoreInst>(user);
        if (isa<GetElementPtrInst>(user))
          work.push_back(user);
        else if (isa<LoadInst, MemTransferInst>(user) ||
                 (isa<CallBase>(user) && isInside(user) &&
                  !isa<LifetimeIntrinsic>(user)))
          readers.insert(cast<Instruction>(user));
        else if (!isa<LifetimeIntrinsic, MemSetInst>(user) &&
                 !(store && store->getValueOperand() != pointer))
          return true;
      }
    }
    auto overwrites = [&](const Instruction &instruction) {
      if (auto *store = dyn_cast<StoreInst>(&instruction))
        return store->getPointerOperand() == variable &&
               store->getValueOperand()->getType() ==
                   variable->getAllocatedType();
      return isa<LifetimeIntrinsic>(instruction) &&
             instruction.getOperand(0) == variable;
    };
    SmallSetVector<BasicBlock *, 16> reached;
    reached.insert(site.isSearch ? site.header : site.exit);
    for (std::size_t index = 0; index < reached.size(); ++index) {
      BasicBlock *block = reached[index];
      const auto next = find_if(*block, [&](const Instruction &instruction) {
        return readers.contains(&instruction) || overwrites(instruction);
      });
      if (next == block->end())
        reached.insert_range(successors(block));
      else if (readers.contains(&*next))
        return true;
    }
    return false;
  }

  void classify(Value *value) {
    if (inputs.contains(value) || locals.contains(value))
      return;
    auto *variable = dyn_cast<AllocaInst>(value);
    if (variable && variable->isStaticAlloca() && isDeclaredInside(variable)) {
      locals[variable] = {};
      return;
    }
    if (!variable || !isScalarVariable(variable)) {
      inputs[value] = Passing::Direct;
      if (variable)
        findCaptures(variable);
      return;
    }
    const bool isAssigned = any_of(variable->users(), [&](User *user) {
      return isa<StoreInst>(user) && isInside(user);
    });
    if (isAssigned && isReadAfterLoop(variable)) {
      inputs[variable] = Passing::Copy;
      return;
    }
    Value *origin = storedOnEntry(variable);
    if (!origin && !isAssigned)
      origin = originOf(variable);
    if (isa_and_nonnull<ConstantInt, ConstantFP, Function, GlobalVariable>(
            origin)) {
      locals[variable] = {origin};
    } else if (origin && isFixedObject(origin)) {
      locals[variable] = {origin};
      classify(origin);
    } else {
      locals[variable] = {variable};
      inputs[variable] = Passing::Content;
    }
  }

  /// The constant that a variable was last given before the loop, if any.
  Value *storedOnEntry(AllocaInst *variable) const {
    for (BasicBlock *block = loop.contains(site.header)
                                 ? loop.getLoopPredecessor()
                                 : site.header->getSinglePredecessor();
         block; block = block->getSinglePredecessor())
      for (Instruction &instruction : reverse(*block))
        if (auto *store = dyn_cast<StoreInst>(&instruction);
            store && store->getPointerOperand() == variable)
          return isa<ConstantInt, ConstantFP>(store->getValueOperand())
                     ? store->getValueOperand()
                     : nullptr;
    return nullptr;
  }

  static Value *originOf(AllocaInst *variable) {
    const auto load = find_if(variable->users(), IsaPred<LoadInst>);
    return load == variable->user_end() ? nullptr : traceToOrigin(*load);
  }

  /// A lambda's reference to a local must be seen as that local, or the two
  /// would look like different memory.
  void findCaptures(AllocaInst *closure) {
    auto *type = dyn_cast<StructType>(closure->getAllocatedType());
    if (!type || !type->hasName() || !type->getName().starts_with("class.anon"))
      return;
    for (Instruction &instruction : instructions(host)) {
      auto *store = dyn_cast<StoreInst>(&instruction);
      auto *variable =
          store ? dyn_cast<AllocaInst>(store->getValueOperand()) : nullptr;
      std::int64_t offset = 0;
      if (variable && variable->isStaticAlloca() &&
          GetPointerBaseWithConstantOffset(store->getPointerOperand(), offset,
                                           layout) == closure) {
        captures.push_back({closure, offset, variable});
        classify(variable);
      }
    }
  }

  static bool isReference(Value *value, Passing passing) {
    if (passing == Passing::Content) {
      for (User *user : value->users())
        if (isa<LoadInst>(user) && isReference(user, Passing::Direct))
          return true;
      return false;
    }
    if (auto *load = dyn_cast<LoadInst>(value);
        load && load->hasMetadata(LLVMContext::MD_nonnull))
      return true;
    auto *parameter = dyn_cast<Argument>(traceToOrigin(value));
    return parameter && parameter->getType()->isPointerTy() &&
           (parameter->getDereferenceableBytes() ||
            parameter->hasPointeeInMemoryValueAttr());
  }

  void describe(Argument &parameter, Value *value, Passing passing) const {
    parameter.setName(sourceName(value) + ".");
    auto add = [&](StringRef kind, StringRef text = {}) {
      parameter.addAttr(Attribute::get(host.getContext(), kind, text));
    };
    const auto size = objectSize(value, layout);
    if (size && passing != Passing::Content) {
      add(objectAttr);
      add(sizeAttr, utostr(*size));
      if (!isReadAfterLoop(cast<AllocaInst>(value)))
        add(scratchAttr);
    } else if (isReference(value, passing)) {
      add(objectAttr);
    }
  }

  void createFunction() {
    SmallVector<Type *> types;
    for (const auto &[value, passing] : inputs) {
      site.inputs.push_back({value, passing});
      types.push_back(passing == Passing::Content
                          ? cast<AllocaInst>(value)->getAllocatedType()
                          : value->getType());
    }
    LLVMContext &context = host.getContext();
    function = Function::Create(
        FunctionType::get(Type::getVoidTy(context), types, false),
        GlobalValue::InternalLinkage, "tornado.nest", host.getParent());
    for (auto [input, parameter] : zip(inputs, function->args())) {
      describe(parameter, input.first, input.second);
      mapping[input.first] = &parameter;
    }

    IRBuilder<> builder(BasicBlock::Create(context, "", function));
    for (const auto &[variable, local] : locals) {
      Instruction *copy = builder.Insert(cast<AllocaInst>(variable)->clone());
      copy->setName(variable->getName());
      if (local.initial)
        builder.CreateStore(isa<Constant>(local.initial)
                                ? local.initial
                                : static_cast<Value *>(mapping[local.initial]),
                            copy);
      mapping[variable] = copy;
    }
  }

  void cloneBlocks() {
    LLVMContext &context = host.getContext();
    BasicBlock *entry = &function->getEntryBlock();
    SmallVector<BasicBlock *> copies;
    for (BasicBlock *block : blocks) {
      copies.push_back(CloneBasicBlock(block, mapping, "", function));
      mapping[block] = copies.back();
    }
    BasicBlock *exit = BasicBlock::Create(context, "", function);
    ReturnInst::Create(context, exit);
    mapping[site.exit] = exit;
    BranchInst::Create(copies.front(), entry);

    for (auto [block, copy] : zip(blocks, copies)) {
      if (auto *invoke = dyn_cast<InvokeInst>(copy->getTerminator())) {
        CallInst *call = createCallMatchingInvoke(invoke);
        call->insertBefore(invoke->getIterator());
        BranchInst::Create(invoke->getNormalDest(), invoke->getIterator());
        mapping[block->getTerminator()] = call;
        invoke->eraseFromParent();
      }
      for (Instruction &instruction : *copy)
        instruction.dropDbgRecords();
      for (PHINode &phi : copy->phis())
        phi.removeIncomingValueIf([&](unsigned index) {
          return !blocks.contains(phi.getIncomingBlock(index));
        });
    }
    if (site.isSearch)
      prepareSearch(*exit);
    remapInstructionsInBlocks(copies, mapping);
  }

  /// Where a jump goes through clean-ups, Clang stores a number for its target.
  DebugLoc placeOfJump(Instruction &branch, BasicBlock *target) const {
    auto *choice = dyn_cast<SwitchInst>(&branch);
    auto *number =
        choice ? dyn_cast<LoadInst>(choice->getCondition()) : nullptr;
    if (number && number->getName().starts_with("cleanup.dest"))
      for (User *user : number->getPointerOperand()->users())
        if (auto *store = dyn_cast<StoreInst>(user); store && isInside(store))
          if (auto *value = dyn_cast<ConstantInt>(store->getValueOperand());
              value &&
              choice->findCaseValue(value)->getCaseSuccessor() == target)
            return store->getParent()->getTerminator()->getDebugLoc();
    return target->getTerminator()->getDebugLoc();
  }

  void prepareSearch(BasicBlock &exit) {
    function->addFnAttr(searchAttr);
    IRBuilder<> builder(host.getContext());
    for (BasicBlock *block : blocks) {
      Instruction *branch = block->getTerminator();
      for (auto [edge, target] : enumerate(successors(block))) {
        if (loop.contains(target) || isa<InvokeInst>(branch) ||
            (block == site.test && target == site.exit))
          continue;
        builder.SetInsertPoint(
            BasicBlock::Create(host.getContext(), "", function));
        builder.SetCurrentDebugLocation(placeOfJump(*branch, target));
        builder
            .CreateCall(host.getParent()->getOrInsertFunction(
                leaveName, builder.getVoidTy()))
            ->setDoesNotReturn();
        builder.CreateUnreachable();
        cast<Instruction>(mapping[branch])
            ->setSuccessor(edge, builder.GetInsertBlock());
      }
    }
    // The host makes the last test again, and it may step a counter.
    IRBuilder<> first(
        &*cast<BasicBlock>(mapping[site.header])->getFirstInsertionPt()),
        last(exit.getTerminator());
    for (Instruction &instruction : *site.header)
      if (auto *store = dyn_cast<StoreInst>(&instruction);
          store && inputs.lookup(store->getPointerOperand()) == Passing::Copy) {
        Value *variable = mapping[store->getPointerOperand()];
        last.CreateStore(
            first.CreateLoad(store->getValueOperand()->getType(), variable),
            variable);
      }
  }

  void describeCaptures() {
    for (const Capture &capture : captures)
      if (inputs.contains(capture.variable))
        cast<Argument>(mapping[capture.closure])
            ->addAttr(Attribute::get(
                host.getContext(), captureAttr(capture.offset),
                utostr(cast<Argument>(mapping[capture.variable])->getArgNo())));
  }

  Loop &loop;
  LoopSite &site;
  Function &host;
  const DataLayout &layout;
  SmallSetVector<BasicBlock *, 16> blocks;
  MapVector<Value *, Passing> inputs;
  MapVector<Value *, Local> locals;
  SmallVector<Capture> captures;
  Function *function = nullptr;
  ValueToValueMapTy mapping;
};

} // namespace

Function *outline(Loop &loop, LoopSite &site, mlir::MLIRContext *context) {
  site.header = site.header ? site.header : loop.getHeader();
  Outliner outliner(loop, site);
  const mlir::Location location = toLocation(context, site.location);
  if (!outliner.findTest()) {
    reportUnknownCount(location);
    return nullptr;
  }
  // A follower leaves even the end of the program to the host.
  const bool isFollower = site.mark.model == Model::Follower;
  SmallVector<BasicBlock *> exits;
  loop.getExitBlocks(exits);
  erase_if(exits, [](BasicBlock *exit) { return exit->isEHPad(); });
  if (outliner.collectBlocks() || (isFollower && exits.size() > 1)) {
    if (site.mark.model == Model::Attribute || isFollower) {
      outliner.collectBlocksOfSearch();
      return outliner.run();
    }
    mlir::emitError(location, "control can leave this parallel loop early");
    return nullptr;
  }
  return outliner.run();
}

Function *passGlobals(Function *function, LoopSite &site) {
  SmallVector<Constant *> variables;
  for (GlobalVariable &global : function->getParent()->globals())
    variables.push_back(&global);
  convertUsersOfConstantsToInstructions(variables, function);
  SetVector<GlobalValue *> globals;
  for (Instruction &instruction : instructions(function))
    for (Use &operand : instruction.operands())
      if (auto *global = dyn_cast<GlobalValue>(operand);
          global && !global->isThreadLocal() &&
          !(isa<CallBase>(instruction) &&
            cast<CallBase>(instruction).isCallee(&operand)))
        globals.insert(global);

  SmallVector<Type *> types(function->getFunctionType()->params());
  for (GlobalValue *global : globals)
    types.push_back(global->getType());
  Function *wider = Function::Create(
      FunctionType::get(function->getReturnType(), types, false),
      function->getLinkage(), "tornado.nest", function->getParent());
  wider->setAttributes(function->getAttributes());
  wider->splice(wider->end(), function);
  for (auto [before, after] : zip(function->args(), wider->args())) {
    after.takeName(&before);
    before.replaceAllUsesWith(&after);
  }
  for (auto [global, parameter] :
       zip(globals, drop_begin(wider->args(), function->arg_size()))) {
    site.inputs.push_back({global, Passing::Direct});
    parameter.setName(sourceName(global) + ".");
    if (const auto size = objectSize(global, wider->getDataLayout()))
      parameter.addAttr(
          Attribute::get(wider->getContext(), sizeAttr, utostr(*size)));
    for (Instruction &instruction : instructions(wider))
      instruction.replaceUsesOfWith(global, &parameter);
  }
  function->eraseFromParent();
  return wider;
}

} // namespace tornado::extract
