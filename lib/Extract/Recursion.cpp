// Functions that call each other become one function with a loop, since OpenCL
// C has no recursion. A call saves what is live across it, and jumps to the
// callee's start; a return jumps to what follows that call.
//
//   f(x) { a; r = f(y); b }
//     ==>   for (;;) switch (next) { start: a; push; x = y; next = start;
//                                    after: pop; b; next = saved }
//
// Each saved value has a stack of its own. So an inspector keeps only those
// that it needs, and it stays plain what a saved pointer can point to.

#include "Steps.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace tornado::extract {
namespace {

class Flattener {
public:
  Flattener(ArrayRef<Function *> bodies,
            function_ref<Function *(CallBase &)> bodyOf)
      : context(bodies[0]->getContext()), layout(bodies[0]->getDataLayout()),
        flat(Function::Create(bodies[0]->getFunctionType(),
                              GlobalValue::ExternalLinkage, "tornado.flat",
                              bodies[0]->getParent())),
        top(BasicBlock::Create(context, "", flat)) {
    for (Function *body : bodies) {
      members[body].start = &body->getEntryBlock();
      for (Instruction &instruction : instructions(body))
        if (auto *call = dyn_cast<CallInst>(&instruction))
          if (Function *callee = bodyOf(*call))
            sites.push_back({call, callee});
    }
  }

  Function *run() {
    BasicBlock *dispatch = BasicBlock::Create(context, "", flat);
    top.SetInsertPoint(top.CreateBr(dispatch));
    depth = variable(top.getInt64(0));
    next = variable(top.getInt32(0));
    returns = stackOf(top.getInt32Ty());
    Member &root = members.front().second;
    IRBuilder<> builder(dispatch);
    choice = builder.CreateSwitch(builder.CreateLoad(top.getInt32Ty(), next),
                                  root.start);
    latch = BasicBlock::Create(context, "", flat);
    BranchInst::Create(dispatch, latch);
    findFixedParameters();
    for (auto &[body, member] : members)
      adopt(*body, member);
    for (auto [argument, place] : zip(flat->args(), root.parameters))
      top.CreateStore(&argument, place);
    for (Site &site : sites)
      site.after = site.call->getParent()->splitBasicBlock(
          std::next(site.call->getIterator()));
    saveLiveValues();
    for (const Site &site : sites)
      rewrite(site);
    for (auto &[body, member] : members)
      for (ReturnInst *end : member.ends)
        rewrite(*end, member);
    return flat;
  }

private:
  struct Member {
    BasicBlock *start = nullptr;
    ConstantInt *number = nullptr;
    SmallVector<AllocaInst *> parameters;
    AllocaInst *result = nullptr;
    SmallVector<ReturnInst *> ends;
  };

  struct Site {
    CallInst *call;
    Function *callee;
    BasicBlock *after = nullptr;
    /// A variable, and its stack.
    SmallVector<std::pair<AllocaInst *, AllocaInst *>> saved = {};
  };

  AllocaInst *variable(Value *initial) {
    AllocaInst *made = top.CreateAlloca(initial->getType());
    top.CreateStore(initial, made);
    return made;
  }

  AllocaInst *stackOf(Type *type) {
    return createGrowing(*flat, layout.getTypeAllocSize(type));
  }

  Value *loadDepth(IRBuilder<> &builder) const {
    return builder.CreateLoad(builder.getInt64Ty(), depth);
  }

  ConstantInt *addTarget(BasicBlock *block) {
    ConstantInt *number = top.getInt32(choice->getNumCases() + 1);
    choice->addCase(number, block);
    return number;
  }

