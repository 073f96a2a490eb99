// A points-to analysis by unification. Each function has a graph, in which a
// node stands for some objects, and has one edge to those that their contents
// may point to. A call merges the part of its callee's graph that the
// parameters and the result lead to. A stub's call is passed over, since the
// original loop beside it shows all that it does.

#include "Escapes.h"
#include "Effects.h"
#include "tornado/Residency/Residency.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

#include <deque>
#include <map>

using namespace llvm;

namespace tornado::residency {
namespace {

constexpr StringLiteral allocatesKind = "tornado.allocates",
                        reachesKind = "tornado.reaches";

/// Bounds the depth of the analysis's own calls.
constexpr unsigned maxDepth = 64;

/// All but the last hold for everything that a node leads to as well.
enum Fact : std::uint8_t {
  Escapes = 1,
  /// A loop is given it.
  Launched = 2,
  /// The function's caller may have it.
  Outside = 4,
  Freed = 8,
};

struct Node {
  Node *find() {
    Node *leader = this;
    while (leader->parent)
      leader = leader->parent;
    for (Node *node = this; node != leader;)
      node = std::exchange(node->parent, leader);
    return leader;
  }

  Node *parent = nullptr, *contents = nullptr;
  unsigned facts = 0;
};

/// Whether the type-based alias rules say that an access is to a number, which
/// no pointer can be read as.
bool isNumber(const Instruction &access) {
  const MDNode *tag = access.getMetadata(LLVMContext::MD_tbaa);
  const auto *type = tag ? dyn_cast<MDNode>(tag->getOperand(1)) : nullptr;
  const auto *name = type ? dyn_cast<MDString>(type->getOperand(0)) : nullptr;
  return name && !getLoadStoreType(&access)->isPtrOrPtrVectorTy() &&
         is_contained({"bool", "_Bool", "short", "int", "long", "long long",
                       "float", "double"},
                      name->getString());
}

bool isAddress(const Value *value) {
  const auto *sum = dyn_cast<BinaryOperator>(value);
  return isa<PtrToIntInst>(value) ||
         (sum && sum->getOpcode() == Instruction::Add &&
          any_of(sum->operands(), IsaPred<PtrToIntInst>));
}

bool isDistance(const Instruction &instruction) {
  return instruction.getOpcode() == Instruction::Sub &&
         all_of(instruction.operands(), isAddress);
}

bool isArithmetic(const Instruction &instruction) {
  return isa<IntrinsicInst>(instruction) &&
         cast<IntrinsicInst>(instruction).doesNotAccessMemory();
}

/// Whether the result may have the bits of an address that an operand has.
bool passesOn(const Instruction &instruction) {
  if (isa<BinaryOperator>(instruction))
    return instruction.getType()->isIntOrIntVectorTy() &&
           !isDistance(instruction);
  return isArithmetic(instruction) ||
         isa<PHINode, SelectInst, FreezeInst, CastInst, ExtractValueInst,
             InsertValueInst, ExtractElementInst, InsertElementInst,
             ShuffleVectorInst>(instruction);
}

class Graphs;

class Graph {
public:
  Graph(Function &function, Graphs &graphs)
      : function(function), graphs(graphs) {}

  void build();
  /// Says whether the function has a private block.
  bool markAllocations();

private:
  Node *make(unsigned facts = 0) {
    return &nodes.emplace_back(Node{.facts = facts});
  }

  /// Null if the value holds no address.
  Node *nodeOf(Value *value) {
    if (auto *constant = dyn_cast<Constant>(value))
      return isa<ConstantData>(constant) ? nullptr : world->find();
    if (!value->getType()->isPtrOrPtrVectorTy() && !carriers.contains(value))
      return nullptr;
    Node *&node = nodeOfValue[value];
    return (node = node ? node : make())->find();
  }

  Node *contentsOf(Node *node) {
    if (!node)
      return nullptr;
    Node *&contents = node->find()->contents;
    return (contents = contents ? contents : make())->find();
  }

  static void unify(Node *a, Node *b) {
    while (a && b && (a = a->find()) != (b = b->find())) {
      b->parent = a;
      a->facts |= b->facts;
      if (!a->contents)
        a->contents = b->contents;
      a = a->contents;
      b = b->contents;
    }
  }

  static void note(Node *node, unsigned facts) {
    if (node)
      node->find()->facts |= facts;
  }

  void escapeAll(Instruction &instruction) {
    note(nodeOf(&instruction), Escapes);
    for (Value *operand : instruction.operand_values())
      note(nodeOf(operand), Escapes);
  }

