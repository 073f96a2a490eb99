// RUN: tornado-opt %s --normalize --loops --select | FileCheck %s

// CHECK:      tornado.variant "normal"
// CHECK:        tornado.schedule "vector" {{.*}} vector = [4, 1]
// CHECK:          tornado.store {{.*}} {tornado.aligned = 16 : i64}
// CHECK:      tornado.variant "general"
// CHECK:        tornado.schedule "general"
// CHECK:      tornado.variant "general"
// CHECK:        tornado.schedule "general" {{.*}} factors({{.*}} owner = 1
// CHECK:      } {cpu}
func.func @fill(%n: i64, %address: i64, %x: i32) {
  %c4 = arith.constant 4 : i64
  %a = tornado.root %address "a"
  tornado.nest (%n) {
  ^bb0(%i: i64):
    %at = arith.muli %i, %c4 overflow<nsw> : i64
    tornado.store %x, %a[%at] : <global>, i32
  }
  return
}
