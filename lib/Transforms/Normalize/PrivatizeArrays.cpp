// Gives each iteration its own copy of a small array that is declared outside
// the loop and assigned before use.
//
//   float t[8]; for i: { t[k] = ...; use(t) }
//     ==>   for i: { float t[8]; ... }
//
// "Before use" is checked as the loop runs, by a state for each element. An
// element that an iteration reads first comes from the host's array, and then
// must not be written by any, because a later one would have had to see that.

#include "tornado/Analysis/Accesses.h"
#include "tornado/Transforms/Passes.h"
#include "tornado/Transforms/Utils/Accumulators.h"

using namespace mlir;

namespace tornado {
#define GEN_PASS_DEF_PRIVATIZEARRAYS
#include "tornado/Transforms/Passes.h.inc"

namespace {

constexpr std::int64_t maxBytes = 16384;

/// If iterations write different elements, each element needs a reduction.
constexpr std::int64_t maxElementsWithOwnLastValue = 64;

enum State : std::uint8_t { Untouched, Fetched, Written };

struct Candidate {
  RootOp root;
  Type type;
  std::int64_t elements;
  /// The innermost annotated loop around all its accesses.
  scf::ForOp loop;
  /// Every iteration writes the same elements.
  bool isUniform;
};

scf::ForOp loopAroundAll(RootOp root) {
  for (Operation *op = *root->user_begin(); (op = op->getParentOp());)
    if (op->hasAttr(parallelAttrName) &&
        llvm::all_of(root->getUsers(),
                     [&](Operation *user) { return op->isAncestor(user); }))
      return cast<scf::ForOp>(op);
  return nullptr;
}

/// Whether an operation stores to an array whichever way its branches go.
bool alwaysStores(Operation &op, Value array) {
  auto inRegion = [&](Region &region) {
    return llvm::any_of(region.getOps(), [&](Operation &part) {
      return alwaysStores(part, array);
    });
  };
  if (auto store = dyn_cast<StoreOp>(op))
    return store.getBuffer() == array;
  return isa<scf::IfOp>(op) ? llvm::all_of(op.getRegions(), inRegion)
                            : llvm::any_of(op.getRegions(), inRegion);
}

/// Whether an iteration that makes a read has assigned some of the array
/// before.
bool followsStore(const Access &read, ArrayRef<const Access *> accesses,
                  Operation *scope) {
  for (Operation *op = read.op; op != scope; op = op->getParentOp())
    for (Operation &earlier :
         llvm::make_range(op->getBlock()->begin(), op->getIterator()))
      if (alwaysStores(earlier, read.buffer))
        return true;
  return llvm::any_of(accesses, [&](const Access *write) {
    return write->mode == abi::Mode::Write &&
           mayPrecede(write->op, read.op, scope) &&
           llvm::all_of(write->guards, [&](Literal guard) {
             return isInvariant(guard.condition, scope) ||
                    llvm::is_contained(read.guards, guard);
           });
  });
}

std::optional<Candidate> match(RootOp root, const AccessAnalysis &analysis) {
  SmallVector<const Access *> accesses;
  for (const Access &access : analysis.accesses)
    if (access.buffer == root.getBuffer())
      accesses.push_back(&access);
  const auto size = static_cast<std::int64_t>(root.getSize().value_or(0));
  if (accesses.empty() || size == 0 || size > maxBytes ||
      accesses[0]->mode != abi::Mode::Write)
    return std::nullopt;
  const Access &first = *accesses[0];
  Candidate candidate{root, first.type, size / first.width(),
                      loopAroundAll(root), true};
  if (!candidate.loop)
    return std::nullopt;
  SmallVector<unsigned> around;
  for (const unsigned counter : first.counters)
    if (analysis.linearizer.counters[counter].loop->isAncestor(candidate.loop))
      around.push_back(counter);
  auto varies = [&](Value value) {
    return llvm::any_of(around, [&](unsigned counter) {
      return analysis.variesWith(value, counter);
    });
  };
  if ((!first.linear && varies(first.offset)) ||
      (accesses.size() == 1 && !varies(first.op->getOperand(0))))
    return std::nullopt;

  bool coversAll = false;
  DenseSet<Value> assigned;
  for (const Access *access : accesses) {
    if (access->type != first.type || isSharedAtomic(access->op) ||
        (access->mode != abi::Mode::Write &&
         !followsStore(*access, accesses, analysis.scope)) ||
        (access->linear && llvm::any_of(around, [&](unsigned counter) {
           return access->linear->form.strides.contains(counter) &&
                  access->mode != abi::Mode::Read;
         })))
      return std::nullopt;
    const bool isFixed = analysis.isExact(*access) && access->guards.empty() &&
                         !varies(access->offset);
    candidate.isUniform &= isFixed || access->mode == abi::Mode::Read;
    if (access->mode == abi::Mode::Write && constantOf(access->offset))
      assigned.insert(access->offset);
    coversAll |=
        isFixed && access->mode == abi::Mode::Write &&
        llvm::any_of(access->counters, [&](unsigned counter) {
          return access->hasUnitStride(counter) &&
                 constantOf(analysis.linearizer.counters[counter].count) ==
                     candidate.elements;
        });
  }
  // Updates that nothing reads are totals, unless each iteration restarts them.
  auto has = [&](abi::Mode mode) {
    return llvm::any_of(
        accesses, [&](const Access *access) { return access->mode == mode; });
  };
  if (has(abi::Mode::Update) && !has(abi::Mode::Read) && !coversAll &&
      std::cmp_less(assigned.size(), candidate.elements))
    return std::nullopt;
  candidate.isUniform |= coversAll;
  if (!root.getScratch() && !candidate.isUniform &&
      candidate.elements > maxElementsWithOwnLastValue)
    return std::nullopt;
  return candidate;
}

class Privatizer {
public:
  Privatizer(const Candidate &candidate, scf::ForOp outermost)
      : array(candidate), outermost(outermost), builder(array.loop),
        width(byteWidth(array.type)) {}

