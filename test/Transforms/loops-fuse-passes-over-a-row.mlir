// RUN: tornado-opt %s --normalize --loops | FileCheck %s

// CHECK-LABEL: tornado.variant "normal"
// CHECK:         tornado.nest (%{{[^,]*}}, %{{[^,]*}})
// CHECK-NOT:       {{scf.for|tornado.nest|tornado.load}}
// CHECK-LABEL: tornado.variant "general"
func.func @twice(%n: i64, %m: i64, %aAddress: i64, %bAddress: i64, %x: i8) {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %a = tornado.root %aAddress "a"
  %b = tornado.root %bAddress "b"
  tornado.nest (%n) {
  ^bb0(%i: i64):
    %row = arith.muli %i, %m overflow<nsw> : i64
    scf.for %j = %c0 to %m step %c1 : i64 {
      %at = arith.addi %row, %j overflow<nsw> : i64
      tornado.store %x, %a[%at] : <global>, i8
    }
    scf.for %j = %c0 to %m step %c1 : i64 {
      %at = arith.addi %row, %j overflow<nsw> : i64
      %value = tornado.load %a[%at] : <global>, i8
      tornado.store %value, %b[%at] : <global>, i8
    }
  }
  return
}
