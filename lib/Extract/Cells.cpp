// Scalars at fixed addresses: a vector's data pointer, `this->n`, a global, a
// sum behind a reference. The stub reads and writes them, and the kernel sees
// plain values. That is right only if nothing else in the loop reaches the same
// bytes, which the runtime checks at each launch.

#include "Steps.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"

#include <set>

using namespace llvm;

namespace tornado::extract {
namespace {

struct Span {
  std::int64_t begin;
  std::int64_t end;
  bool overlaps(Span other) const {
    return begin < other.end && other.begin < end;
  }
};

/// Overlapping accesses at constant offsets from one invariant pointer.
struct Cluster {
  Value *base;
  Span span;
  SmallVector<std::pair<Instruction *, Span>> accesses;

  template <typename Kind>
  bool has() const {
    return any_of(make_first_range(accesses), IsaPred<Kind>);
  }
  Instruction *first() const { return accesses.front().first; }
};

bool isScalar(Type *type) {
  return type->isPointerTy() || type->is16bitFPTy() || type->isFloatTy() ||
         type->isDoubleTy() ||
         (type->isIntegerTy() && type->getIntegerBitWidth() <= 64);
}

/// The part of its root that a varying address can reach, going by the bounds
/// of the member array that it indexes.
std::optional<Span> declaredBounds(Value *pointer, const Value *root,
                                   const DataLayout &layout) {
  std::optional<Span> bounds;
  for (auto *step = dyn_cast<GEPOperator>(pointer); step;
       step = dyn_cast<GEPOperator>(step->getPointerOperand())) {
    std::int64_t offset = 0;
    if (step->hasAllConstantIndices())
      continue;
    Type *array = step->getSourceElementType();
    auto *start = dyn_cast<ConstantInt>(step->getOperand(1));
    bounds.reset();
    if (array->isArrayTy() && start && start->isZero() &&
        GetPointerBaseWithConstantOffset(step->getPointerOperand(), offset,
                                         layout) == root)
      bounds = {offset, offset + static_cast<std::int64_t>(
                                     layout.getTypeAllocSize(array))};
  }
  return bounds;
}

bool isFieldOf(Value *pointer, const Value *base) {
  for (; pointer != base;
       pointer = cast<GEPOperator>(pointer)->getPointerOperand()) {
    auto *step = dyn_cast<GEPOperator>(pointer);
    if (!step || !step->getSourceElementType()->isStructTy() ||
        step->getNumIndices() < 2 || !step->hasAllConstantIndices() ||
        !cast<Constant>(step->getOperand(1))->isNullValue())
      return false;
  }
  return true;
}

class Cells {
public:
  explicit Cells(Loops &loops)
      : loops(loops), function(*loops.outer->getHeader()->getParent()),
        layout(function.getDataLayout()), postDominators(function),
        builder(loops.prologueEnd()) {
    MapVector<Value *, SmallVector<std::pair<Instruction *, Span>>> byBase;
    for (BasicBlock *block : loops.outer->blocks())
      for (Instruction &instruction : *block) {
        if (markerOf(&instruction) == Marker::Check)
          checks.push_back(cast<CallInst>(&instruction));
        if (auto *bulk = dyn_cast<MemIntrinsic>(&instruction))
          varying.push_back({bulk->getRawDest(), true});
        if (auto *copy = dyn_cast<MemTransferInst>(&instruction))
          varying.push_back({copy->getRawSource(), false});
        if (isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction) &&
            function.hasFnAttribute(threadsAttr))
          varying.push_back({addressIn(instruction), true});
        Value *pointer = getLoadStorePointerOperand(&instruction);
        if (!pointer)
          continue;
        Type *type = getLoadStoreType(&instruction);
        if (!loops.isInvariant(pointer) || !isScalar(type) ||
            instruction.isVolatile() || instruction.isAtomic() ||
            (isa<StoreInst>(instruction) &&
             function.hasFnAttribute(statementsAttr))) {
          varying.push_back({pointer, isa<StoreInst>(instruction)});
          continue;
        }
        std::int64_t offset = 0;
        Value *base = GetPointerBaseWithConstantOffset(pointer, offset, layout);
        const auto size =
            static_cast<std::int64_t>(layout.getTypeStoreSize(type));
        byBase[base].push_back({&instruction, {offset, offset + size}});
      }
    for (auto &[base, accesses] : byBase)
      addClusters(base, accesses);
    for (const Cluster &cluster : clusters)
      if (readsAnyElement(cluster))
        varying.push_back({cluster.base, /*writes=*/true});
  }

