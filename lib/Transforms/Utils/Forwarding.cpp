#include "tornado/Transforms/Utils/Forwarding.h"

#include "tornado/Analysis/Accesses.h"

#include "llvm/ADT/MapVector.h"

using namespace mlir;

namespace tornado {

bool isSameElement(Operation *a, Operation *b) {
  return bufferOf(a) == bufferOf(b) && offsetOf(a) == offsetOf(b) &&
         elementOf(a) == elementOf(b);
}

bool mayOverlap(Operation *a, Operation *b) {
  if (bufferOf(a) != bufferOf(b))
    return arrayOf(bufferOf(a)) == arrayOf(bufferOf(b));
  const auto [first, p] = splitConstant(offsetOf(a));
  const auto [second, q] = splitConstant(offsetOf(b));
  return first != second ||
         (q - p < byteWidth(elementOf(a)) && p - q < byteWidth(elementOf(b)));
}

namespace {

/// The accesses of one array, in order. One that is erased becomes null.
class Forwarder {
public:
  explicit Forwarder(MutableArrayRef<Operation *> accesses)
      : accesses(accesses) {}

  bool run() {
    for (const std::size_t index : llvm::seq(accesses.size()))
      if (isa_and_nonnull<StoreOp>(accesses[index]))
        forward(index);
    for (const std::size_t index : llvm::seq(accesses.size()))
      if (isa_and_nonnull<StoreOp>(accesses[index]))
        dropEarlier(index);
    return changed;
  }

private:
  /// The operation of the store's block that holds an access.
  static Operation *besideOf(Operation *store, Operation *access) {
    return store->getBlock()->findAncestorOpInBlock(*access);
  }

  /// A loop may bring a later access before an earlier one.
  template <typename Kind>
  bool holdsOverlapping(Operation *holder, Operation *store) const {
    return llvm::any_of(accesses, [&](Operation *other) {
      return isa_and_nonnull<Kind>(other) && holder->isAncestor(other) &&
             mayOverlap(store, other);
    });
  }

  void erase(Operation *&access) {
    std::exchange(access, nullptr)->erase();
    changed = true;
  }

  void forward(std::size_t index) {
    Operation *store = accesses[index];
    for (Operation *&access : accesses.drop_front(index + 1)) {
      if (!access || !mayOverlap(store, access))
        continue;
      Operation *holder = besideOf(store, access);
      if (!holder || holdsOverlapping<StoreOp>(holder, store))
        return;
      if (isSameElement(store, access)) {
        access->getResult(0).replaceAllUsesWith(store->getOperand(0));
        erase(access);
      }
    }
  }

  void dropEarlier(std::size_t index) {
    Operation *store = accesses[index];
    for (Operation *&access : llvm::reverse(accesses.take_front(index))) {
      if (!access || !mayOverlap(store, access))
        continue;
      Operation *holder = besideOf(store, access);
      // What `exit` leaves in memory can still be seen.
      if (!holder || holdsOverlapping<LoadOp>(holder, store) ||
          llvm::any_of(
              llvm::make_range(holder->getIterator(), store->getIterator()),
              [](Operation &op) { return holds<TrapOp>(&op); }))
        return;
      if (isSameElement(store, access))
        erase(access);
    }
  }

  MutableArrayRef<Operation *> accesses;
  bool changed = false;
};

} // namespace

bool forwardStores(Operation *scope) {
  // The search is quadratic.
  constexpr std::size_t maxAccesses = 256;
  llvm::MapVector<Array, SmallVector<Operation *>> arrays;
  for (Operation *access : accessesIn(scope))
    arrays[arrayOf(bufferOf(access))].push_back(access);
  bool changed = false;
  for (auto &accesses : llvm::make_second_range(arrays))
    if (accesses.size() <= maxAccesses &&
        llvm::none_of(accesses, [](Operation *access) {
          return access->hasAttr(atomicAttrName);
        }))
      changed |= Forwarder(accesses).run();
  return changed;
}

bool reuseLoads(Operation *scope) {
  DenseSet<Array> written;
  scope->walk(
      [&](StoreOp store) { written.insert(arrayOf(store.getBuffer())); });
  DenseMap<std::tuple<Value, Value, Type>, LoadOp> latest;
  bool changed = false;
  scope->walk([&](LoadOp load) {
    if (written.contains(arrayOf(load.getBuffer())))
      return;
    LoadOp &earlier =
        latest[{load.getBuffer(), load.getOffset(), load.getType()}];
    if (!earlier || !earlier->getBlock()->findAncestorOpInBlock(*load)) {
      earlier = load;
      return;
    }
    load.replaceAllUsesWith(earlier.getResult());
    load.erase();
    changed = true;
  });
  return changed;
}

} // namespace tornado
