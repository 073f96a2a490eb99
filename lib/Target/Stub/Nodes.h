// A nest's integer expressions, in the form that the runtime bounds.

#ifndef TORNADO_LIB_TARGET_STUB_NODES_H
#define TORNADO_LIB_TARGET_STUB_NODES_H

#include "Values.h"
#include "tornado/Analysis/Accesses.h"

namespace tornado::stub {

/// Unknown for an operation that no node computes.
abi::Op opOf(mlir::Operation *op);
abi::Relation relationOf(mlir::arith::CmpIPredicate predicate);

/// Nodes, of which no two are equal.
class NodeList {
public:
  unsigned add(abi::Op op, unsigned bits, unsigned a = 0, unsigned b = 0,
               unsigned c = 0);

  llvm::SmallVector<abi::Node> nodes;

private:
  std::map<std::tuple<abi::Op, unsigned, unsigned, unsigned, unsigned>,
           unsigned>
      numbers;
};

class Nodes : public NodeList {
public:
  Nodes(const AccessAnalysis &analysis, Values &values);

  /// True exactly when the access runs.
  unsigned guardOf(const Access &access);
  /// Narrowed by what its guards say.
  unsigned offsetOf(const Access &access);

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

  unsigned get(mlir::Value value, Context &context);
  unsigned describe(mlir::Value value, Context &context);

  const AccessAnalysis &analysis;
  Values &values;
  Context plain;
};

} // namespace tornado::stub

#endif // TORNADO_LIB_TARGET_STUB_NODES_H
