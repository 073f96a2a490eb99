// RUN: tornado-opt %s --tornado-infer-reductions | FileCheck %s

// The least value and its place are one state, since they change together.
// CHECK:     %[[BEST:.*]] = tornado.accumulator
// CHECK-NOT: tornado.accumulator
// CHECK:     tornado.contribute %[[BEST]]({{.*}}) : {{.*}}f32{{.*}}i64
// CHECK:     tornado.result %[[BEST]]
func.func @argmin(%n: i64, %address: i64, %initial: f32) -> (f32, i64) {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c4 = arith.constant 4 : i64
  %a = tornado.root %address "a"
  %found:2 = scf.for %i = %c0 to %n step %c1
      iter_args(%least = %initial, %place = %c0) -> (f32, i64) : i64 {
    %at = arith.muli %i, %c4 overflow<nsw> : i64
    %x = tornado.load %a[%at] : <global>, f32
    %isLess = arith.cmpf olt, %x, %least : f32
    %nextLeast = arith.select %isLess, %x, %least : f32
    %nextPlace = arith.select %isLess, %i, %place : i64
    scf.yield %nextLeast, %nextPlace : f32, i64
  } {tornado.parallel}
  return %found#0, %found#1 : f32, i64
}