  /// Pointers go first, since what they point to may turn out to be written.
  bool hoistLoads() {
    for (const bool pointers : {true, false}) {
      bool changed = false;
      for (const Cluster &cluster : clusters)
        if (!cluster.has<StoreInst>() &&
            cluster.first()->getType()->isPointerTy() == pointers &&
            (pointers || isFixedScalar(cluster)))
          changed |= hoist(cluster);
      if (changed)
        return true;
    }
    return false;
  }

  bool promote() {
    // Counting a loop may yet show that a cell is safe to read.
    for (const bool readable : {true, false}) {
      bool changed = false;
      for (const Cluster &cluster : clusters) {
        if (!cluster.has<StoreInst>() ||
            sharesArray(cluster, /*withReads=*/true))
          continue;
        Value *guard = guardOf(cluster);
        // Only the data decides whether the loop reaches this one.
        if (!guard && !readable && cluster.has<LoadInst>())
          guard = createMarker(
              builder, Marker::Readable, builder.getInt1Ty(),
              {builder.CreatePtrAdd(cluster.base,
                                    builder.getInt64(cluster.span.begin)),
               builder.getInt64(cluster.span.end - cluster.span.begin)});
        if (guard || !readable) {
          promote(cluster, guard);
          changed = true;
        }
      }
      if (changed)
        return true;
    }
    return false;
  }

private:
  struct VaryingAccess {
    WeakTrackingVH pointer;
    bool writes;
  };

  /// A reference does not say how large its object is.
  static constexpr std::int64_t maxFieldOffset = 4096;

  void addClusters(Value *base,
                   SmallVectorImpl<std::pair<Instruction *, Span>> &accesses) {
    sort(accesses, [](const auto &a, const auto &b) {
      return a.second.begin < b.second.begin;
    });
    for (const auto &[instruction, span] : accesses) {
      if (clusters.empty() || clusters.back().base != base ||
          !clusters.back().span.overlaps(span))
        clusters.push_back({base, span, {}});
      clusters.back().span.end = std::max(clusters.back().span.end, span.end);
      clusters.back().accesses.push_back({instruction, span});
    }
  }

  /// Whether this is `t[k]`, in a local array of which the loop assigns `t[0]`.
  bool readsAnyElement(const Cluster &cluster) const {
    const auto *root = dyn_cast<Argument>(getUnderlyingObject(cluster.base, 0));
    return root && root != cluster.base &&
           root->getAttributes().hasAttribute(sizeAttr) &&
           isa<LoadInst>(cluster.first()) && !cluster.has<StoreInst>() &&
           any_of(clusters, [&](const Cluster &other) {
             return other.base == root && !other.has<LoadInst>();
           });
  }

  /// Whether the cluster may be an element of an array that the loop indexes.
  bool sharesArray(const Cluster &cluster, bool withReads) const {
    const Value *root = getUnderlyingObject(cluster.base, 0);
    return any_of(varying, [&](const VaryingAccess &access) {
      SmallVector<const Value *> objects;
      getUnderlyingObjects(access.pointer, objects, nullptr, 0);
      if (!(withReads || access.writes) || !is_contained(objects, root))
        return false;
      const auto bounds = declaredBounds(access.pointer, cluster.base, layout);
      return !bounds || bounds->overlaps(cluster.span);
    });
  }

  /// A task's threads may write any element of its buffers, and the device
  /// has them already.
  bool isFixedScalar(const Cluster &cluster) const {
    if (function.hasFnAttribute(threadsAttr) && !isInsideObject(cluster))
      return false;
    if (function.hasFnAttribute(statementsAttr) && isData(cluster))
      return false;
    return !sharesArray(cluster, /*withReads=*/false) || feedsTest(cluster);
  }

  /// Whether it is an element of some array, on which no address depends.
  bool isData(const Cluster &cluster) const {
    const auto *global = dyn_cast<GlobalVariable>(cluster.base);
    if (isInsideObject(cluster) &&
        !(global && global->getValueType()->isArrayTy()))
      return false;
    SmallSetVector<Value *, 8> derived(from_range,
                                       make_first_range(cluster.accesses));
    for (std::size_t next = 0; next < derived.size(); ++next)
      derived.insert_range(derived[next]->users());
    return none_of(derived, IsaPred<GetElementPtrInst>);
  }

  bool feedsTest(const Cluster &cluster) const {
    return any_of(make_first_range(cluster.accesses), [&](Instruction *load) {
      return loops.info.isLoopHeader(load->getParent()) &&
             findMarker(*load->getParent(), Marker::Parallel);
    });
  }

