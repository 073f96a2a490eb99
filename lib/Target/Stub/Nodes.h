// A nest's integer expressions, in the form that the runtime bounds.

#ifndef TORNADO_LIB_TARGET_STUB_NODES_H
#define TORNADO_LIB_TARGET_STUB_NODES_H

#include "Values.h"
#include "tornado/Analysis/Accesses.h"

namespace tornado::stub {

class Nodes {
public:
  Nodes(const AccessAnalysis &analysis, Values &values);

  /// True exactly when the access runs.
  unsigned guardOf(const Access &access);
  /// Narrowed by what its guards say.
  unsigned offsetOf(const Access &access);

  llvm::SmallVector<abi::Node> nodes;
  /// The trip count of each counter.
  llvm::SmallVector<unsigned> counts;

private:
  /// The value stands in this relation to the node.
  struct Fact {
    mlir::Value value;
    abi::Relation relation;
    unsigned bound;
  };

  struct Context {
    llvm::SmallVector<Fact> facts;
    llvm::DenseMap<mlir::Value, unsigned> known;
  };

  unsigned add(abi::Op op, unsigned bits, unsigned a = 0, unsigned b = 0,
               unsigned c = 0);
  unsigned get(mlir::Value value, Context &context);
  unsigned describe(mlir::Value value, Context &context);

  const AccessAnalysis &analysis;
  Values &values;
  Context plain;
  std::map<std::tuple<abi::Op, unsigned, unsigned, unsigned, unsigned>,
           unsigned>
      numbers;
};

} // namespace tornado::stub

#endif // TORNADO_LIB_TARGET_STUB_NODES_H
