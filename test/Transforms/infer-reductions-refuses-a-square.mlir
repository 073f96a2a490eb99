// RUN: not tornado-opt %s --tornado-infer-reductions 2>&1 | FileCheck %s

// CHECK: error: iteration 1 reads {{.*}}, which iteration 0 writes
func.func @scan(%n: i64, %address: i64) {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c8 = arith.constant 8 : i64
  %a = tornado.root %address "a"
  %sum = scf.for %i = %c0 to %n step %c1 iter_args(%s = %c0) -> i64 : i64 {
    %at = arith.muli %i, %c8 overflow<nsw> : i64
    tornado.store %s, %a[%at] : <global>, i64
    %square = arith.muli %s, %s : i64
    %next = arith.addi %square, %i : i64
    scf.yield %next : i64
  } {tornado.parallel}
  return
}
