#include "WorkArrays.h"

#include "tornado/Analysis/Scratch.h"
#include "tornado/Dialect/Elements.h"
#include "tornado/Transforms/Utils/Cleanup.h"

#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace tornado {
namespace {

constexpr std::uint64_t mostBytes = 16 << 20;

/// What decides the addresses of some accesses, in one run of a block.
class Addresses {
public:
  /// For the innermost block in each run of which they are the same. With
  /// `needsLast`, it must run in every iteration of the loops around it.
  static std::optional<Addresses> find(Value buffer, Operation *scope,
                                       bool needsLast) {
    const auto accesses =
        llvm::filter_to_vector(accessesIn(scope), [&](Operation *op) {
          return bufferOf(op) == buffer;
        });
    // An atomic is no access.
    if (accesses.empty() || !isa<StoreOp>(accesses.front()) ||
        llvm::none_of(accesses, llvm::IsaPred<LoadOp>) ||
        llvm::any_of(buffer.getUsers(), [&](Operation *user) {
          return scope->isAncestor(user) && !isa<LoadOp, StoreOp>(user);
        }))
      return std::nullopt;
    for (Operation *op = accesses.front(); op != scope;
         op = op->getParentOp()) {
      Addresses found(accesses, op->getBlock(), scope);
      if (!isa<scf::WhileOp>(op->getParentOp()) &&
          (!needsLast || isInRectangle(op->getParentOp(), scope)) &&
          llvm::all_of(accesses, [&](Operation *access) {
            return found.isInside(access) && found.need(offsetOf(access)) &&
                   found.keepPlaceOf(access);
          }))
        return found;
    }
    return std::nullopt;
  }

  RehearseOp rehearse(std::uint64_t limit) const {
    Builder host(scope);
    auto rehearsal = host.make<RehearseOp>(ValueRange(), limit);
    Block *body = host.createBlock(&rehearsal.getRegion());
    IRMapping mapping;
    scope->walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (kept.contains(op) && !isInside(op))
        host.clone(*op, mapping);
    });
    for (Operation &op : *block)
      if (!op.hasTrait<OpTrait::IsTerminator>())
        host.clone(op, mapping);
    for (Operation *access : accesses) {
      Operation *copy = mapping.lookup(access);
      Builder(copy).make<TouchOp>(offsetOf(copy), byteWidth(elementOf(copy)),
                                  isa<StoreOp>(copy));
    }
    dropUnneeded(mapping);

    ValueSet inputs;
    body->walk([&](Operation *op) {
      for (Value operand : op->getOperands())
        if (!rehearsal.getRegion().isAncestor(operand.getParentRegion()))
          inputs.insert(operand);
    });
    host.setInsertionPointToStart(body);
    for (const Value input : inputs) {
      Value own;
      if (!needed.contains(input)) {
        own = host.make<UndefinedOp>(input.getType());
      } else if (constantOf(input)) {
        own = host.clone(*input.getDefiningOp())->getResult(0);
      } else {
        own = body->addArgument(input.getType(), input.getLoc());
        rehearsal.getInputsMutable().append(input);
      }
      replaceAllUsesInRegionWith(input, own, rehearsal.getRegion());
    }
    simplify(rehearsal);
    return rehearsal;
  }

  SmallVector<Operation *> accesses;
  Block *block;

private:
  Addresses(ArrayRef<Operation *> accesses, Block *block, Operation *scope)
      : accesses(accesses), block(block), scope(scope) {}

  bool isInside(Operation *op) const {
    return block->findAncestorOpInBlock(*op);
  }

  /// These fail at data, at a counter from outside, and at a float, which the
  /// host might round in another way.
  bool need(Value value) {
    if (!needed.insert(value).second)
      return true;
    if (!value.getType().isInteger())
      return false;
    if (isInvariant(value, scope))
      return true;
    Operation *op = value.getDefiningOp();
    return keep(op ? op : value.getParentRegion()->getParentOp()) &&
           llvm::all_of(mergedFrom(value),
                        [&](Value source) { return need(source); });
  }

  bool keepPlaceOf(Operation *op) {
    return op->getBlock() == block || !isInside(op) || keep(op->getParentOp());
  }

  bool keep(Operation *op) {
    if (!kept.insert(op).second)
      return true;
    if (op->getNumRegions()
            ? !isInside(op)
            : !isa<arith::ArithDialect, math::MathDialect>(op->getDialect()))
      return false;
    if (auto loop = dyn_cast<scf::ForOp>(op);
        loop && !(need(loop.getLowerBound()) && need(loop.getStep())))
      return false;
    return keepPlaceOf(op) &&
           (op->getNumRegions()
                ? need(controlOf(op))
                : llvm::all_of(op->getOperands(),
                               [&](Value operand) { return need(operand); }));
  }

  void dropUnneeded(const IRMapping &mapping) const {
    SmallVector<Operation *> dropped;
    block->walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (kept.contains(op) || op->hasTrait<OpTrait::IsTerminator>())
        return WalkResult::advance();
      dropped.push_back(mapping.lookup(op));
      return WalkResult::skip();
    });
    eraseAsUndefined(dropped);
  }

  Operation *scope;
  DenseSet<Value> needed;
  DenseSet<Operation *> kept;
};

