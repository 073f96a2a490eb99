#ifndef TORNADO_PASSES_TD
#define TORNADO_PASSES_TD

include "mlir/Pass/PassBase.td"

class Tornado_FunctionPass<string name> : Pass<name, "::mlir::func::FuncOp"> {
  let dependentDialects = ["::tornado::TornadoDialect",
                           "::mlir::arith::ArithDialect",
                           "::mlir::scf::SCFDialect",
                           "::mlir::vector::VectorDialect"];
}

//===----------------------------------------------------------------------===//
// Normalize
//===----------------------------------------------------------------------===//

def HoistInvariants : Tornado_FunctionPass<"tornado-hoist-invariants"> {
  let summary = "Moves arithmetic, but no loop, out of loops";
  let description = [{
    ```
    for i: if (c(i)) use(n + 1)   ==>   m = n + 1; for i: if (c(i)) use(m)
    ```
  }];
}

def CarryKeys : Tornado_FunctionPass<"tornado-carry-keys"> {
  let summary = "Gives an argmin that keeps only its index a key";
  let description = [{
    ```
    if (a[i] < a[best]) best = i   ==>   if (a[i] < key) { key = a[i]; best = i; }
    ```
  }];
}

def InferScans : Tornado_FunctionPass<"tornado-infer-scans"> {
  let summary = "Turns a running total that iterations use into a scan";
  let description = [{
    ```
    for i: { s += a[i]; use(s) }   ==>   for i: { p = scan a[i]; use(s0 + p + a[i]); s += a[i] }
    ```
  }];
}

def InferReductions : Tornado_FunctionPass<"tornado-infer-reductions"> {
  let summary = "Turns values carried between iterations into accumulators";
  let description = [{
    Reports a dependence for a value that is no reduction and not private.

    ```
    s = s0; for i: s = s + f(i)   ==>   for i: contribute f(i); s = s0 + result
    ```
  }];
}

def PrivatizeScratch : Tornado_FunctionPass<"tornado-privatize-scratch"> {
  let summary = "Finds the rows that each iteration fills before it reads them";
  let description = [{
    A small one becomes a local array. The accesses of any other are marked.

    ```
    for i: { for p: t[p] = ...; use(t) }   ==>   for i: { float t[n]; ... }
    ```
  }];
}

def PrivatizeArrays : Tornado_FunctionPass<"tornado-privatize-arrays"> {
  let summary = "Gives each iteration its own copy of an outside scratch array";
  let description = [{
    ```
    float t[8]; for i: { t[k] = ...; use(t) }   ==>   for i: { float t[8]; ... }
    ```
  }];
}

def MergeStores : Tornado_FunctionPass<"tornado-merge-stores"> {
  let summary = "Makes one store of those that both sides of a branch end with";
  let description = [{
    ```
    if (c) y[i] = a; else y[i] = b;   ==>   y[i] = c ? a : b
    ```
  }];
}

def FormNest : Tornado_FunctionPass<"tornado-form-nest"> {
  let summary = "Joins directly nested annotated loops into one nest";
  let description = [{
    ```
    for i: { p = f(i); for j: body }   ==>   nest (i, j): { p = f(i); body }
    ```
  }];
}

def InferCounters : Tornado_FunctionPass<"tornado-infer-counters"> {
  let summary = "Finds the counters from which iterations take places in order";
  let description = [{
    ```
    slot[next[b]++] = i   ==>   p = ranked atomic add 1, next[b]; slot[p] = i
    ```
  }];
}

def AccumulateFixedUpdates
    : Tornado_FunctionPass<"tornado-accumulate-fixed-updates"> {
  let summary = "Turns updates of one fixed element into a reduction";
  let description = [{
    ```
    nest i: if (c) *p += x   ==>   nest i: if (c) contribute x; *p += result
    ```
  }];
}

def SplitUpdates : Tornado_FunctionPass<"tornado-split-updates"> {
  let summary = "Separates a scatter-min or scatter-max from the flag it sets";
  let description = [{
    ```
    if (d < a[k]) { a[k] = d; f = true }   ==>   if (d < a[k]) f = true; a[k] min= d
    ```
  }];
}

def CheckDependences : Tornado_FunctionPass<"tornado-check-dependences"> {
  let summary = "Reports two iterations that provably collide in memory";
  let description = [{
    ```
    nest i: a[i + 1] = a[i]   ==>   iteration 1 reads 'a[1]', which iteration 0 writes
    ```
  }];
}

