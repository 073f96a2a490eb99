// RUN: tornado-opt %s --tornado-promote-accumulators | FileCheck %s

// The general nest stays, for arrays that overlap.
// CHECK:      tornado.nest
// CHECK:        scf.for
// CHECK:          tornado.store
// CHECK:      tornado.nest
// CHECK-NOT:    tornado.store
// CHECK:        %[[SUM:.*]] = scf.for {{.*}} iter_args({{.*}} = %c0_i64)
// CHECK-NOT:      tornado.load
// CHECK:        tornado.store %[[SUM]]
// CHECK-NEXT: } {tornado.disjoint}
func.func @accumulate(%n: i64, %address: i64) {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c8 = arith.constant 8 : i64
  %out = tornado.root %address "out"
  tornado.nest (%n) {
  ^bb0(%i: i64):
    %at = arith.muli %i, %c8 overflow<nsw> : i64
    tornado.store %c0, %out[%at] : <global>, i64
    scf.for %k = %c0 to %n step %c1 : i64 {
      %old = tornado.load %out[%at] : <global>, i64
      %new = arith.addi %old, %k : i64
      tornado.store %new, %out[%at] : <global>, i64
    }
  }
  return
}