  /// One that every call passes on unchanged needs no stack, and what it points
  /// to can still be hoisted or become registers.
  void findFixedParameters() {
    for (auto [own, outer] : zip(members.front().first->args(), flat->args()))
      fixed[&own] = own.hasByValAttr() ? nullptr : &outer;
    for (bool changed = true; std::exchange(changed, false);)
      for (const Site &site : sites)
        for (auto [parameter, given] :
             zip(site.callee->args(), site.call->args())) {
          auto *source = dyn_cast<Argument>(given);
          if (source && !fixed.contains(source))
            continue;
          Value *value =
              parameter.hasByValAttr() ? nullptr : fixed.lookup(source);
          const auto [known, isNew] = fixed.try_emplace(&parameter, value);
          const bool differs = known->second && known->second != value;
          known->second = differs ? nullptr : known->second;
          changed |= isNew || differs;
        }
  }

  void adopt(Function &body, Member &member) {
    member.number = &member == &members.front().second
                        ? top.getInt32(0)
                        : addTarget(member.start);
    if (!body.getReturnType()->isVoidTy())
      member.result = variable(UndefValue::get(body.getReturnType()));
    IRBuilder<> builder(&member.start->front());
    for (Argument &parameter : body.args()) {
      member.parameters.push_back(
          variable(UndefValue::get(parameter.getType())));
      Value *value = fixed.lookup(&parameter);
      if (!value)
        value =
            builder.CreateLoad(parameter.getType(), member.parameters.back());
      if (Type *type = parameter.getParamByValType()) {
        Value *copy = builder.CreateAlloca(type);
        const Align alignment = layout.getABITypeAlign(type);
        builder.CreateMemCpy(copy, alignment, value, alignment,
                             layout.getTypeAllocSize(type));
        value = copy;
      }
      parameter.replaceAllUsesWith(value);
    }
    SmallVector<AllocaInst *> locals;
    for (Instruction &instruction : make_early_inc_range(instructions(body))) {
      // Such scopes would now span several calls at once.
      instruction.setMetadata(LLVMContext::MD_alias_scope, nullptr);
      instruction.setMetadata(LLVMContext::MD_noalias, nullptr);
      if (auto *local = dyn_cast<AllocaInst>(&instruction))
        locals.push_back(local);
      else if (auto *end = dyn_cast<ReturnInst>(&instruction))
        member.ends.push_back(end);
      else if (isa<LifetimeIntrinsic>(instruction) ||
               markerOf(&instruction) == Marker::Parallel)
        instruction.eraseFromParent();
    }
    flat->splice(flat->end(), &body);
    for_each(locals, [&](AllocaInst *local) { moveToStack(*local); });
  }

  void moveToStack(AllocaInst &local) {
    // That of an inner recursion, which ends before the next call.
    if (unitOf(local))
      return local.moveBefore(flat->getEntryBlock().begin());
    Type *bytes = ArrayType::get(
        top.getInt8Ty(), alignTo(std::max<std::uint64_t>(
                                     local.getAllocationSize(layout).value_or(
                                         TypeSize::getZero()),
                                     1),
                                 local.getAlign()));
    AllocaInst *stack = stackOf(bytes);
    for (Use &use : make_early_inc_range(local.uses())) {
      auto *phi = dyn_cast<PHINode>(use.getUser());
      IRBuilder<> builder(phi ? phi->getIncomingBlock(use)->getTerminator()
                              : cast<Instruction>(use.getUser()));
      use = builder.CreateGEP(bytes, stack, loadDepth(builder));
    }
    local.eraseFromParent();
  }

  static SmallPtrSet<BasicBlock *, 16> blocksEnteredBy(Instruction &value) {
    SmallVector<BasicBlock *> pending;
    for (const Use &use : value.uses()) {
      auto *phi = dyn_cast<PHINode>(use.getUser());
      pending.push_back(phi ? phi->getIncomingBlock(use)
                            : cast<Instruction>(use.getUser())->getParent());
    }
    SmallPtrSet<BasicBlock *, 16> entered;
    while (!pending.empty())
      if (BasicBlock *block = pending.pop_back_val();
          block != value.getParent() && entered.insert(block).second)
        append_range(pending, predecessors(block));
    return entered;
  }

