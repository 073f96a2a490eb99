// RUN: tornado-opt %s --normalize --loops | FileCheck %s

// CHECK-LABEL: tornado.variant "normal"
// CHECK:         tornado.assume %{{.*}}, "its arrays do not overlap"
// CHECK-NOT:     tornado.store
// CHECK:         %[[SUM:.*]] = scf.for {{.*}} iter_args({{.*}} = %c0_i8)
// CHECK-NOT:       tornado.store
// CHECK:           scf.yield
// CHECK:         tornado.store %[[SUM]]
// CHECK-LABEL: tornado.variant "general"
// CHECK:         scf.for
// CHECK:           tornado.store
func.func @accumulate(%n: i64, %inAddress: i64, %outAddress: i64) {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %zero = arith.constant 0 : i8
  %in = tornado.root %inAddress "in"
  %out = tornado.root %outAddress "out"
  tornado.nest (%n) {
  ^bb0(%i: i64):
    tornado.store %zero, %out[%i] : <global>, i8
    scf.for %k = %c0 to %n step %c1 : i64 {
      %term = tornado.load %in[%k] : <global>, i8
      %old = tornado.load %out[%i] : <global>, i8
      %new = arith.addi %old, %term : i8
      tornado.store %new, %out[%i] : <global>, i8
    }
  }
  return
}
