// RUN: tornado-opt %s --tornado-infer-reductions | FileCheck %s

// The initial value joins once, on the host.
// CHECK:      %[[SUM:.*]] = tornado.accumulator {{.*}} [-0.000000e+00 : f32]
// CHECK:      } {kind = "sum"}
// CHECK:      scf.for
// CHECK:        tornado.contribute %[[SUM]]
// CHECK:      } {tornado.parallel}
// CHECK:      %[[TOTAL:.*]] = tornado.result %[[SUM]]
// CHECK:      %[[FINAL:.*]] = arith.addf %arg1, %[[TOTAL]]
// CHECK:      return %[[FINAL]]
func.func @sum(%n: i64, %initial: f32) -> f32 {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %sum = scf.for %i = %c0 to %n step %c1 iter_args(%s = %initial) -> f32 : i64 {
    %x = arith.sitofp %i : i64 to f32
    %next = arith.addf %s, %x : f32
    scf.yield %next : f32
  } {tornado.parallel}
  return %sum : f32
}