  void saveLiveValues() {
    for (const Site &site : sites)
      if (AllocaInst *result = members[site.callee].result)
        site.call->replaceAllUsesWith(
            IRBuilder<>(&site.after->front())
                .CreateLoad(site.call->getType(), result));
    MapVector<Instruction *, SmallVector<Site *>> crossings;
    for (BasicBlock &block : drop_begin(*flat))
      for (Instruction &value : block) {
        const auto entered = blocksEnteredBy(value);
        for (Site &site : sites)
          if (entered.contains(site.after))
            crossings[&value].push_back(&site);
      }
    for (auto &[value, crossed] : crossings) {
      AllocaInst *stack = stackOf(value->getType());
      AllocaInst *place =
          DemoteRegToStack(*value, false, flat->getEntryBlock().begin());
      for (Site *site : crossed)
        site->saved.emplace_back(place, stack);
    }
  }

  void jump(IRBuilder<> &builder, Value *number) const {
    builder.CreateStore(number, next);
    builder.CreateBr(latch);
  }

  void rewrite(const Site &site) {
    IRBuilder<> before(site.call), after(&site.after->front());
    Value *own = loadDepth(before),
          *deeper = before.CreateAdd(own, top.getInt64(1)),
          *back = after.CreateSub(loadDepth(after), top.getInt64(1));
    createCheck(
        before, before.CreateICmpULT(deeper, ask(before, Question::Capacity)),
        Ending::Exhausted, "its calls go deeper than a device has room for");
    for (const auto &[place, stack] : site.saved) {
      Type *type = place->getAllocatedType();
      before.CreateStore(before.CreateLoad(type, place),
                         before.CreateGEP(type, stack, own));
      after.CreateStore(
          after.CreateLoad(type, after.CreateGEP(type, stack, back)), place);
    }
    before.CreateStore(addTarget(site.after),
                       before.CreateGEP(top.getInt32Ty(), returns, own));
    before.CreateStore(deeper, depth);
    after.CreateStore(back, depth);
    const Member &callee = members[site.callee];
    for (auto [argument, place] : zip(site.call->args(), callee.parameters))
      before.CreateStore(argument, place);
    jump(before, callee.number);
    site.call->getNextNode()->eraseFromParent();
    site.call->eraseFromParent();
  }

  void rewrite(ReturnInst &end, const Member &member) {
    IRBuilder<> builder(&end);
    if (member.result)
      builder.CreateStore(end.getReturnValue(), member.result);
    Value *own = loadDepth(builder);
    BasicBlock *onward = BasicBlock::Create(context, "", flat);
    if (&member == &members.front().second) {
      BasicBlock *last = BasicBlock::Create(context, "", flat);
      builder.CreateCondBr(builder.CreateIsNull(own), last, onward);
      end.moveBefore(*last, last->end());
    } else {
      builder.CreateBr(onward);
      end.eraseFromParent();
    }
    builder.SetInsertPoint(onward);
    jump(builder,
         builder.CreateLoad(
             top.getInt32Ty(),
             builder.CreateGEP(top.getInt32Ty(), returns,
                               builder.CreateSub(own, top.getInt64(1)))));
  }

  LLVMContext &context;
  const DataLayout &layout;
  Function *flat;
  IRBuilder<> top;
  MapVector<Function *, Member> members;
  SmallVector<Site, 0> sites;
  /// What a parameter always is, or null if that varies.
  DenseMap<Argument *, Value *> fixed;
  AllocaInst *depth = nullptr, *next = nullptr, *returns = nullptr;
  SwitchInst *choice = nullptr;
  /// With several, LLVM would make nested loops, in which threads wait longer.
  BasicBlock *latch = nullptr;
};

} // namespace

Function *flatten(ArrayRef<Function *> bodies,
                  function_ref<Function *(CallBase &)> bodyOf) {
  return Flattener(bodies, bodyOf).run();
}

} // namespace tornado::extract
