// RUN: tornado-opt %s --tornado-accumulate-fixed-updates | FileCheck %s

// CHECK-LABEL: @fixed_element
// CHECK:       %[[SUM:.*]] = tornado.accumulator
// CHECK:       tornado.nest
// CHECK-NOT:     tornado.store
// CHECK:         tornado.contribute %[[SUM]]
// CHECK-NOT:     tornado.store
// CHECK:       tornado.result %[[SUM]]
// CHECK:       tornado.host_store
func.func @fixed_element(%n: i64, %address: i64) {
  %c0 = arith.constant 0 : i64
  %p = tornado.root %address "p"
  tornado.nest (%n) {
  ^bb0(%i: i64):
    %old = tornado.load %p[%c0] : <global>, i64
    %new = arith.addi %old, %i : i64
    tornado.store %new, %p[%c0] : <global>, i64
  }
  return
}

// CHECK-LABEL: @moving_element
// CHECK-NOT:   tornado.accumulator
// CHECK:       tornado.store
func.func @moving_element(%n: i64, %address: i64) {
  %c8 = arith.constant 8 : i64
  %p = tornado.root %address "p"
  tornado.nest (%n) {
  ^bb0(%i: i64):
    %at = arith.muli %i, %c8 overflow<nsw> : i64
    %old = tornado.load %p[%at] : <global>, i64
    %new = arith.addi %old, %i : i64
    tornado.store %new, %p[%at] : <global>, i64
  }
  return
}