def RoundDifferences : Tornado_FunctionPass<"tornado-round-differences"> {
  let summary = "Keeps the products in a difference from being fused with it";
  let description = [{
    ```
    a * a - b * b   ==>   rounded(a * a) - rounded(b * b)
    ```
  }];
}

def MakeVariants : Tornado_FunctionPass<"tornado-make-variants"> {
  let summary = "Adds the general variant of a nest, and one in normal form";
  let description = [{
    The normal form has plain loops, with offsets, bounds and guards as sums of
    their counters. It assumes what makes those equal to the source's.

    ```
    nest i: { assert(i < n); for j: if (j <= i) *p++ = 0 }
      ==>   assume m <= n; for i: for j < i + 1: a[i * w + j] = 0
    ```
  }];
}

//===----------------------------------------------------------------------===//
// Loops
//===----------------------------------------------------------------------===//

def RestructureLoops : Tornado_FunctionPass<"tornado-restructure-loops"> {
  let summary = "Moves independent loops outwards, and makes nests of them";
  let description = [{
    Where splitting the outer loops frees more, it adds a variant that does.

    ```
    for i: { for j: c[i][j] = 0; for k: for j: c[i][j] += f }
      ==>   nest (i, j): { s = 0; for k: s += f; c[i][j] = s }
    ```
  }];
}

//===----------------------------------------------------------------------===//
// Select
//===----------------------------------------------------------------------===//

def SelectSchedules : Tornado_FunctionPass<"tornado-select-schedules"> {
  let summary = "Gives each nest of each variant its schedules and their costs";
  let description = [{
    ```
    variant { nest }   ==>   variant { stage { schedule { nest } ... } }, for a GPU and a CPU
    ```
  }];
}

//===----------------------------------------------------------------------===//
// Tile
//===----------------------------------------------------------------------===//

def ApplySchedules : Tornado_FunctionPass<"tornado-apply-schedules"> {
  let summary = "Turns the nest of each schedule into kernels in tile form";
  let description = [{
    ```
    nest (i, j) { body }   ==>   kernel { tiles { forall (x, y) { body } } }
    ```
  }];
}

def BuildSurveys : Tornado_FunctionPass<"tornado-build-surveys"> {
  let summary = "Makes kernels of the addresses that no formula gives";
  let description = [{
    ```
    nest (i) { y[index[i]] = x[i] }
      ==>   variant "survey" { kernel { tiles { note index[i] } } }
    ```
  }];
}

//===----------------------------------------------------------------------===//
// Kernels
//===----------------------------------------------------------------------===//

def PlaceBarriers : Tornado_FunctionPass<"tornado-place-barriers"> {
  let summary = "Keeps the writes of local memory apart from its reads";
  let description = [{
    ```
    forall { t[x] = ... }; forall { use(t) }   ==>   barrier; forall; barrier; forall
    ```
  }];
}

def FormThreadKernel : Tornado_FunctionPass<"tornado-form-thread-kernel"> {
  let summary = "Makes a thread-level task's body the kernel of its one variant";
  let description = [{
    ```
    for (threads) { body }   ==>   nest { body }; variant { kernel { body } }
    ```
  }];
}

def Converge : Tornado_FunctionPass<"tornado-converge"> {
  let summary = "Brings a whole group to each barrier, shuffle and vote";
  let description = [{
    ```
    if (c) { a; barrier; b }   ==>   if (c) a; barrier; if (c) b
    ```
  }];
}

def MapToThreads : Tornado_FunctionPass<"tornado-map-to-threads"> {
  let summary = "Turns the tile form into the program of one thread";
  let description = [{
    ```
    forall (x) { body(x) }   ==>   body(id); body(id + threads); ...
    ```
  }];
}

def Vectorize : Tornado_FunctionPass<"tornado-vectorize"> {
  let summary = "Joins a thread's adjacent accesses, and drops repeated loads";
  let description = [{
    ```
    a[o], a[o + 1], a[o + 2], a[o + 3]   ==>   one load of a vector
    ```
  }];
}

def OutlineKernels : Pass<"tornado-outline-kernels", "::mlir::ModuleOp"> {
  let summary = "Makes each kernel a function, in a module for its device";
  let description = [{
    ```
    kernel "k" { use(%a) }   ==>   func @k(%a); dispatch "k"(%a)
    ```
  }];
  let dependentDialects = ["::tornado::TornadoDialect",
                           "::mlir::arith::ArithDialect"];
}

#endif // TORNADO_PASSES_TD
