// RUN: tornado-opt %s --normalize --loops | FileCheck %s

// CHECK-LABEL: tornado.variant "normal"
// CHECK:         tornado.nest (%{{[^,]*}})
// CHECK:           scf.for
// CHECK:           } {tornado.conflict
// CHECK-LABEL: tornado.variant "general"
func.func @smear(%n: i64, %m: i64, %pitch: i64, %address: i64) {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %a = tornado.root %address "a"
  tornado.nest (%n) {
  ^bb0(%i: i64):
    %row = arith.muli %i, %pitch overflow<nsw> : i64
    scf.for %j = %c0 to %m step %c1 : i64 {
      %at = arith.addi %row, %j overflow<nsw> : i64
      %next = arith.addi %at, %c1 overflow<nsw> : i64
      %value = tornado.load %a[%at] : <global>, i8
      tornado.store %value, %a[%next] : <global>, i8
    }
  }
  return
}