Value isLastIteration(Builder &builder, Operation *loop) {
  Value isLast = builder.boolean(true);
  auto require = [&](Value counter, Value count) {
    isLast =
        builder.bitAnd(builder.equal(counter, builder.add(count, -1)), isLast);
  };
  for (; !isa<NestOp>(loop); loop = loop->getParentOp())
    require(cast<scf::ForOp>(loop).getInductionVar(),
            countOf(cast<scf::ForOp>(loop)));
  for (auto [counter, count] :
       llvm::zip(loop->getRegion(0).getArguments(), loop->getOperands()))
    require(counter, count);
  return isLast;
}

Value hasPassed(Builder &host, RehearseOp extent) {
  return host.compare(Builder::Predicate::sle, extent.getBegin(),
                      extent.getEnd());
}

std::string describeFilled(StringRef name) {
  return ("each iteration assigns the elements of '" + name + "' that it reads")
      .str();
}

} // namespace

bool privatizeWorkArray(RootOp root, NestOp nest) {
  const std::optional<Addresses> found =
      Addresses::find(root, nest, /*needsLast=*/true);
  if (!found || runsOnce(nest))
    return false;
  const std::int64_t width = byteWidth(elementOf(found->accesses.front()));
  if (llvm::any_of(found->accesses, [&](Operation *access) {
        return byteWidth(elementOf(access)) != width;
      }))
    return false;

  RehearseOp extent =
      found->rehearse(std::min(root.getSize().value_or(mostBytes), mostBytes));
  Builder host(nest);
  host.make<RequireOp>(hasPassed(host, extent),
                       "it is not known that " +
                           describeFilled(root.getName()));
  if (root.getSize())
    host.make<PrivatizedOp>(root);
  const Value bytes = host.sub(extent.getEnd(), extent.getBegin()),
              count = host.udiv(bytes, width);

  constexpr std::int64_t unit = 16;
  Builder builder(nest);
  builder.setInsertionPointToStart(found->block);
  const Value copy = builder.named(
      builder.make<AllocaOp>(BufferType::get(nest.getContext(), Space::Private),
                             unit, host.add(host.udiv(bytes, unit), 1)),
      root.getName());
  for (Operation *access : found->accesses)
    setPlace(access, copy,
             Builder(access).sub(offsetOf(access), extent.getBegin()));
  if (root.getScratch())
    return true;

  // What lies between the elements that it writes must come back unchanged.
  const Type type = host.getIntegerType(8 * width);
  const Value isLast = isLastIteration(builder, found->block->getParentOp());
  auto forEachInLast = [&](function_ref<void(Value own, Value original)> move) {
    builder.ifThen(isLast, [&] {
      builder.forRange(host.i64(0), count, host.i64(1), [&](Value index) {
        const Value offset = builder.mul(index, width);
        move(offset, builder.add(offset, extent.getBegin()));
      });
    });
  };
  forEachInLast([&](Value own, Value original) {
    builder.store(builder.load(type, root, original), copy, own);
  });
  if (found->block->mightHaveTerminator())
    builder.setInsertionPoint(found->block->getTerminator());
  else
    builder.setInsertionPointToEnd(found->block);
  forEachInLast([&](Value own, Value original) {
    mark(builder.make<StoreOp>(builder.load(type, copy, own), root, original),
         isolatedAttrName);
  });
  return true;
}

void narrowWorkArray(AllocaOp array, VariantOp variant) {
  const std::optional<Addresses> found =
      array.getCapacity() || array.getSize() > mostBytes
          ? std::nullopt
          : Addresses::find(array, variant, /*needsLast=*/false);
  if (!found)
    return;
  Operation *loop = found->block->getParentOp();
  while (isa<scf::IfOp>(loop))
    loop = loop->getParentOp();
  if (!array->getParentOp()->isProperAncestor(loop))
    return;
  const RehearseOp extent = found->rehearse(array.getSize());
  Builder host(variant);
  assume(variant, hasPassed(host, extent), describeFilled(nameOfBuffer(array)));
  array->moveBefore(&found->block->front());
}

} // namespace tornado
