// RUN: tornado-opt %s --normalize --loops | FileCheck %s

// The nest is over the rows, and becomes one over the columns.
// CHECK-LABEL: tornado.variant "normal"
// CHECK:         tornado.nest
// CHECK-NEXT:    ^bb0(%[[COLUMN:.*]]: i64):
// CHECK:           %[[SUM:.*]] = scf.for {{.*}} iter_args
// CHECK:           tornado.store %[[SUM]], %{{.*}}[%[[COLUMN]]]
// CHECK-LABEL: tornado.variant "general"
func.func @columns(%n: i64, %m: i64, %inAddress: i64, %outAddress: i64) {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %in = tornado.root %inAddress "in"
  %out = tornado.root %outAddress "out"
  tornado.nest (%n) {
  ^bb0(%i: i64):
    %row = arith.muli %i, %m overflow<nsw> : i64
    scf.for %j = %c0 to %m step %c1 : i64 {
      %at = arith.addi %row, %j overflow<nsw> : i64
      %term = tornado.load %in[%at] : <global>, i8
      %old = tornado.load %out[%j] : <global>, i8
      %new = arith.addi %old, %term : i8
      tornado.store %new, %out[%j] : <global>, i8
    }
  }
  return
}
