#include "tornado/Transforms/Normalize/Fusion.h"

#include "tornado/Analysis/Accesses.h"
#include "tornado/Transforms/Utils/Forwarding.h"

#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"

using namespace mlir;

namespace tornado {
namespace {

/// Beyond it, registers cost more than the passes over memory.
constexpr unsigned maxOperations = 256;

bool mayLeadToFault(HostLoadOp load) {
  Operation *function = load->getParentOp();
  const ForwardSlice slice(load, function);
  return llvm::any_of(slice.operations, [&](Operation *op) {
    return op->getParentOp() == function && !isHarmless(op) &&
           !isa<NestOp, HostStoreOp, RequireOp>(op);
  });
}

/// The later parts' host code runs before the earlier parts' iterations. If it
/// then reads something stale, the launch check sees that, but only afterwards.
/// So nothing that can fault may depend on a value that they might store.
bool mayReadAhead(ArrayRef<FusionPart> parts) {
  bool storesIntegers = false, storesFloats = false;
  for (FusionPart part : parts) {
    for (HostLoadOp load : part.function.getOps<HostLoadOp>())
      if (!load.getUpdate() &&
          (load.getType().isInteger() ? storesIntegers
                                      : storesFloats && mayLeadToFault(load)))
        return false;
    part.function.walk([&](Operation *op) {
      if (isa<StoreOp, HostStoreOp>(op))
        (op->getOperand(0).getType().isInteger() ? storesIntegers
                                                 : storesFloats) = true;
    });
  }
  return true;
}

/// Whether each array that is written is used at one place in an iteration, and
/// some array serves several parts. `partOf` gives each access's part.
bool isWorthwhile(NestOp nest, const DenseMap<Operation *, unsigned> &partOf) {
  const AccessAnalysis analysis(nest);
  bool shares = false;
  for (const Access &a : analysis.accesses)
    for (const Access &b : analysis.accesses) {
      if (a.buffer != b.buffer || partOf.lookup(a.op) == partOf.lookup(b.op))
        continue;
      shares = true;
      if (a.mode == abi::Mode::Read)
        continue;
      const auto gap = (a.linear->form.base - b.linear->form.base).constant();
      const auto stride =
          a.linear->form.stride(nest.getCounts().size() - 1).constant();
      if (a.linear->form.strides != b.linear->form.strides || !gap ||
          (*gap != 0 && std::abs(*gap) >= std::abs(stride.value_or(0))))
        return false;
    }
  return shares && countOperations(nest) <= maxOperations;
}

class Fuser {
public:
  explicit Fuser(ArrayRef<FusionPart> parts)
      : parts(parts), builder(parts.back().function) {}

  func::FuncOp run() {
    declare();
    for (auto [number, part] : llvm::enumerate(parts))
      append(part, number);
    // A requirement has an effect, which would keep equal loads from merging.
    builder.setInsertionPoint(nest);
    for (const auto &[count, first] : requireLater)
      builder.make<RequireOp>(builder.equal(count, first),
                              "the loops have different counts");
    IRRewriter rewriter(fused.getContext());
    DominanceInfo dominance;
    eliminateCommonSubExpressions(rewriter, dominance, fused);
    for (RootOp root : llvm::to_vector(fused.getOps<RootOp>()))
      mergeRoot(root);
    if (!isWorthwhile(nest, partOf)) {
      fused.erase();
      return nullptr;
    }
    eliminateCommonSubExpressions(rewriter, dominance, fused);
    forwardStores(nest);
    return fused;
  }

private:
  void declare() {
    SmallVector<Type> types;
    SmallVector<Location> places;
    for (FusionPart part : parts)
      for (auto [number, parameter] :
           llvm::zip(part.arguments, part.function.getArguments()))
        if (number == types.size()) {
          types.push_back(parameter.getType());
          places.push_back(parameter.getLoc());
        }
    func::FuncOp first = parts.front().function;
    builder.setLoc(first.getLoc());
    builder.setInsertionPointAfter(parts.back().function);
    fused = builder.make<func::FuncOp>((first.getName() + "_fused").str(),
                                       builder.getFunctionType(types, {}));
    fused->setDiscardableAttrs(first->getDiscardableAttrDictionary());
    fused->setAttr(fusedAttrName, builder.getUnitAttr());
    builder.createBlock(&fused.getBody(), {}, types, places);
    builder.make<func::ReturnOp>();
  }

  /// Host code goes before and after the one nest, in the order of the parts.
  void append(FusionPart part, unsigned number) {
    IRMapping mapping;
    for (auto [argument, parameter] :
         llvm::zip(part.arguments, part.function.getArguments()))
      mapping.map(parameter, fused.getArgument(argument));
    builder.setInsertionPoint(nest ? nest.getOperation()
                                   : fused.front().getTerminator());
    for (Operation &op : part.function.front().without_terminator()) {
      auto own = dyn_cast<NestOp>(op);
      if (!own) {
        builder.clone(op, mapping);
        continue;
      }
      if (nest)
        join(own, mapping);
      else
        nest = cast<NestOp>(builder.clone(op, mapping));
      nest.walk([&](Operation *inner) { partOf.try_emplace(inner, number); });
      builder.setInsertionPoint(fused.front().getTerminator());
    }
  }

  void join(NestOp own, IRMapping &mapping) {
    for (auto [count, first] : llvm::zip(own.getCounts(), nest.getCounts()))
      requireLater.emplace_back(mapping.lookup(count), first);
    mapping.map(own.getBody()->getArguments(), nest.getBody()->getArguments());
    builder.setInsertionPointToEnd(nest.getBody());
    for (Operation &op : *own.getBody())
      builder.clone(op, mapping);
  }

  /// One array may have a name for each part.
  void mergeRoot(RootOp root) {
    for (RootOp earlier : fused.getOps<RootOp>())
      if (earlier->isBeforeInBlock(root) &&
          earlier.getAddress() == root.getAddress()) {
        root.replaceAllUsesWith(earlier.getResult());
        return root.erase();
      }
  }

  ArrayRef<FusionPart> parts;
  Builder builder;
  func::FuncOp fused;
  NestOp nest;
  SmallVector<std::pair<Value, Value>> requireLater;
  DenseMap<Operation *, unsigned> partOf;
};

} // namespace

bool isFusible(func::FuncOp function) {
  NestOp nest = nestOf(function);
  if (!nest || holds<scf::ForOp, scf::WhileOp>(nest))
    return false;
  const AccessAnalysis analysis(nest);
  return !holds<TrapOp, RowOp, AllocaOp>(nest) && !hasRaces(nest) &&
         !function->hasAttr(searchAttrName) && !hasOrderedEffects(nest) &&
         llvm::all_of(
             analysis.accesses,
             [&](const Access &access) { return access.linear.has_value(); }) &&
         llvm::none_of(function.getOps<HostStoreOp>(),
                       [](HostStoreOp store) { return !store.getUpdate(); }) &&
         llvm::none_of(function.getOps<HostLoadOp>(), [](HostLoadOp load) {
           return load.getUnchecked() && !load.getUpdate() &&
                  !load->use_empty();
         });
}

func::FuncOp fuseNests(ArrayRef<FusionPart> parts) {
  const std::size_t dimensions =
      nestOf(parts.front().function).getCounts().size();
  if (!mayReadAhead(parts) || llvm::any_of(parts, [&](const FusionPart &part) {
        return nestOf(part.function).getCounts().size() != dimensions;
      }))
    return nullptr;
  return Fuser(parts).run();
}

} // namespace tornado
