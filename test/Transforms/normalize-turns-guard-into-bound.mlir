// RUN: tornado-opt %s --normalize --loops | FileCheck %s

// CHECK-LABEL: tornado.variant "normal"
// CHECK-NOT:     scf.if
// CHECK:         tornado.store
// CHECK-LABEL: tornado.variant "general"
// CHECK:         scf.if
func.func @prefix(%n: i64, %m: i64, %limit: i64, %address: i64, %x: i8) {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %a = tornado.root %address "a"
  tornado.nest (%n) {
  ^bb0(%i: i64):
    %row = arith.muli %i, %m overflow<nsw> : i64
    scf.for %j = %c0 to %m step %c1 : i64 {
      %inside = arith.cmpi slt, %j, %limit : i64
      scf.if %inside {
        %at = arith.addi %row, %j overflow<nsw> : i64
        tornado.store %x, %a[%at] : <global>, i8
      }
    }
  }
  return
}
