// RUN: tornado-opt %s --normalize | FileCheck %s

// CHECK-LABEL: tornado.variant "normal"
// CHECK:         tornado.assume %{{.*}}, "its indices do not wrap around"
// CHECK-NOT:     arith.extui
// CHECK:         tornado.store
// CHECK-LABEL: tornado.variant "general"
// CHECK:         arith.extui
func.func @shifted(%n: i64, %first: i32, %address: i64, %x: i8) {
  %a = tornado.root %address "a"
  tornado.nest (%n) {
  ^bb0(%i: i64):
    %narrow = arith.trunci %i : i64 to i32
    %index = arith.addi %narrow, %first : i32
    %at = arith.extui %index : i32 to i64
    tornado.store %x, %a[%at] : <global>, i8
  }
  return
}
