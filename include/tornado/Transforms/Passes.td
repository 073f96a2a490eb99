#ifndef TORNADO_PASSES_TD
#define TORNADO_PASSES_TD

include "mlir/Pass/PassBase.td"

class Tornado_FunctionPass<string name> : Pass<name, "::mlir::func::FuncOp"> {
  let dependentDialects = ["::tornado::TornadoDialect",
                           "::mlir::arith::ArithDialect",
                           "::mlir::scf::SCFDialect"];
}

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

def PrivatizeArrays : Tornado_FunctionPass<"tornado-privatize-arrays"> {
  let summary = "Gives each iteration its own copy of an outside scratch array";
  let description = [{
    ```
    float t[8]; for i: { t[k] = ...; use(t) }   ==>   for i: { float t[8]; ... }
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

def PromoteAccumulators : Tornado_FunctionPass<"tornado-promote-accumulators"> {
  let summary = "Adds a nest, for disjoint roots, that keeps elements in registers";
  let description = [{
    ```
    for k: c[i] += f(k)   ==>   s = c[i]; for k: s += f(k); c[i] = s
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

def ScheduleKernels : Pass<"tornado-schedule-kernels", "::mlir::ModuleOp"> {
  let summary = "Builds the GPU and CPU kernels of each nest";
  let description = [{
    Each variant becomes a function, in a module named after the nest's.

    ```
    nest (n) { body(i) }   ==>   for (i = global id; i < n; i += global size) body(i)
    ```
  }];
  let dependentDialects = ["::tornado::TornadoDialect",
                           "::mlir::arith::ArithDialect",
                           "::mlir::scf::SCFDialect",
                           "::mlir::vector::VectorDialect"];
}

#endif // TORNADO_PASSES_TD
