// RUN: tornado-opt %s --tornado-infer-scans | FileCheck %s

// CHECK:      scf.for %[[I:.*]] = {{.*}} iter_args(%[[CARRIED:.*]] = %arg2)
// CHECK:        %[[BEFORE:.*]] = tornado.scan %{{.*}}(%[[SHARE:.*]]) : i64
// CHECK:        %[[TOTAL:.*]] = arith.addi %arg2, %[[BEFORE]]
// CHECK:        tornado.store %[[TOTAL]]
// CHECK:        %[[NEXT:.*]] = arith.addi %[[CARRIED]], %[[SHARE]]
// CHECK-NEXT:   scf.yield %[[NEXT]]
func.func @scan(%n: i64, %address: i64, %initial: i64) {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c8 = arith.constant 8 : i64
  %a = tornado.root %address "a"
  %sum = scf.for %i = %c0 to %n step %c1 iter_args(%s = %initial) -> i64 : i64 {
    %at = arith.muli %i, %c8 overflow<nsw> : i64
    tornado.store %s, %a[%at] : <global>, i64
    %next = arith.addi %s, %i : i64
    scf.yield %next : i64
  } {tornado.parallel}
  return
}
