#include "Forwarding.h"

#include "tornado/Analysis/Accesses.h"

using namespace mlir;

namespace tornado {

bool isSameElement(Operation *a, Operation *b) {
  return bufferOf(a) == bufferOf(b) && offsetOf(a) == offsetOf(b) &&
         elementOf(a) == elementOf(b);
}

bool isOtherField(Operation *a, Operation *b) {
  const auto [first, p] = splitConstant(offsetOf(a));
  const auto [second, q] = splitConstant(offsetOf(b));
  return first == second &&
         (q - p >= byteWidth(elementOf(a)) || p - q >= byteWidth(elementOf(b)));
}

static void forward(StoreOp store) {
  for (Operation *op = store->getNextNode(); op;) {
    Operation *next = op->getNextNode();
    if (isa<StoreOp>(op) && isSameElement(store, op))
      return store.erase();
    if (isa<LoadOp>(op) && isSameElement(store, op)) {
      op->getResult(0).replaceAllUsesWith(store.getValue());
      op->erase();
    } else if (op->walk([&](Operation *part) {
                   const bool meets = isa<LoadOp, StoreOp>(part) &&
                                      bufferOf(part) == store.getBuffer() &&
                                      !isOtherField(store, part);
                   return meets ? WalkResult::interrupt()
                                : WalkResult::advance();
                 }).wasInterrupted()) {
      return;
    }
    op = next;
  }
}

void forwardStores(NestOp nest) {
  SmallVector<StoreOp> stores;
  nest.walk([&](StoreOp store) { stores.push_back(store); });
  llvm::for_each(stores, forward);
}

} // namespace tornado