  bool isInsideObject(const Cluster &cluster) const {
    if (cluster.span.begin < 0)
      return false;
    if (auto *global = dyn_cast<GlobalVariable>(cluster.base))
      return !global->hasExternalWeakLinkage() &&
             cluster.span.end <=
                 static_cast<std::int64_t>(
                     layout.getTypeAllocSize(global->getValueType()));
    std::int64_t size = 0;
    if (auto *parameter = dyn_cast<Argument>(cluster.base)) {
      const AttributeSet attributes = parameter->getAttributes();
      if (attributes.hasAttribute(objectAttr) &&
          !to_integer(attributes.getAttribute(sizeAttr).getValueAsString(),
                      size))
        size = maxFieldOffset;
    } else if (auto *loaded = dyn_cast<CallInst>(cluster.base);
               loaded && loaded->hasRetAttr(Attribute::NonNull)) {
      size = maxFieldOffset;
    }
    return cluster.span.end <= size || isFieldBesideHoistedOne(cluster);
  }

  bool isFieldBesideHoistedOne(const Cluster &cluster) const {
    return isFieldOf(getLoadStorePointerOperand(cluster.first()),
                     cluster.base) &&
           any_of(function.getEntryBlock(), [&](Instruction &other) {
             return markerOf(&other) == Marker::HostLoad &&
                    other.getOperand(1) ==
                        ConstantInt::getTrue(other.getContext()) &&
                    isFieldOf(other.getOperand(0), cluster.base);
           });
  }

  /// The host's condition for "this block runs at least once", if it has one.
  Value *guardOf(BasicBlock *block) {
    if (block == loops.outer->getHeader())
      return builder.getTrue();
    BasicBlock *parent = loops.dominators[block]->getIDom()->getBlock();
    Value *reached = guardOf(parent);
    if (!reached || postDominators.dominates(block, parent))
      return reached;
    auto *branch = dyn_cast<BranchInst>(parent->getTerminator());
    if (!branch || !branch->isConditional() || !block->getSinglePredecessor())
      return nullptr;
    const bool onTrue = branch->getSuccessor(0) == block;
    Value *condition = branch->getCondition();
    if (CallInst *counter = findMarker(*parent, Marker::Counter);
        counter && loops.isInvariant(counter->getArgOperand(0)))
      condition = builder.CreateIsNotNull(counter->getArgOperand(0));
    if (!loops.isInvariant(condition))
      return nullptr;
    return builder.CreateLogicalAnd(
        reached, onTrue ? condition : builder.CreateNot(condition));
  }

  Value *guardOf(Instruction *access) {
    Value *guard = guardOf(access->getParent());
    for (CallInst *check : checks)
      if (guard && loops.isInvariant(check->getArgOperand(0)) &&
          loops.dominators.dominates(check, access))
        guard = builder.CreateLogicalAnd(guard, check->getArgOperand(0));
    return guard;
  }

  /// A condition that holds whenever the loop reaches the cluster, and under
  /// which the host may read it.
  Value *guardOf(const Cluster &cluster) {
    if (isInsideObject(cluster))
      return builder.getTrue();
    Value *any = builder.getFalse();
    SmallVector<Instruction *> known, unknown;
    for (Instruction *access : make_first_range(cluster.accesses)) {
      Value *guard = guardOf(access);
      (guard ? known : unknown).push_back(access);
      if (guard == builder.getTrue())
        return guard;
      if (guard)
        any = builder.CreateLogicalOr(guard, any);
    }
    const bool covered = all_of(unknown, [&](Instruction *access) {
      return any_of(known, [&](Instruction *other) {
        return loops.dominators.dominates(other, access) ||
               postDominators.dominates(other, access);
      });
    });
    return covered ? any : nullptr;
  }

  std::string nameOf(const Cluster &cluster) const {
    for (Value *named : {static_cast<Value *>(cluster.first()),
                         getLoadStorePointerOperand(cluster.first()),
                         getUnderlyingObject(cluster.base, 0)})
      if (std::string name = sourceName(named); !name.empty() && name != "this")
        return name;
    const std::string near = nameNear(cluster.first()->getDebugLoc());
    return near.empty() ? "value" : near;
  }

  /// The variable that a lambda is known to have captured here.
  Value *capturedAt(const Cluster &cluster) const {
    auto *closure = dyn_cast<Argument>(cluster.base);
    unsigned index = 0;
    if (!closure ||
        !to_integer(closure->getAttributes()
                        .getAttribute(captureAttr(cluster.span.begin))
                        .getValueAsString(),
                    index))
      return nullptr;
    return function.getArg(index);
  }