  void run() {
    const SmallVector<Operation *> users(array.root->getUsers());
    Builder(outermost).make<PrivatizedOp>(array.root);
    builder.setInsertionPointToStart(array.loop.getBody());
    copy = builder.allocate(array.elements * width, Space::Private,
                            array.root.getName());
    states = builder.allocate(array.elements, Space::Private,
                              (array.root.getName() + "_state").str());
    forEachElement([&](Value offset) { setState(offset, Untouched); });
    if (!array.isUniform && llvm::any_of(users, llvm::IsaPred<LoadOp>))
      compareFetchedWithWritten();
    for (Operation *user : users) {
      builder = Builder(user);
      if (auto load = dyn_cast<LoadOp>(user))
        redirect(load);
      else
        redirect(cast<StoreOp>(user));
    }
    builder = Builder(array.loop.getBody()->getTerminator());
    if (array.root.getScratch())
      return;
    if (array.isUniform)
      copyOutLastIteration();
    else
      copyOutEachElement();
  }

private:
  void forEachElement(function_ref<void(Value)> body) {
    builder.forRange(
        builder.i64(0), builder.i64(array.elements), builder.i64(1),
        [&](Value index) { body(builder.mul(index, builder.i64(width))); });
  }

  Value hasState(Value offset, State state) {
    const Type type = builder.getI8Type();
    return builder.compare(
        arith::CmpIPredicate::eq,
        builder.load(type, states, builder.udiv(offset, builder.i64(width))),
        builder.integer(type, state));
  }

  void setState(Value offset, State state) {
    builder.store(builder.integer(builder.getI8Type(), state), states,
                  builder.udiv(offset, builder.i64(width)));
  }

