// The rewrites of tornado-restructure-loops. Each tests whether it is legal and
// gains, and returns whether it has changed anything. The analysis is then
// stale.

#ifndef TORNADO_LIB_TRANSFORMS_LOOPS_RESTRUCTURE_H
#define TORNADO_LIB_TRANSFORMS_LOOPS_RESTRUCTURE_H

#include "tornado/Analysis/Dependences.h"

namespace tornado {

/// Too short ever to be worth threads.
bool isTrivial(mlir::scf::ForOp loop);

/// The loops of a block, and of its branches that have no results.
llvm::SmallVector<mlir::scf::ForOp> loopsIn(mlir::Block &block);

/// It carries no value, and no memory within one iteration of the loops around.
bool isParallel(mlir::scf::ForOp loop, DependenceAnalysis &analysis);

/// The loop that is all of `outer`, but for tests around it and for code that
/// may be repeated in each of its iterations.
mlir::scf::ForOp findSoleInner(mlir::scf::ForOp outer,
                               DependenceAnalysis &analysis);

///   for k: c[i] += f(k)   ==>   s = c[i]; for k: s += f(k); c[i] = s
bool promoteElements(mlir::scf::ForOp loop, DependenceAnalysis &analysis,
                     bool mayAddBranch);

/// One step towards moving a parallel loop out of a serial one.
///
///   for k: for j: c[j] += f(k, j)   ==>   for j: for k: c[j] += f(k, j)
bool interchange(mlir::scf::ForOp outer, DependenceAnalysis &analysis,
                 bool mayAddTemporaries);

/// Gives each of the `separate` inner loops a copy of the loop to itself.
///
///   for i: { s(i); for j: t(i, j) }   ==>   for i: s(i); for i: for j: t(i, j)
bool distribute(mlir::scf::ForOp loop,
                llvm::ArrayRef<mlir::scf::ForOp> separate,
                DependenceAnalysis &analysis, bool mayAddTemporaries);

///   for j: { s += f(j); c[j] = g(j) }   ==>   for j: s += f(j); for j: c[j] =
///   g(j)
bool splitOffResults(mlir::scf::ForOp loop, DependenceAnalysis &analysis);

/// Frees a product, or the sum of a row, from a loop that folds its results.
///
///   for j: m = max(m, sum(i, j))
///     ==>   for j: t[j] = sum(i, j); for j: m = max(m, t[j])
bool separateInnerSum(mlir::scf::ForOp loop, DependenceAnalysis &analysis);

/// Where the iterations share only what one of them writes.
///
///   for j: a[j] += a[k]   ==>   for j < k: ...; a[k] += a[k]; for j > k: ...
bool splitAtElement(mlir::scf::ForOp loop, DependenceAnalysis &analysis);

/// With the loop before it.
///
///   for j: c[j] = 0; for j: c[j] += f(j)   ==>   for j: { c[j] = 0; c[j] +=
///   f(j) }
bool fuse(mlir::scf::ForOp second, DependenceAnalysis &analysis);

/// Frees a loop from a value that only remembers the step before.
///
///   for k: { f(last); last = x[k] }   ==>   for k: f(k ? x[k - 1] : first)
bool recomputeLast(mlir::scf::ForOp loop, DependenceAnalysis &analysis);

/// Notes if a loop's steps share only local arrays that they count or sum into.
void markTallies(mlir::scf::ForOp loop, DependenceAnalysis &analysis);

/// Makes a nest of each outermost loop and of the parallel loops that are all
/// of it. False, with the variant half done, if an outermost loop is not
/// parallel.
bool formNests(VariantOp variant, bool onlyAnnotated);

/// Where a variant's one nest has two sums of products, adds a distributed
/// variant with a nest for each.
void separateSums(VariantOp normal);

/// Only if all of the nest's inner loops are short.
bool unrollShortLoops(NestOp nest);

/// Where a variant's one nest treats its borders specially, adds a peeled
/// variant with a nest for the interior and one for the rest.
void peelBorders(VariantOp normal);

} // namespace tornado

#endif // TORNADO_LIB_TRANSFORMS_LOOPS_RESTRUCTURE_H