  bool hoist(const Cluster &cluster) {
    Value *guard = guardOf(cluster);
    if (!guard)
      return false;
    const std::string name = nameOf(cluster);
    DenseMap<std::pair<Type *, std::int64_t>, Value *> hoisted;
    for (const auto &[load, span] : cluster.accesses) {
      Value *&value = hoisted[{load->getType(), span.begin}];
      if (!value) {
        builder.SetCurrentDebugLocation(load->getDebugLoc());
        CallInst *call = createMarker(
            builder, Marker::HostLoad, load->getType(),
            {load->getOperand(0), guard, builder.getFalse()}, name);
        if (load->hasMetadata(LLVMContext::MD_nonnull) &&
            guard == builder.getTrue())
          call->addRetAttr(Attribute::NonNull);
        value = call;
        if (Value *captured = capturedAt(cluster);
            captured && load->getType()->isPointerTy()) {
          createMarker(builder, Marker::Require, builder.getVoidTy(),
                       {builder.CreateICmpEQ(call, captured)},
                       "a lambda has changed a pointer that it captured");
          value = captured;
        }
      }
      load->replaceAllUsesWith(value);
      load->eraseFromParent();
    }
    return true;
  }

  /// The cluster cut at every access's ends, so that the fields of a struct
  /// that is also copied whole become separate variables.
  SmallVector<std::pair<Span, Type *>> piecesOf(const Cluster &cluster) {
    std::set<std::int64_t> cuts;
    for (const Span span : make_second_range(cluster.accesses))
      cuts.insert({span.begin, span.end});
    SmallVector<std::pair<Span, Type *>> pieces;
    for (auto [begin, end] : zip(cuts, drop_begin(cuts)))
      for (std::int64_t at = begin; at < end;) {
        const std::int64_t size =
            bit_floor(static_cast<std::uint64_t>(end - at));
        Type *type = builder.getIntNTy(size * 8);
        for (const auto &[access, span] : cluster.accesses)
          if (span.begin == at && span.end == at + size &&
              !getLoadStoreType(access)->isIntegerTy())
            type = getLoadStoreType(access);
        pieces.push_back({{at, at + size}, type});
        at += size;
      }
    return pieces;
  }

  /// With no guard the cell is only written, and a flag says whether it was.
  void promote(const Cluster &cluster, Value *guard) {
    const std::string name = nameOf(cluster);
    const std::int64_t origin = cluster.span.begin;
    IRBuilder<> top(&function.getEntryBlock().front());
    IRBuilder<> after(loops.outer->getExitBlock()->getTerminator());
    builder.SetCurrentDebugLocation(cluster.first()->getDebugLoc());
    after.SetCurrentDebugLocation(cluster.first()->getDebugLoc());
    AllocaInst *copy = top.CreateAlloca(
        ArrayType::get(top.getInt8Ty(), cluster.span.end - origin), nullptr,
        name + ".");
    copy->setAlignment(Align(8));
    auto at = [](IRBuilder<> &where, Value *base, std::int64_t offset) {
      return where.CreatePtrAdd(base, where.getInt64(offset));
    };

    for (const auto &[piece, type] : piecesOf(cluster)) {
      Value *address = at(builder, cluster.base, piece.begin);
      Value *initial = Constant::getNullValue(type);
      Value *stored = guard;
      if (guard) {
        initial = createMarker(builder, Marker::HostLoad, type,
                               {address, guard, builder.getTrue()}, name);
      } else {
        Value *flag = top.CreateAlloca(top.getInt1Ty(), nullptr, name + ".set");
        builder.CreateStore(builder.getFalse(), flag);
        for (const auto &[store, span] : cluster.accesses)
          if (span.overlaps(piece))
            IRBuilder<>(store).CreateStore(builder.getTrue(), flag);
        stored = after.CreateLoad(after.getInt1Ty(), flag);
      }
      builder.CreateStore(initial, at(builder, copy, piece.begin - origin));
      if (!isScratch(cluster.base))
        createMarker(
            after, Marker::HostStore, after.getVoidTy(),
            {after.CreateLoad(type, at(after, copy, piece.begin - origin)),
             address, stored},
            name);
    }
    for (const auto &[access, span] : cluster.accesses) {
      IRBuilder<> here(access);
      access->setOperand(isa<StoreInst>(access),
                         at(here, copy, span.begin - origin));
    }
  }

  static bool isScratch(const Value *base) {
    const auto *parameter = dyn_cast<Argument>(base);
    return parameter && parameter->getAttributes().hasAttribute(scratchAttr);
  }

  Loops &loops;
  Function &function;
  const DataLayout &layout;
  const PostDominatorTree postDominators;
  IRBuilder<> builder;
  SmallVector<Cluster> clusters;
  SmallVector<VaryingAccess> varying;
  SmallVector<CallInst *> checks;
};

} // namespace

bool hoistLoads(Loops &loops) { return Cells(loops).hoistLoads(); }
bool promoteCells(Loops &loops) { return Cells(loops).promote(); }

} // namespace tornado::extract
