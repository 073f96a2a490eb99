// RUN: tornado-opt %s --tornado-schedule-kernels | FileCheck %s

// CHECK-LABEL: module @fill.gpu
// CHECK-LABEL: func.func @fill_vector(
// CHECK:         tornado.store {{.*}} vector<4xi32>
// CHECK-LABEL: func.func @fill(
// CHECK:         tornado.grid num_groups 0
// CHECK:         tornado.store {{.*}} <global>, i32
// CHECK-LABEL: module @fill.cpu
// CHECK-NOT:     vector<
// CHECK:         %[[END:.*]] = arith.minsi
// CHECK:         scf.for %{{.*}} to %[[END]] step %c1_i64
// CHECK:         tornado.store {{.*}} <global>, i32
func.func @fill(%n: i64, %address: i64, %x: i32) {
  %a = tornado.root %address "a"
  tornado.nest (%n) {
  ^bb0(%i: i64):
    %c4 = arith.constant 4 : i64
    %at = arith.muli %i, %c4 overflow<nsw> : i64
    tornado.store %x, %a[%at] : <global>, i32
  }
  return
}
