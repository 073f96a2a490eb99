#include "tornado/Transforms/Normalize/Relay.h"

#include "tornado/Analysis/Summary.h"
#include "tornado/Dialect/Elements.h"
#include "tornado/Dialect/Libm.h"
#include "tornado/Transforms/Utils/Evaluate.h"

using namespace mlir;

namespace tornado {
namespace {

func::FuncOp functionOf(Operation *op) {
  return op->getParentOfType<func::FuncOp>();
}

/// Whether a device gives the host's result for it.
bool isArithmetic(Operation *op) {
  if (auto libm = dyn_cast<LibmOp>(op))
    return findLibmFunction(libm.getFunction())->isExact();
  return isa<scf::IfOp, scf::YieldOp, RelayedOp>(op) ||
         (isa<arith::ArithDialect, math::MathDialect>(op->getDialect()) &&
          isHarmless(op));
}

bool isFold(HostStoreOp store) {
  const Type type = store.getValue().getType();
  const auto address = dyn_cast<BlockArgument>(store.getAddress());
  return address && byteWidth(type) >= 4 &&
         constantOf(store.getGuard()) == -1 &&
         llvm::all_of(backwardSlice(store.getValue(), functionOf(store)),
                      [&](Value value) {
                        Operation *op = value.getDefiningOp();
                        if (auto load = dyn_cast_or_null<HostLoadOp>(op))
                          return load.getAddress() == address &&
                                 load.getType() == type;
                        return op ? isa<ResultOp, AccumulatorOp>(op) ||
                                        (isArithmetic(op) && !isa<LibmOp>(op))
                                  : value == address;
                      });
}

Value complete(Builder &builder, HostStoreOp store, Value own, Value token) {
  const func::FuncOp function = functionOf(store);
  const Results results(function);
  IRMapping mapping;
  for (const Value value : backwardSlice(store.getValue(), function)) {
    if (value.getDefiningOp<HostLoadOp>())
      mapping.map(value, own);
    auto result = value.getDefiningOp<ResultOp>();
    if (!result)
      continue;
    auto accumulator = result.getAccumulator().getDefiningOp<AccumulatorOp>();
    const unsigned part = cast<OpResult>(value).getResultNumber();
    mapping.map(value, builder.make<RelayedOp>(
                           token, results.slotOf(accumulator) + part,
                           accumulator.buildIdentity(builder)[part]));
  }
  return evaluate(builder, store.getValue(), mapping, function);
}

Value addParameter(func::FuncOp function) {
  const unsigned number = function.getNumArguments();
  (void)function.insertArgument(number,
                                IntegerType::get(function.getContext(), 64),
                                nullptr, function.getLoc());
  return function.getArgument(number);
}

/// It may only compute values. Where the loop reads and writes, and how long it
/// runs, the host must know.
bool isLeftToKernels(const ForwardSlice &slice, NestOp nest) {
  auto isDependent = [&](Value value) { return slice.values.contains(value); };
  return llvm::all_of(slice.operations, [&](Operation *op) {
    if (!nest->isProperAncestor(op))
      return isArithmetic(op);
    if (isa<LoadOp, StoreOp>(op))
      return !isDependent(offsetOf(op)) && !isDependent(bufferOf(op)) &&
             llvm::none_of(guardsOf(op, nest), [&](Literal guard) {
               return isDependent(guard.condition);
             });
    if (isa<scf::ForOp>(op))
      return !isDependent(controlOf(op));
    return !isa<scf::WhileOp, ScanOp, RunningOp>(op) &&
           (isa<ContributeOp>(op) || !hasOwnEffect(op));
  });
}

} // namespace

SmallVector<Fold> findFolds(func::FuncOp function) {
  const NestOp nest = nestOf(function);
  if (!nest || holds<TrapOp, PrintOp>(nest) || Summary(nest).mayAbandon())
    return {};
  llvm::SetVector<Operation *> users;
  for (ResultOp result : function.getOps<ResultOp>())
    for (const Value value : result.getValues())
      users.set_union(ForwardSlice(value, function).operations);
  SmallVector<Fold> folds;
  for (Operation *user : users) {
    auto store = dyn_cast<HostStoreOp>(user);
    if (store ? !isFold(store) : !isArithmetic(user))
      return {};
    if (!store)
      continue;
    if (llvm::count_if(store.getAddress().getUsers(),
                       llvm::IsaPred<HostStoreOp>) > 1)
      return {};
    folds.push_back(
        {cast<BlockArgument>(store.getAddress()).getArgNumber(), store});
  }
  return folds;
}

bool takeRelayed(func::FuncOp function, ArrayRef<Fold> folds,
                 ArrayRef<unsigned> variables) {
  const NestOp nest = nestOf(function);
  if (!nest)
    return false;
  auto hasDoubles = [&] { return Summary(nest).needs() & abi::Float64; };
  const bool hadDoubles = hasDoubles();
  const Value token = addParameter(function);
  Builder builder(&function.front().front());
  for (auto [fold, number] : llvm::zip(folds, variables)) {
    const Value own = function.getArgument(number);
    if (own.getType() != HostStoreOp(fold.store).getValue().getType())
      return false;
    const SmallVector<OpOperand *> uses(
        llvm::make_pointer_range(own.getUses()));
    if (uses.empty())
      continue;
    const Value whole = complete(builder, fold.store, own, token);
    for (OpOperand *use : uses)
      use->set(whole);
  }
  return !token.use_empty() && (hadDoubles || !hasDoubles()) &&
         isLeftToKernels(ForwardSlice(token, function), nest);
}

void offerRelay(func::FuncOp function) {
  Builder(function.front().getTerminator())
      .make<RelayOp>(addParameter(function), Results(function).slots);
}

OwningOpRef<func::FuncOp> buildCompletion(Fold fold) {
  func::FuncOp source = functionOf(fold.store);
  const Type type = fold.store.getValue().getType();
  Builder builder(fold.store);
  OwningOpRef<func::FuncOp> function = func::FuncOp::create(
      source.getLoc(),
      (source.getName() + "_complete" + Twine(fold.parameter)).str(),
      builder.getFunctionType({type, builder.getI64Type()}, type));
  builder.setInsertionPointToEnd(function->addEntryBlock());
  builder.make<func::ReturnOp>(complete(
      builder, fold.store, function->getArgument(0), function->getArgument(1)));
  return function;
}

} // namespace tornado
