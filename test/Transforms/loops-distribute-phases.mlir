// RUN: tornado-opt %s --normalize --loops | FileCheck %s

// CHECK:       %[[SUMS:.*]] = tornado.temporary
// CHECK-LABEL: tornado.variant "distributed"
// CHECK:         tornado.nest (%{{[^,]*}})
// CHECK:           scf.for
// CHECK:           tornado.store %{{.*}}, %[[SUMS]][
// CHECK:         tornado.nest (%{{[^,]*}}, %{{[^,]*}})
// CHECK:           tornado.load %[[SUMS]][
// CHECK-LABEL: tornado.variant "general"
func.func @spread(%n: i64, %m: i64, %address: i64) {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %zero = arith.constant 0 : i8
  %a = tornado.root %address "a"
  tornado.nest (%n) {
  ^bb0(%i: i64):
    %row = arith.muli %i, %m overflow<nsw> : i64
    %sum = scf.for %j = %c0 to %m step %c1 iter_args(%old = %zero) -> i8 : i64 {
      %at = arith.addi %row, %j overflow<nsw> : i64
      %term = tornado.load %a[%at] : <global>, i8
      %new = arith.addi %old, %term : i8
      scf.yield %new : i8
    }
    scf.for %j = %c0 to %m step %c1 : i64 {
      %at = arith.addi %row, %j overflow<nsw> : i64
      tornado.store %sum, %a[%at] : <global>, i8
    }
  }
  return
}