  /// Each element has a bit in a mask of what all iterations fetch, and in one
  /// of what they write. In a longer array, neighbours share one.
  void compareFetchedWithWritten() {
    Builder before(outermost), after(outermost);
    after.setInsertionPointAfter(outermost);
    Value both = after.i64(-1);
    for (AccumulatorOp *mask : {&fetched, &written}) {
      *mask =
          buildOperatorAccumulator(before, array.root.getName(), Operator::Or,
                                   before.getI64IntegerAttr(0));
      both = after.bitAnd(
          after.make<ResultOp>(after.getI64Type(), *mask).getResult(0), both);
    }
    after.ifThen(after.bitNot(after.equal(both, after.i64(0))), [&] {
      after.make<TrapOp>(Ending::Error, after.i32(0),
                         ("an iteration read an element of '" +
                          array.root.getName() + "' that only others assign")
                             .str());
    });
  }

  void addToMask(AccumulatorOp mask, Value offset) {
    if (mask)
      builder.make<ContributeOp>(
          mask,
          builder.fold<arith::ShLIOp>(
              builder.i64(1),
              builder.udiv(offset, llvm::divideCeilSigned(array.elements, 64) *
                                       width)));
  }

  void redirect(LoadOp load) {
    const Value offset = load.getOffset();
    builder.ifThen(hasState(offset, Untouched), [&] {
      builder.store(builder.load(array.type, array.root, offset), copy, offset);
      setState(offset, Fetched);
      addToMask(fetched, offset);
    });
    load.getBufferMutable().assign(copy);
  }

  void redirect(StoreOp store) {
    builder.ifThen(hasState(store.getOffset(), Fetched), [&] {
      builder.make<TrapOp>(Ending::Error, builder.i32(0),
                           ("an iteration overwrote an element of '" +
                            array.root.getName() +
                            "' that it had read before assigning it")
                               .str());
    });
    setState(store.getOffset(), Written);
    addToMask(written, store.getOffset());
    store.getBufferMutable().assign(copy);
  }

  void copyOutLastIteration() {
    Value isLast = builder.boolean(true);
    for (scf::ForOp loop = array.loop; loop;
         loop = loop->getParentOfType<scf::ForOp>())
      isLast = builder.bitAnd(
          builder.compare(arith::CmpIPredicate::eq, loop.getInductionVar(),
                          builder.sub(loop.getUpperBound(), builder.i64(1))),
          isLast);
    builder.ifThen(isLast, [&] {
      forEachElement([&](Value offset) {
        builder.ifThen(hasState(offset, Written), [&] {
          builder.store(builder.load(array.type, copy, offset), array.root,
                        offset);
        });
      });
    });
  }

  void copyOutEachElement() {
    Builder before(outermost), after(outermost);
    after.setInsertionPointAfter(outermost);
    for (std::int64_t offset = 0; offset < array.elements * width;
         offset += width) {
      AccumulatorOp last =
          buildLastAccumulator(before, array.root.getName(), array.type, true);
      const Value at = before.i64(offset);
      builder.make<ContributeOp>(
          last, ValueRange{hasState(at, Written),
                           builder.load(array.type, copy, at)});
      auto result = after.make<ResultOp>(last.getStateTypes(), last);
      auto store = after.make<HostStoreOp>(
          result.getResult(1), before.add(array.root.getAddress(), at),
          result.getResult(0), array.root.getName(), nullptr);
      store.setUnchecked(true);
    }
  }

  Candidate array;
  scf::ForOp outermost;
  Builder builder;
  std::int64_t width;
  Value copy;
  Value states;
  /// Null if every iteration writes the same elements.
  AccumulatorOp fetched, written;
};

struct PrivatizeArrays : impl::PrivatizeArraysBase<PrivatizeArrays> {
  void runOnOperation() override {
    for (auto outermost :
         llvm::to_vector(getOperation().getOps<scf::ForOp>())) {
      SmallVector<Candidate> candidates;
      const AccessAnalysis analysis(outermost);
      for (auto root : getOperation().getOps<RootOp>())
        if (const std::optional<Candidate> candidate = match(root, analysis))
          candidates.push_back(*candidate);
      for (const Candidate &candidate : candidates)
        Privatizer(candidate, outermost).run();
    }
  }
};

} // namespace
} // namespace tornado
