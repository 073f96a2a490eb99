#include "Transformations.h"

using namespace mlir;

namespace tornado {

SmallVector<Value> splitIndex(Builder &builder, Value flat,
                              ArrayRef<Value> counts) {
  if (counts.size() == 1)
    return {builder.widen(flat)};
  flat = builder.narrow(flat);
  SmallVector<Value> counters;
  for (const Value count : counts.drop_back()) {
    counters.push_back(
        builder.widen(builder.urem(flat, builder.narrow(count))));
    flat = builder.udiv(flat, builder.narrow(count));
  }
  counters.push_back(builder.widen(flat));
  return counters;
}

void collapse(NestOp nest, ArrayRef<Pair> groups) {
  Builder host = Builder::hostOf(nest), top = Builder::atStartOf(nest);
  Block &body = *nest.getBody();
  const unsigned old = body.getNumArguments();
  SmallVector<Value> totals;
  for (const Pair &dimensions : groups) {
    totals.push_back(countOf(host, nest, dimensions));
    const Value flat = body.addArgument(top.getI64Type(), nest.getLoc());
    if (dimensions.empty())
      continue;
    const auto counts = llvm::map_to_vector(dimensions, [&](int dimension) {
      return host.narrow(nest.getCounts()[dimension]);
    });
    for (auto [dimension, counter] :
         llvm::zip(dimensions, splitIndex(top, flat, counts)))
      body.getArgument(dimension).replaceAllUsesWith(counter);
  }
  body.eraseArguments(0, old);
  nest->setOperands(totals);
  nest->removeAttr(originAttrName);
}

} // namespace tornado