  void findCarriers();
  void visit(Instruction &instruction);
  void visitCall(CallBase &call);
  void visitLibrary(CallBase &call);
  void merge(CallBase &call, Graph &callee);
  void spread();
  void markCalls();

  Function &function;
  Graphs &graphs;
  std::deque<Node> nodes;
  /// Globals, and all else that anybody may have.
  Node *const world = make(Escapes), *const result = make(Outside);
  /// The values other than pointers that may hold an address.
  SetVector<Value *> carriers;
  DenseMap<Value *, Node *> nodeOfValue;
  SmallVector<CallBase *> allocations;
};

class Graphs {
public:
  /// Null while it is being built, as in a recursion.
  Graph *of(Function &function) {
    if (building.size() >= maxDepth || building.contains(&function))
      return nullptr;
    const auto [entry, isNew] = graphs.try_emplace(&function, function, *this);
    if (isNew) {
      building.insert(&function);
      entry->second.build();
      building.erase(&function);
    }
    return &entry->second;
  }

private:
  std::map<Function *, Graph> graphs;
  SmallPtrSet<Function *, 16> building;
};

void Graph::findCarriers() {
  for (Argument &parameter : function.args())
    carriers.insert(&parameter);
  for (Instruction &instruction : instructions(function)) {
    const Function *callee = calleeOf(instruction);
    if (instruction.getType()->isPtrOrPtrVectorTy() ||
        (isa<LoadInst>(instruction) && !isNumber(instruction)) ||
        (callee && !callee->isDeclaration()) ||
        (passesOn(instruction) &&
         any_of(instruction.operands(), IsaPred<ConstantExpr, GlobalValue>)) ||
        instruction.getType()->isAggregateType() ||
        isa<PtrToIntInst>(instruction))
      carriers.insert(&instruction);
  }
  for (std::size_t next = 0; next < carriers.size(); ++next)
    for (User *user : carriers[next]->users())
      if (passesOn(*cast<Instruction>(user)))
        carriers.insert(user);
}

void Graph::visit(Instruction &instruction) {
  Node *own = nodeOf(&instruction);
  auto operand = [&](unsigned index) {
    return nodeOf(instruction.getOperand(index));
  };
  if (instruction.isAtomic() || instruction.isVolatile() ||
      isa<IntToPtrInst>(instruction))
    return escapeAll(instruction);
  if (isa<LoadInst>(instruction)) {
    unify(own, contentsOf(operand(0)));
  } else if (isa<StoreInst>(instruction)) {
    // A word of unknown origin may be read back as a pointer.
    const Value *value = instruction.getOperand(0);
    const bool isForeign = !operand(0) && !isa<Constant>(value) &&
                           value->getType()->isIntegerTy(64);
    unify(isForeign ? world : operand(0),
          isNumber(instruction) ? world : contentsOf(operand(1)));
  } else if (isa<GetElementPtrInst>(instruction)) {
    // From a null base, an index is the address itself.
    if (operand(0))
      unify(own, operand(0));
    else
      escapeAll(instruction);
  } else if (isDistance(instruction)) {
    // One address plus the distance leads to the other.
    if (!all_of(instruction.users(), IsaPred<ICmpInst>))
      unify(operand(0), operand(1));
  } else if (passesOn(instruction)) {
    const auto *call = dyn_cast<CallBase>(&instruction);
    for (const unsigned index :
         seq(call ? call->arg_size() : instruction.getNumOperands()))
      unify(own, operand(index));
  } else if (auto *call = dyn_cast<CallBase>(&instruction)) {
    visitCall(*call);
  } else if (isa<ReturnInst>(instruction)) {
    unify(result, instruction.getNumOperands() ? operand(0) : nullptr);
  } else if (!isa<AllocaInst, CmpInst, BranchInst, SwitchInst, BinaryOperator,
                  UnaryOperator>(instruction)) {
    escapeAll(instruction);
  }
}

void Graph::visitCall(CallBase &call) {
  Function *callee = calleeOf(call);
  if (auto *copy = dyn_cast<MemTransferInst>(&call))
    return unify(contentsOf(nodeOf(copy->getRawDest())),
                 contentsOf(nodeOf(copy->getRawSource())));
  if (auto *intrinsic = dyn_cast<IntrinsicInst>(&call)) {
    if (!isa<MemSetInst>(call) && !intrinsic->isAssumeLikeIntrinsic() &&
        intrinsic->getIntrinsicID() != Intrinsic::prefetch)
      escapeAll(call);
    else if (!call.getType()->isVoidTy())
      unify(nodeOf(&call), nodeOf(call.getArgOperand(0)));
    return;
  }
  if (callee && callee->hasFnAttribute(generatedAttr)) {
    for (Value *argument : call.args())
      note(nodeOf(argument), Launched);
    return;
  }
  if (callee && callee->isDeclaration())
    return visitLibrary(call);
  Graph *graph = callee && !callee->isInterposable() && !callee->isVarArg() &&
                         !callee->hasFnAttribute(Attribute::Naked)
                     ? graphs.of(*callee)
                     : nullptr;
  if (graph)
    merge(call, *graph);
  else
    escapeAll(call);
}

void Graph::visitLibrary(CallBase &call) {
  const StringRef name = calleeOf(call)->getName();
  if (!sizeFactorsOf(call).empty())
    return allocations.push_back(&call);
  if (frees(call))
    return note(nodeOf(call.getArgOperand(0)), Freed);
  // Some give a pointer into their argument back.
  if (const Effect effect = effectOf(call);
      (effect != Effect::Known && effect != Effect::Clock) ||
      call.getType()->isPointerTy() || name.contains("strto") ||
      name.starts_with("tornado_"))
    return escapeAll(call);
  for (Value *argument : call.args())
    if (argument->getType()->isPointerTy())
      note(contentsOf(nodeOf(argument)), Escapes);
}

/// The linker may keep another compiler's copy of an inline function, which
/// would free a block without telling the runtime.
void Graph::merge(CallBase &call, Graph &callee) {
  const bool isOurs = callee.function.isStrongDefinitionForLinker() &&
                      callee.function.isDSOLocal();
  DenseMap<Node *, Node *> copies;
  auto bind = [&](Node *theirs, Node *ours) {
    while (theirs) {
      theirs = theirs->find();
      if (const auto [copy, isNew] = copies.try_emplace(theirs, ours); !isNew)
        return unify(copy->second, ours);
      note(ours, theirs->facts & ~Outside);
      note(ours, !isOurs && theirs->facts & Freed ? Escapes : 0);
      theirs = theirs->contents;
      ours = theirs ? contentsOf(ours) : nullptr;
    }
  };
  auto ownNode = [&](Value *value) {
    Node *node = nodeOf(value);
    return node ? node : make();
  };
  for (Argument &parameter : callee.function.args())
    bind(callee.nodeOf(&parameter),
         ownNode(call.getArgOperand(parameter.getArgNo())));
  if (!call.getType()->isVoidTy())
    bind(callee.result, ownNode(&call));
}

void Graph::spread() {
  for (Node &start : nodes)
    for (Node *node = start.find(); node->contents;) {
      Node *next = node->contents->find();
      const unsigned facts = next->facts | (node->facts & ~Freed);
      if (std::exchange(next->facts, facts) == facts)
        break;
      node = next;
    }
}

void Graph::markCalls() {
  auto mayReach = [&](Value *argument) {
    SmallPtrSet<Node *, 8> seen;
    for (Node *node = nodeOf(argument);
         node && !(node->facts & Escapes) && seen.insert(node).second;
         node = node->contents ? node->contents->find() : nullptr)
      if (node->facts & (Launched | Outside))
        return true;
    return false;
  };
  for (Instruction &instruction : instructions(function))
    if (auto *call = dyn_cast<CallBase>(&instruction);
        call && any_of(call->args(), mayReach))
      call->setMetadata(reachesKind, MDNode::get(call->getContext(), {}));
}

void Graph::build() {
  world->contents = world;
  findCarriers();
  for (Argument &parameter : function.args())
    note(nodeOf(&parameter), Outside);
  for (Instruction &instruction : instructions(function))
    visit(instruction);
  spread();
  markCalls();
}

bool Graph::markAllocations() {
  bool hasAny = false;
  for (CallBase *call : allocations)
    if ((nodeOf(call)->facts & ~Freed) == Launched) {
      call->setMetadata(allocatesKind, MDNode::get(call->getContext(), {}));
      hasAny = true;
    }
  return hasAny;
}

} // namespace

SetVector<Function *> findPrivateBlocks(ArrayRef<Function *> functions) {
  Graphs graphs;
  SetVector<Function *> owners;
  for (Function *function : functions)
    if (!function->callsFunctionThatReturnsTwice() &&
        any_of(instructions(*function),
               [](const Instruction &instruction) {
                 return !sizeFactorsOf(instruction).empty();
               }) &&
        graphs.of(*function)->markAllocations())
      owners.insert(function);
  return owners;
}

bool allocatesPrivateBlock(const Instruction &instruction) {
  return instruction.hasMetadata(allocatesKind);
}

bool mayReachPrivateBlock(const Instruction &instruction) {
  return instruction.hasMetadata(reachesKind);
}

} // namespace tornado::residency
